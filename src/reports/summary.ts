import type { Batch } from "../domain/batch";
import { oneLine } from "../domain/text";
import { addUsage, NO_USAGE } from "../domain/usage";
import { reportAsMarkdown } from "./markdown";
import { escaped } from "./markup";
import { describeUsage, resultState, tally } from "./words";

/** GitHub drops a step's summary that is over 1 MiB. */
const MOST_BYTES = 1_000_000;

/** One task's report, or a table of several followed by their reports, those that did not pass first. */
export function batchAsMarkdown(batch: Batch): string {
  const rows = summaryRows(batch);
  const table = [["Outcome", "Task", "Criteria"], ...rows].map((cells) => `| ${cells.map(escaped).join(" | ")} |`);
  const overview = [`# ${summaryTotal(batch)}`, "", table[0], "| --- | --- | --- |", ...table.slice(1), ""].join("\n");
  const reports = batch.reports
    .toSorted((a, b) => Number(a.outcome === "PASS") - Number(b.outcome === "PASS"))
    .map((report) => reportAsMarkdown(report));

  let room = MOST_BYTES - Buffer.byteLength(overview);
  const fitting = reports.filter((text) => {
    room -= Buffer.byteLength(text) + 1;
    return room >= 0;
  });
  if (fitting.length < reports.length)
    return [overview, ...fitting, "The rest is too long for a summary; --json gives all of it.\n"].join("\n");
  return [...(rows.length > 1 || reports.length === 0 ? [overview] : []), ...reports].join("\n");
}

export function batchAsText(batch: Batch): string {
  const lines = summaryRows(batch).map(([outcome, ...rest]) => `${outcome.padEnd(12)} ${rest.join("  ")}`);
  return `${lines.join("\n")}\n\n${summaryTotal(batch)}\n`;
}

function summaryRows({ reports, errors, skipped }: Batch): [string, string, string][] {
  const row = (outcome: string, task: string, details: string): [string, string, string] => [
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

function summaryTotal({ outcome, reports }: Batch): string {
  const passed = reports.filter((report) => report.outcome === "PASS").length;
  const usage = reports.map((report) => report.usage).reduce(addUsage, NO_USAGE);
  return `${outcome}: ${passed} of ${reports.length} verified tasks pass (${describeUsage(usage)})`;
}
