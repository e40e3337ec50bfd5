import type { CommandEntry } from "../../domain/ledger";
import { oneLine } from "../../domain/text";
import { RunStopped } from "../../domain/usage";
import { latestRun, objectionTo } from "../../gate/commands";
import { gate } from "../../gate/gate";
import { canRunOnBase, failedOnBase } from "../../gate/strength";
import type { Sandbox } from "../../sandbox";
import { runAndRecord } from "../../verifier/tools/run-command";
import { checksToRun } from "./pinned-commands";
import type { Run } from "./run";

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
        meter.emit({ type: "activity", text: `Running ${oneLine(command, 80)} on the base` });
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
