import { type Batch, toBatch } from "../domain/batch";
import type { Report } from "../domain/report";
import { oneLine } from "../domain/text";
import { addUsage, NO_USAGE } from "../domain/usage";
import { ALL_THE_ROOM, inline, type MarkdownOptions, nameResult, type Room, reportAsMarkdown } from "./markdown";
import { table } from "./markup";
import { describeUsage, type ResultState, resultState, tally } from "./words";

/** In characters. GitHub refuses a longer comment or description, and drops a step's summary that is over 1 MiB. */
export const LONGEST_COMMENT = 65_000;
const LONGEST_SUMMARY = 330_000;

/** Output goes first, then evidence, then the rows that are least in need of a look. */
const ROOMS: Room[] = [
  ALL_THE_ROOM,
  { rows: 300, items: 50, lines: 10 },
  { rows: 300, items: 20, lines: 0 },
  { rows: 100, items: 5, lines: 0 },
  { rows: 20, items: 0, lines: 0 },
];
const SHORTENED = "_This is shortened to fit. `taskverify report`, or in CI the job's log, has all of it._\n";

/** One task's report, or a table of several followed by their reports, those that did not pass first. */
export function batchAsMarkdown(batch: Batch, options: MarkdownOptions & { limit?: number } = {}): string {
  const { limit = LONGEST_SUMMARY } = options;
  const rows = summaryRows(batch).map(([state, ...rest]) => [
    state === "skipped" ? state : nameResult(state),
    ...rest.map((text) => inline(text, 300)),
  ]);
  const overview = (most: number): string =>
    `## ${nameResult(batch.outcome)}: ${batch.reports.length > 0 ? summaryTotal(batch) : "nothing was verified"}\n\n${table(["Result", "Task", "Details"], rows.slice(0, most))}\n`;
  const reports = batch.reports.toSorted((a, b) => Number(a.outcome === "PASS") - Number(b.outcome === "PASS"));
  for (const room of ROOMS) {
    const text = [
      ...(rows.length > 1 || reports.length === 0 ? [overview(rows.length)] : []),
      ...reports.map((report) => reportAsMarkdown(report, { ...options, room })),
      ...(room === ALL_THE_ROOM ? [] : [SHORTENED]),
    ].join("\n");
    if (text.length <= limit) return text;
  }
  let most = rows.length;
  while (most > 0 && overview(most).length + SHORTENED.length >= limit) most = Math.floor(most / 2);
  return `${overview(most)}\n${SHORTENED}`;
}

/** One task's report, to paste into a pull request. */
export function reportAsComment(report: Report): string {
  return batchAsMarkdown(toBatch([report]), { limit: LONGEST_COMMENT });
}

export function batchAsText(batch: Batch): string {
  const lines = summaryRows(batch).map(([outcome, ...rest]) => `${outcome.padEnd(12)} ${rest.join("  ")}`);
  return `${lines.join("\n")}\n\n${batch.outcome}: ${summaryTotal(batch)}\n`;
}

type SummaryRow = [ResultState | "skipped", string, string];

function summaryRows({ reports, errors, skipped }: Batch): SummaryRow[] {
  const row = (outcome: SummaryRow[0], task: string, details: string): SummaryRow => [
    outcome,
    oneLine(task, 100),
    oneLine(details),
  ];
  return [
    ...reports.map((each) => row(resultState(each), `${each.task.key} ${each.task.title}`, tally(each.criteria, each))),
    ...errors.map(({ task, message }) => row("ERROR", task, message)),
    ...skipped.map(({ task, message }) => row("skipped", task, message)),
  ];
}

function summaryTotal({ reports }: Batch): string {
  const passed = reports.filter((report) => report.outcome === "PASS").length;
  const usage = reports.map((report) => report.usage).reduce(addUsage, NO_USAGE);
  return `${passed} of ${reports.length} verified tasks pass (${describeUsage(usage)})`;
}
