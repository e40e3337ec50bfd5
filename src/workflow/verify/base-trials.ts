import { activity } from "../../domain/events";
import type { CommandEntry } from "../../domain/ledger";
import type { Evidence } from "../../domain/report";
import type { Submission } from "../../domain/submission";
import { oneLine } from "../../domain/text";
import { RunStopped } from "../../domain/usage";
import { isBuild, lacksBuild } from "../../gate/builds";
import {
  baseRun,
  canRunOnBase,
  commandSteps,
  failedOnBase,
  isRed,
  latestRun,
  listDataChanges,
  numberedSteps,
  objectionTo,
  type Step,
} from "../../gate/commands";
import { assessObservation, gateObservations } from "../../gate/faults";
import { gate } from "../../gate/gate";
import { findMissing } from "../../gate/missing";
import type { Sandbox } from "../../sandbox";
import type { ToolContext } from "../../verifier/tools";
import { runAndRecord } from "../../verifier/tools/run-command";
import { type PageSteps, tryPages } from "./page-trials";
import type { Run } from "./run";

/** Runs commands again on the base: to learn which passes the work brought about, and which faults were there before. */
export interface BaseTrials extends Readonly<ToolContext["trials"]> {
  /** What a submission cites for its fails and observations. Resolves to the steps whose result is news to the verifier. */
  trySubmitted(submission: Submission): Promise<number[]>;
  /** What the fails and observations cite so far. */
  tryFaults(): Promise<void>;
  /** All that is cited and has not been tried. */
  finish(): Promise<void>;
}

const SHORTEST_TIMEOUT_MS = 15_000;
const QUICK_MS = 10_000;
/** With a model the base mostly adds a label, so it is not worth a longer wait. */
const BUDGETS_MS = {
  atOnce: 60_000,
  faults: 3 * 60_000,
  passes: 3 * 60_000,
  pages: 3 * 60_000,
  none: Number.POSITIVE_INFINITY,
};
type Budget = keyof typeof BUDGETS_MS;

export function startBaseTrials(run: Run, sandbox: Sandbox): BaseTrials {
  const { facts, meter, options, conditions, statements } = run;
  const { ledger, contract } = facts;
  const left = { ...BUDGETS_MS };
  const isConfined = conditions.isolation !== "none" && conditions.sideEffects === "workspace";
  const pageSteps: PageSteps = new Map();
  const repeated = new Set<number>();
  let isBroken = false;

  async function repeat(entry: CommandEntry, on: "base" | "branch", budget: Budget): Promise<void> {
    const { command, background, durationMs, by, expectExit } = entry;
    await spend(budget, async () => {
      if (on === "base") meter.emit(activity("Running {0} on the base", oneLine(command, 80)));
      const timeoutMs = Math.max(SHORTEST_TIMEOUT_MS, durationMs * 3);
      const request = { command, on, timeoutMs, background, exempt: by !== "verifier" };
      const { entry: result } = await runAndRecord(sandbox, ledger, request, "strength", expectExit);
      if (on === "base" && isRed(result) && lacksBuild(result, ledger, facts.changes)) result.lacksBuild = true;
    });
  }

  async function spend(budget: Budget, attempt: () => Promise<unknown>): Promise<void> {
    if (isBroken || left[budget] <= 0) return;
    const started = Date.now();
    try {
      await attempt();
    } catch (error) {
      const isCancelled = meter.signal.reason instanceof RunStopped && meter.signal.reason.reason === "cancelled";
      if (!options.agent || isCancelled) throw error;
      isBroken = true;
      meter.emit({
        type: "notice",
        text: "Not every cited command could be run on the base, so some passes may be stronger, and some faults older, than shown.",
      });
    }
    left[budget] -= Date.now() - started;
  }

  async function tryOnce(step: Step, budget: Budget): Promise<void> {
    if (!canRunOnBase(step.entry) || wasTried(step)) return;
    await build(step.step, budget);
    repeated.add(step.step);
    await repeat(step.entry, "base", budget);
  }

  /** Once data has changed, a command's earlier run on the base says nothing of a later one. */
  function wasTried(step: Step): boolean {
    return listDataChanges(ledger, step.step).length > 0 ? repeated.has(step.step) : !!baseRun(ledger, step);
  }

  /**
   * What built the branch or filled its services before that step, and has yet to run on the base. A command that only
   * read data comes along, since it could not be tried once the data has changed.
   */
  function listBuilds(before: number): Step[] {
    const builds = commandSteps(ledger).filter((each) => each.step < before && isBuild(each.entry));
    const distinct = new Map(builds.map((each) => [each.entry.command, each]));
    const lastChange = listDataChanges(ledger, before + 1).at(-1)?.step ?? -1;
    const history = numberedSteps(ledger).filter(
      ({ step, entry }) => step < before && step <= lastChange && entry.on === "branch" && entry.by !== "setup",
    );
    const repeatable = history.filter(
      ({ entry }) => canRunOnBase(entry) && (entry.by === "pinned" || entry.touched.length === 0),
    );
    const later = [...distinct.values()].filter(({ step }) => step > lastChange);
    return [...repeatable, ...later].filter((each) => !wasTried(each));
  }

  async function build(before: number, budget: Budget): Promise<void> {
    for (const { step, entry } of listBuilds(before)) {
      repeated.add(step);
      await repeat(entry, "base", budget);
    }
  }

  function citedSteps({ commands }: Evidence): Step[] {
    return commandSteps(ledger).filter(({ step }) => commands.some((cited) => cited.step === step));
  }

  /** The base decides the verdict of a scenario that the change only repeats, so there it is worth any wait. */
  function budgetFor(id: number): Budget {
    return contract.criteria[id - 1]?.inherited ? "none" : "faults";
  }

  function listFaults(): { step: Step; budget: Budget }[] {
    if (contract.noDiff) return [];
    const fails = gate(facts).filter(({ verdict, standing }) => verdict === "fail" && !standing);
    return [
      ...fails.map(({ id, evidence }) => ({ evidence, budget: budgetFor(id) })),
      ...gateObservations(statements.observations, facts).map(({ evidence }) => ({ evidence, budget: budgetFor(0) })),
    ].flatMap(({ evidence, budget }) => citedSteps(evidence).map((step) => ({ step, budget })));
  }

  async function tryFaults(): Promise<void> {
    for (const { step, budget } of listFaults()) await tryOnce(step, budget);
  }

  async function tryPasses(): Promise<void> {
    const budget = options.agent ? "passes" : "none";
    const tried = new Set<string>();
    for (const commands of listProofs(run)) {
      for (const command of commands) {
        const step = latestRun(ledger, command, "branch");
        if (step && !tried.has(command)) {
          tried.add(command);
          await tryOnce(step, budget);
          // A probe that leaves files behind may fail the second time wherever it runs.
          const mayKeepState =
            step.entry.by === "verifier" && /SCRATCH|\/tmp\b/.test(command.replace(sandbox.scratch, "SCRATCH"));
          // One that stored data would too, though the base had none of it. So it is repeated only for the sake of files.
          const onlyStored = step.entry.changedData && (step.entry.left ?? []).every(({ text }) => text !== undefined);
          if (mayKeepState && !onlyStored && failedOnBase(command, facts)) await repeat(step.entry, "branch", "none");
        }
        if (failedOnBase(command, facts)) break;
      }
    }
  }

  /** A request to a server means nothing alone, so the base gets the server and every command that was run beside it. */
  async function tryBesideServers(): Promise<void> {
    // Anywhere else the two sides share their ports, and the branch's server would answer for the base.
    if (!isConfined || conditions.isolation !== "bubblewrap") return;
    const wanted = listFaults().filter(({ step }) => step.entry.besideServer && !baseRun(ledger, step));
    const last = Math.max(...wanted.map(({ step }) => step.step));
    const budget = wanted.some((fault) => fault.budget === "none") ? "none" : "faults";
    const probes = commandSteps(ledger).filter(({ entry }) => entry.by === "verifier" && entry.on === "branch");
    await build(last, budget);
    for (const [index, { step, entry }] of probes.entries()) {
      const belongs = entry.background || entry.besideServer || probes[index + 1]?.entry.besideServer;
      if (step <= last && belongs && !entry.timedOut) await repeat(entry, "base", budget);
    }
  }

  return {
    tryFaults,
    pageSteps,
    build: () => build(ledger.length, "none"),
    async tryAtOnce(step) {
      const { entry } = step;
      const showsFault = entry.on === "branch" && isRed(entry) && !findMissing(entry) && entry.touched.length === 0;
      // No verdict cites it yet, so it is repeated only where that can have no effect outside.
      const isQuick = [...listBuilds(step.step), step].every((each) => each.entry.durationMs < QUICK_MS);
      if (showsFault && isConfined && !contract.noDiff && isQuick) await tryOnce(step, "atOnce");
      return baseRun(ledger, step);
    },
    async trySubmitted({ criteria }) {
      const news: number[] = [];
      for (const claim of criteria) {
        if (claim.verdict !== "fail" || !contract.criteria[claim.id - 1] || contract.noDiff) continue;
        for (const step of citedSteps(assessObservation(claim, facts).evidence)) {
          const isKnown = commandSteps(ledger).some(
            ({ entry }) => entry.on === "base" && entry.command.trim() === step.entry.command.trim(),
          );
          await tryOnce(step, budgetFor(claim.id));
          if (!isKnown) news.push(step.step);
        }
      }
      return news;
    },
    async finish() {
      await tryFaults();
      await tryPasses();
      await tryBesideServers();
      await spend("pages", () => tryPages(run, sandbox, pageSteps, left.pages));
    },
  };
}

/** For each row that is or may become a pass, the commands of which one that is red on the base is enough. */
function listProofs({ facts, options }: Run): string[][] {
  if (options.agent) {
    const passes = gate(facts).filter(({ verdict }) => verdict === "pass");
    return passes.map(({ evidence }) => evidence.commands.map(({ command }) => command));
  }
  return facts.contract.criteria.flatMap(({ check }, index) => {
    const entry = check && (facts.only?.includes(index + 1) ?? true) && latestRun(facts.ledger, check, "branch")?.entry;
    return entry && !objectionTo(entry) && !facts.rewrittenChecks.has(check) ? [[check]] : [];
  });
}
