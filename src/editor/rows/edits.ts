import { t } from "@vscode/l10n";
import { diffWordsWithSpace } from "diff";
import type { ContractEdit } from "../../domain/contract";
import { oneLine, paragraphs } from "../../domain/text";
import { asWords, escaped, prose } from "../../reports/markup";
import type { Subject, TreeRow } from "./tree-row";

const LONGEST_COMPARED = 600;
const LEADING_CONTEXT = 14;
/** Japanese and Chinese have no spaces, so each of their characters is compared as a word. */
const WORD = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]/u;

interface Piece {
  value: string;
  added: boolean;
  removed: boolean;
}

/** An edit of the contract as a word diff: [-what went-]{+what came+}. */
export function editRow({ kind, subject: name, before, after }: ContractEdit, subject: Subject): TreeRow {
  // A check is a command, in which every mark counts.
  const [inLine, inTooltip] = kind === "check" ? [oneLine, escaped] : [asWords, prose];
  const pieces = wordDiff(inLine(before, LONGEST_COMPARED), inLine(after, LONGEST_COMPARED));
  const field = kind === "check" ? "check: " : "";
  let label = field;
  const highlights: [number, number][] = [];
  for (const [index, { value, added, removed }] of pieces.entries()) {
    const start = label.length;
    // A sidebar is narrow, and the change matters more than the words before it.
    const kept =
      index === 0 && value.length > LEADING_CONTEXT ? `…${[...value].slice(-LEADING_CONTEXT).join("")}` : value;
    label += added ? `{+${value}+}` : removed ? `[-${value}-]` : kept;
    if (added || removed) highlights.push([start, label.length]);
  }
  return {
    id: `edit:${kind}`,
    label,
    highlights,
    icon: "diff",
    tone: "bad",
    tooltip: paragraphs([`**${t("Agreed")}**`, inTooltip(before), `**${t("On this branch")}**`, inTooltip(after)]),
    spoken: field + t("Edited from “{0}” to “{1}”", inLine(before), inLine(after)),
    traits: ["acceptable"],
    subject,
    target: { kind: "compare", name: t("Criterion {0}", name), before, after },
  };
}

/** Changes that only a space divides are shown as one, which reads better than word against word. */
function wordDiff(before: string, after: string): Piece[] {
  const changes: Piece[] = diffWordsWithSpace(before, after);
  const pieces: Piece[] = [];
  let [gone, come] = ["", ""];
  const flush = (): void => {
    if (gone) pieces.push({ value: gone, added: false, removed: true });
    if (come) pieces.push({ value: come, added: true, removed: false });
    [gone, come] = ["", ""];
  };
  for (const [index, { value, added, removed }] of changes.entries()) {
    const joins =
      (gone || come) && index < changes.length - 1 && (value === " " || (value.length === 1 && WORD.test(value)));
    if (added || removed || joins) {
      if (!added) gone += value;
      if (!removed) come += value;
      continue;
    }
    flush();
    pieces.push({ value, added, removed });
  }
  flush();
  return pieces;
}
