import { posix } from "node:path";
import { t } from "@vscode/l10n";
import type { Reach, Span } from "../../domain/reach";
import { oneLine } from "../../domain/text";
import { escaped, inlineCode } from "../../reports/markup";
import { countLines, listSpans } from "../../reports/words";
import { joined, type Subject, type TreeRow } from "./tree-row";

const MOST_FILES = 50;

/** The changed lines that a criterion's proof ran, one row for each file. */
export function proofRows(spans: Span[], subject: Subject): TreeRow[] {
  return spanRows(spans, subject, "ran", (lines) => ({ label: t("Ran {0}", lines), icon: "run-coverage" }));
}

/** How much of the changed code ran, over what nothing ran and what could not be measured. */
export function reachRow({ ran, unrun, unmeasured, missed }: Reach, subject: Subject): TreeRow {
  const [done, left] = [countLines(ran), countLines(unrun)];
  const reasons = {
    language: t("Only JavaScript, TypeScript and Python that parses can be recorded."),
    unmapped: t("Code ran that cannot be mapped to its source, such as a build with no source map."),
    unrecorded: t("The commands depend on this code, but run it where no recorder sees."),
  };
  const unknown = unmeasured.slice(0, MOST_FILES).map(
    ({ path, why }): TreeRow => ({
      id: `unmeasured:${path}`,
      label: t("Not measured: {0}", oneLine(path)),
      description: reasons[why],
      icon: "question",
      tooltip: `${inlineCode(path)}\n\n${escaped(reasons[why])}`,
      subject,
      target: { kind: "line", file: path, line: 1 },
    }),
  );
  return {
    id: `reach:${missed.length > 0}`,
    label: t("Reach"),
    description: joined([
      done + left > 0 && t("{0} of {1} changed lines ran", done, done + left),
      unknown.length > 0 && (done + left > 0 ? t("partly measured") : t("not measured")),
    ]),
    icon: "coverage",
    tone: missed.length > 0 ? "open" : undefined,
    subject,
    expanded: missed.length > 0,
    children: [
      ...spanRows(unrun, subject, "unrun", (lines) => ({ label: t("Nothing ran {0}", lines), icon: "circle-large" })),
      ...unknown,
    ],
  };
}

function spanRows(
  spans: Span[],
  subject: Subject,
  kind: string,
  look: (lines: string) => Pick<TreeRow, "label" | "icon">,
): TreeRow[] {
  const firsts = spans.filter(({ path }, index) => path !== spans[index - 1]?.path).slice(0, MOST_FILES);
  return firsts.map((file) => {
    const { path, line } = file;
    const [place = ""] = listSpans(spans.filter((span) => span.path === path));
    const folder = posix.dirname(path);
    return {
      id: `${kind}:${path}`,
      ...look(oneLine(posix.basename(place))),
      description: folder === "." ? undefined : oneLine(folder),
      tooltip: inlineCode(place),
      subject,
      target: subject.run ? { kind: "cited", run: subject.run, file } : { kind: "line", file: path, line },
    };
  });
}
