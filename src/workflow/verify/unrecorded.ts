import { plantFaults } from "../../checks/reach/faults";
import { activity } from "../../domain/events";
import { type CommandEntry, ledgerEntries } from "../../domain/ledger";
import { RunStopped } from "../../domain/usage";
import { isRed } from "../../gate/commands";
import { gate } from "../../gate/gate";
import { findUnrunCode } from "../../gate/reach";
import { replaceFiles } from "../../git/trees";
import { openSandboxFor } from "./conditions";
import type { Run } from "./run";

const SHORTEST_TIMEOUT_MS = 15_000;

/**
 * No recorder sees into Bun, `env -i` or a test runner's own browser. So before a run is held for code that nothing ran,
 * its commands are repeated with a fault planted in that code. If the fault breaks one, the code did run.
 */
export async function lookForUnrecordedRuns(run: Run, scratch: string): Promise<void> {
  const { assessment, config, conditions, facts, meter } = run;
  if (findUnrunCode(facts).length === 0 || gate(facts).some(({ verdict }) => verdict === "fail")) return;
  const commands = ledgerEntries(facts.ledger, "command").filter(
    (entry) => entry.on === "branch" && (entry.by === "verifier" || entry.by === "pinned") && !isRed(entry),
  );
  if (commands.every(({ background, needsProject }) => background || needsProject === false)) return;
  meter.emit(activity("Checking whether any command depends on the changed code"));

  /** Repeats the commands in order, on a snapshot of their own, and gives those that go wrong. */
  async function findBroken(isArmed: boolean, last: number): Promise<CommandEntry[]> {
    const texts = findUnrunCode(facts).map(
      ({ file, lines }) => [file.path, plantFaults(file, lines, isArmed)] as const,
    );
    const work = await replaceFiles(assessment.work, new Map(texts), meter.signal);
    const sandbox = await openSandboxFor({ ...assessment, work }, config, conditions, {
      signal: meter.signal,
      emit() {},
      ledger: [],
    });
    try {
      const broken: CommandEntry[] = [];
      for (const entry of commands.slice(0, last + 1)) {
        const { background, by, durationMs } = entry;
        const command = entry.command
          .replaceAll(scratch, () => sandbox.scratch)
          .replaceAll(facts.root, () => sandbox.directory);
        const timeoutMs = Math.max(SHORTEST_TIMEOUT_MS, durationMs * 3);
        const result = await sandbox.run({ command, on: "branch", timeoutMs, background, exempt: by === "pinned" });
        if (isRed({ ...entry, ...result })) broken.push(entry);
      }
      return broken;
    } finally {
      await sandbox.close();
    }
  }

  try {
    const broken = await findBroken(true, commands.length);
    if (broken.length === 0) return;
    // A formatter objects to any edit, and some probes cannot be run twice.
    const brokenAnyway = await findBroken(
      false,
      commands.findLastIndex((entry) => broken.includes(entry)),
    );
    facts.ranUnrecorded = broken.some((entry) => !brokenAnyway.includes(entry));
  } catch (error) {
    // The verdicts are in, so a time limit that falls here only leaves the run with a person.
    const { reason } = meter.signal;
    if (!(reason instanceof RunStopped) || reason.reason === "cancelled") throw error;
  }
}
