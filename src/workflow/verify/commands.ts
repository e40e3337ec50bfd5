import { findRewritten } from "../../checks/rewritten";
import { decodeText } from "../../domain/change";
import { activity } from "../../domain/events";
import { type CommandEntry, ledgerEntries } from "../../domain/ledger";
import { type Message, say } from "../../domain/message";
import { oneLine, plainText, splitLines } from "../../domain/text";
import { RunStopped } from "../../domain/usage";
import { findPlaces } from "../../gate/citations";
import { canRunOnBase, failedOnBase, isRed, latestRun, objectionTo } from "../../gate/commands";
import { gate } from "../../gate/gate";
import { environmentGap } from "../../gate/missing";
import type { Sandbox } from "../../sandbox";
import { runAndRecord } from "../../verifier/tools/run-command";
import { PINNED_TIMEOUT_MS } from "./conditions";
import { currentChecks, type Run } from "./run";

/** Runs the task's commands and then each criterion's check, once each, and notes what the gate needs to know of them. */
export async function runPinnedCommands(run: Run, sandbox: Sandbox): Promise<void> {
  const { facts, meter, assessment } = run;
  const checks = checksToRun(run);
  for (const command of new Set([...facts.contract.verificationCommands, ...checks])) {
    meter.emit(activity("Running {0}", oneLine(command, 80)));
    const request = { command, on: "branch" as const, timeoutMs: PINNED_TIMEOUT_MS, exempt: true, recorded: true };
    const { entry } = await runAndRecord(sandbox, facts.ledger, request, "pinned");
    if (!checks.includes(command)) continue;
    if (isRed(entry)) {
      const named = findPlaces(plainText(entry.output), facts.root).map(({ path }) => path);
      for (const [path, bytes] of await assessment.work.files.read(named))
        facts.lineCounts.set(path, splitLines(decodeText(bytes)).length);
    } else {
      const rewritten = await findRewritten(command, assessment.work);
      if (rewritten) facts.rewrittenChecks.set(command, rewritten);
    }
  }
  meter.emit({ type: "checks", checks: await currentChecks(run) });
  for (const row of gate(facts)) if (row.decidedBy === "check") meter.emit({ type: "verdict", row });
}

function checksToRun({ facts: { contract, only } }: Run): string[] {
  return contract.criteria.flatMap(({ check }, index) => (check && (!only || only.includes(index + 1)) ? [check] : []));
}

/** Why a model could only find out, at a price, that the project cannot start here. */
export function findBlocker({ facts }: Run, sandbox: Sandbox): string | Message | undefined {
  const runs = ledgerEntries(facts.ledger, "command");
  const setup = runs.find(({ by }) => by === "setup");
  const setupGap = setup && environmentGap(setup);
  if (setupGap) return say("The setup command could not run, so no model was asked. {0}", setupGap);
  const isFelt = runs.some((entry) => environmentGap(entry));
  const isDisproved = runs.length > 0 && !runs.some(isRed);
  const missing = sandbox.missingDependencies.find(({ blocking }) => isFelt || (blocking && !isDisproved));
  return missing && `${missing.message} No model was asked; force the run to ask one anyway.`;
}

const SHORTEST_TIMEOUT_MS = 15_000;
/** With a model the base only adds a label, so it is not worth a longer wait. */
const LABELLING_MS = 3 * 60_000;

/** Runs cited commands again on the base, to learn which of them the work turned from red to green. */
export async function runOnBase(run: Run, sandbox: Sandbox): Promise<void> {
  const { facts, meter, options } = run;
  const deadline = options.agent ? Date.now() + LABELLING_MS : Number.POSITIVE_INFINITY;
  const tried = new Set<string>();
  try {
    for (const { commands, needsAll } of commandsByRow(run)) {
      for (const command of commands) {
        if (!needsAll && commands.some((each) => failedOnBase(each, facts))) break;
        const entry = latestRun(facts.ledger, command, "branch")?.entry;
        if (!entry || !canRunOnBase(entry) || tried.has(command) || Date.now() > deadline) continue;
        tried.add(command);
        meter.emit(activity("Running {0} on the base", oneLine(command, 80)));
        await repeat(entry, "base", run, sandbox);
        // A probe that leaves files behind may fail the second time wherever it runs.
        const mayKeepState =
          entry.by === "verifier" && /SCRATCH|\/tmp\b/.test(command.replace(sandbox.scratch, "SCRATCH"));
        if (!needsAll && mayKeepState && failedOnBase(command, facts)) await repeat(entry, "branch", run, sandbox);
      }
    }
  } catch (error) {
    const isCancelled = meter.signal.reason instanceof RunStopped && meter.signal.reason.reason === "cancelled";
    if (!options.agent || isCancelled) throw error;
    meter.emit({
      type: "notice",
      text: "Not every cited command could be run on the base, so some passes may be stronger than shown.",
    });
  }
}

function commandsByRow(run: Run): { commands: string[]; needsAll: boolean }[] {
  const { facts } = run;
  if (!run.options.agent) {
    const isUsable = (command: string): boolean => {
      const entry = latestRun(facts.ledger, command, "branch")?.entry;
      return entry !== undefined && !objectionTo(entry) && !facts.rewrittenChecks.has(command);
    };
    return checksToRun(run)
      .filter(isUsable)
      .map((command) => ({ commands: [command], needsAll: false }));
  }
  return gate(facts).flatMap(({ id, verdict, evidence }) => {
    const mayBePreExisting = verdict === "fail" && facts.contract.criteria[id - 1]?.inherited === true;
    const commands = evidence.commands.map(({ command }) => command);
    return verdict === "pass" || mayBePreExisting ? [{ commands, needsAll: mayBePreExisting }] : [];
  });
}

async function repeat(entry: CommandEntry, on: "base" | "branch", { facts }: Run, sandbox: Sandbox): Promise<void> {
  const timeoutMs = Math.max(SHORTEST_TIMEOUT_MS, entry.durationMs * 3);
  const request = { command: entry.command, on, timeoutMs, exempt: entry.by !== "verifier" };
  await runAndRecord(sandbox, facts.ledger, request, "strength", entry.expectExit);
}
