import type { Change } from "../domain/change";
import type { CommandEntry } from "../domain/ledger";
import type { Evidence, Strength } from "../domain/report";
import type { RunRecord } from "./citations";
import { commandSteps, isRed, isRedOnBase } from "./commands";

/** A label on a pass, never a veto. */
export function rateStrength(evidence: Evidence, record: RunRecord): Strength {
  if (evidence.commands.some(({ command }) => failedOnBase(command, record))) return "red-green";
  const executed = evidence.commands.length + evidence.screenshots.length + evidence.quotes.length > 0;
  return executed ? "ran" : "read";
}

/** Only our own run on the base counts, and not if the command also fails when simply repeated on the branch. */
export function failedOnBase(command: string, { ledger, changes }: RunRecord): boolean {
  const ours = commandSteps(ledger)
    .map(({ entry }) => entry)
    .filter((entry) => entry.by === "strength" && entry.command === command);
  const onBase = ours.findLast((entry) => entry.on === "base");
  if (!onBase || !isRedOnBase(onBase) || lacksBuildOutput(onBase, changes)) return false;
  return !ours.some((entry) => entry.on === "branch" && isRed(entry));
}

/** The base has no server running, so a command that used one would fail there for the wrong reason. */
export function canRunOnBase(entry: CommandEntry): boolean {
  return !entry.background && !entry.timedOut && !(entry.besideServer && entry.by !== "pinned");
}

const NOT_FOUND = /(?:Cannot find module|ENOENT: no such file or directory, \w+|No such file or directory:) '([^']+)'/;

/** The base could not find a file that the work did not add either, so an earlier command must have made it. */
function lacksBuildOutput({ output }: CommandEntry, changes: Change[]): boolean {
  const stem = (path: string): string => path.replace(/(\/index)?(\.\w+)?$/, "").replace(/^(\.\.?\/)+/, "");
  const lacking = NOT_FOUND.exec(output)?.[1];
  if (!lacking) return false;
  const added = changes
    .filter(({ status }) => status === "added" || status === "renamed")
    .map(({ path }) => stem(path));
  return !added.some((path) => `/${stem(lacking)}`.endsWith(`/${path}`) || path.endsWith(`/${stem(lacking)}`));
}
