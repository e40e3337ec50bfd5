import { t } from "@vscode/l10n";
import type { AxisRow, FileEvidence, Row } from "../../domain/report";
import { oneLine, paragraphs } from "../../domain/text";
import { asWords, codeBlock, escaped, lastLines } from "../../reports/markup";
import { inOwnLanguage } from "./core-messages";
import { axisName, viewCriteria } from "./criteria";
import { decisionWords, endingWords, strengthWords, verdictLook } from "./looks";
import type { TaskRef, TaskState } from "./state";
import { joined, type Look } from "./tree-row";

/** Lines that a verdict cites, with what to say beside them. */
export interface Citation {
  ref: TaskRef;
  run: string;
  file: FileEvidence;
  /** The criterion's number, or the axis. */
  of: number | string;
  title: string;
  look: Look;
  /** Markdown in which every foreign text is inert. */
  body: string;
}

const MOST_CITATIONS = 200;
const OUTPUT_LINES = 8;

/** In the order of the criteria. */
export function listCitations(state: TaskState): Citation[] {
  const report = state.standing?.report;
  if (!report) return [];
  const ref = { root: state.root, key: state.task.key };
  const cite = (row: Row | AxisRow, of: number | string, name: string, text: string): Citation[] => {
    const look = verdictLook(row, report.stale !== undefined);
    const common = {
      ref,
      run: row.from?.run ?? report.id,
      of,
      title: oneLine(`${ref.key} · ${name}`),
      look,
      body: citationBody(row, text, look),
    };
    return row.evidence.files.map((file) => ({ ...common, file }));
  };
  return [
    ...viewCriteria(state).flatMap(({ id, row, text }) =>
      row ? cite(row, id, t("Criterion {0}", id), row.standing ? text : row.text) : [],
    ),
    ...(report.rubric?.axes ?? []).flatMap((row) => cite(row, row.axis, axisName(row.axis), axisName(row.axis))),
  ].slice(0, MOST_CITATIONS);
}

function citationBody(row: Row | AxisRow, text: string, look: Look): string {
  const { commands, quotes } = row.evidence;
  const strength = "strength" in row && row.strength && look.tone === "good" && `_${strengthWords(row.strength)}_`;

  return paragraphs([
    joined([`**${escaped(asWords(text))}**`, strength]),
    escaped(inOwnLanguage(row.note, row.phrase)),
    row.signOff && escaped(decisionWords(row.signOff)),
    quotes.length > 0 && codeBlock(quotes.slice(0, OUTPUT_LINES).join("\n")),
    ...commands
      .slice(0, 2)
      .map(({ command, output, exitCode }) =>
        codeBlock(
          joined(
            [`$ ${lastLines(command, OUTPUT_LINES)}`, lastLines(output, OUTPUT_LINES), `[${endingWords(exitCode)}]`],
            "\n",
          ),
        ),
      ),
  ]);
}
