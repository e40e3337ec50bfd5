import type { Side } from "../domain/execution";
import type { CommandEntry, Ledger } from "../domain/ledger";
import type { Message } from "../domain/message";
import type { CommandEvidence, Evidence, Strength } from "../domain/report";
import { listSome } from "../domain/text";
import type { RunRecord } from "./citations";
import { findMissing } from "./missing";
import { readTestRun } from "./test-runs";

/** A command's entry, with its position in the ledger. */
export interface Step {
  step: number;
  entry: CommandEntry;
}

export function commandSteps(ledger: Ledger): Step[] {
  return ledger.flatMap((entry, step) => (entry.kind === "command" ? [{ step, entry }] : []));
}

/** The commands that have a number. What we run for comparison has none, so the verifier's own count on without a gap. */
export function numberedSteps(ledger: Ledger): Step[] {
  return commandSteps(ledger).filter(
    ({ entry: { by, on } }) => by === "verifier" || (on === "branch" && by !== "strength"),
  );
}

/** The number by which the verifier may cite a command, from 1. */
export function commandNumber(ledger: Ledger, step: number): number {
  return numberedSteps(ledger).findIndex((candidate) => candidate.step === step) + 1;
}

/** Our control runs on the branch only settle a strength, so no citation resolves to one. */
export function latestRun(ledger: Ledger, command: string, on: Side): Step | undefined {
  const runs = commandSteps(ledger).filter(
    ({ entry }) => entry.on === on && (on === "base" || entry.by !== "strength"),
  );
  return runs.findLast(({ entry }) => entry.command.trim() === command.trim());
}

/** Our own run of that command on the base. One from before this run may have used another version of a probe. */
export function baseRun(ledger: Ledger, { step, entry: { command } }: Step): Step | undefined {
  return commandSteps(ledger).findLast(
    ({ step: later, entry }) =>
      later > step && entry.on === "base" && entry.by === "strength" && entry.command === command,
  );
}

/** The run that we made of a person's command. A later run by the verifier does not replace it. */
export function pinnedRun(ledger: Ledger, command: string): Step | undefined {
  return commandSteps(ledger).find(({ entry }) => entry.by === "pinned" && entry.command === command);
}

/** Why this run cannot back a pass, or undefined if it can. */
export function objectionTo(entry: CommandEntry): string | undefined {
  if (entry.background) return "it ran in the background, so it has no result; cite a command that used it";
  if (entry.timedOut) return "it timed out";
  if (entry.exitCode === null) return "it did not finish";
  if (entry.touched.length > 0 && entry.by !== "pinned" && entry.by !== "setup") {
    return `it changed the work (${listSome(entry.touched)}); keep probes and their files in $SCRATCH`;
  }
  const missing = findMissing(entry);
  if (missing) return `it could not find ${missing.name}`;
  const tests = readTestRun(entry);
  if (tests === "failed") return "its output reports failed tests";
  if (tests === "none-run") return "its output reports that no test ran";
  if (entry.exitCode !== entry.expectExit) {
    return `it exited ${entry.exitCode} where ${entry.expectExit} was predicted (if the criterion itself calls for that code, run it again with expect_exit)`;
  }
  return undefined;
}

/** Whether it ran into a failure, as opposed to merely proving nothing. Words in its output never make it so. */
export function isRed(entry: CommandEntry): boolean {
  if (entry.timedOut) return true;
  if (entry.exitCode === null) return false;
  return entry.exitCode !== entry.expectExit || (entry.tests?.failed ?? 0) > 0;
}

/** Why we stopped them, if all these runs passed a limit. The work may leak, or the machine be small: a person has to say. */
export function findExceeded({ commands }: Evidence, ledger: Ledger): Message | undefined {
  const limits = commandSteps(ledger)
    .filter(({ step }) => commands.some((cited) => cited.step === step))
    .map(({ entry }) => entry.exceeded);
  return limits.every(Boolean) ? limits[0] : undefined;
}

/** Whether a run on the base shows that the work made the difference. */
function isRedOnBase(entry: CommandEntry): boolean {
  return !entry.timedOut && isRed(entry) && !findMissing(entry) && readTestRun(entry) !== "none-run";
}

export function commandEvidence(ledger: Ledger, { step, entry }: Step): CommandEvidence {
  const latest = latestRun(ledger, entry.command, "base");
  const base = (latest?.entry.by === "strength" ? baseRun(ledger, { step, entry }) : latest)?.entry;
  const onBase = base && !base.lacksBuild && { exitCode: base.exitCode, output: base.output };
  return { command: entry.command, exitCode: entry.exitCode, output: entry.output, step, ...(onBase && { onBase }) };
}

/** How a red run ended, as the end of a sentence. */
export function describeFailure({ entry }: Step): string {
  if (entry.timedOut) return "timed out";
  return entry.exitCode === 0 ? "reported failed tests" : `exited ${entry.exitCode}`;
}

/** A label on a pass, never a veto. */
export function rateStrength(evidence: Evidence, record: RunRecord): Strength {
  if (evidence.commands.some(({ command }) => failedOnBase(command, record))) return "red-green";
  const executed = evidence.commands.length + evidence.screenshots.length + evidence.quotes.length > 0;
  return executed ? "ran" : "read";
}

/** Only our own run on the base counts, and not if the command also fails when simply repeated on the branch. */
export function failedOnBase(command: string, { ledger }: Pick<RunRecord, "ledger">): boolean {
  const run = latestRun(ledger, command, "branch");
  const onBase = run && canRunOnBase(run.entry) && baseRun(ledger, run)?.entry;
  if (!onBase || !isRedOnBase(onBase) || onBase.lacksBuild) return false;
  // A server that another probe left on the base may hold the port that this one needs.
  if (onBase.besideServer && run.entry.by === "verifier") return false;
  // The base's services must have been given what the branch's were, and not this command's own data already.
  if (listDataChanges(ledger, run.step).some((change) => !baseRun(ledger, change))) return false;
  const isRepeat = ({ entry }: Step): boolean =>
    entry.on === "base" && entry.by === "verifier" && entry.command === command && !!entry.changedData && !isRed(entry);
  if (commandSteps(ledger).some(isRepeat)) return false;
  return !commandSteps(ledger).some(
    ({ entry }) => entry.by === "strength" && entry.on === "branch" && entry.command === command && isRed(entry),
  );
}

/** The commands before that step that changed what the branch's services hold. Every side has the setup command's data. */
export function listDataChanges(ledger: Ledger, before: number): Step[] {
  return commandSteps(ledger.slice(0, before)).filter(
    ({ entry: { on, by, changedData } }) => changedData && on === "branch" && (by === "pinned" || by === "verifier"),
  );
}

/** The base has no server running, so a command that used one would fail there for the wrong reason. */
export function canRunOnBase(entry: CommandEntry): boolean {
  return !entry.background && !entry.timedOut && !entry.exceeded && !(entry.besideServer && entry.by !== "pinned");
}
