import { t } from "@vscode/l10n";
import { structuredPatch } from "diff";
import { oneLine, plainText } from "../../domain/text";
import { lastLines } from "../../reports/markup";
import type { Replayed } from "../../workflow";
import { endingWords } from "./looks";

const WORST_FIRST: Replayed["change"][] = ["broke", "recovered", "output", "none"];
const MOST_EDITS = 300;

/** What a replay changed, as a diff from the recorded output to today's. */
export function replayText(results: Replayed[]): string {
  const ordered = results.toSorted((a, b) => WORST_FIRST.indexOf(a.change) - WORST_FIRST.indexOf(b.change));
  const sections = ordered.map(({ command, criteria, before, after, change }) => {
    const endings = `${endingWords(before.exitCode)} → ${endingWords(after.exitCode)}`;
    const heading = `=== ${changeWords(change)}: ${oneLine(command, 200)} (${[...criteria.map((id) => `#${id}`), endings].join(", ")})`;
    return [heading, ...(change === "none" ? [] : differences(before.output, after.output))].join("\n");
  });
  return `${[`# ${replayWords(results)}`, ...sections].join("\n\n")}\n`;
}

export function replayWords(results: Replayed[]): string {
  const counts = WORST_FIRST.flatMap((change) => {
    const amount = results.filter((result) => result.change === change).length;
    return amount > 0 ? [`${changeWords(change)}: ${amount}`] : [];
  });
  return t("{0}. A replay can reveal a break; only a verification grants a pass.", counts.join(", "));
}

function changeWords(change: Replayed["change"]): string {
  return { broke: t("Broke"), recovered: t("Now green"), output: t("Output differs"), none: t("Same") }[change];
}

function differences(before: string, after: string): string[] {
  const [was = "", now = ""] = [before, after].map((output) => `${plainText(output).trimEnd()}\n`);
  const patch = structuredPatch("", "", was, now, "", "", { maxEditLength: MOST_EDITS });
  return patch
    ? patch.hunks.flatMap(({ lines }) => ["@@", ...lines])
    : lastLines(now, 100)
        .split("\n")
        .map((line) => `+${line}`);
}
