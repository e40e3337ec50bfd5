import type { CommandEntry, Ledger } from "../domain/ledger";
import type { Evidence, Strength } from "../domain/report";
import { commandSteps, isRed, isRedOnBase } from "./commands";

/** A label on a pass, never a veto. */
export function strengthOf(evidence: Evidence, ledger: Ledger): Strength {
  if (evidence.commands.some(({ command }) => failedOnBase(command, ledger))) return "red-green";
  const executed = evidence.commands.length + evidence.screenshots.length + evidence.quotes.length > 0;
  return executed ? "ran" : "read";
}

/** Only our own run on the base counts, and not if the command also fails when simply repeated on the branch. */
export function failedOnBase(command: string, ledger: Ledger): boolean {
  const ours = commandSteps(ledger)
    .map(({ entry }) => entry)
    .filter((entry) => entry.by === "strength" && entry.command === command);
  const onBase = ours.findLast((entry) => entry.on === "base");
  return onBase !== undefined && isRedOnBase(onBase) && !ours.some((entry) => entry.on === "branch" && isRed(entry));
}

/** The base has no server running, so a command that used one would fail there for the wrong reason. */
export function canRunOnBase(entry: CommandEntry): boolean {
  return !entry.background && !entry.timedOut && !(entry.besideServer && entry.by !== "pinned");
}
