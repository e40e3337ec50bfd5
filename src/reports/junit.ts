import type { Batch } from "../domain/batch";
import type { AxisRow, Evidence, Report, ReportedCheck, Row } from "../domain/report";
import { oneLine, paragraphs, plainText } from "../domain/text";
import { stillFails } from "../gate/outcome";
import { lastLines } from "./markup";
import {
  checkWord,
  describeEnding,
  describeObservation,
  formatPlace,
  listCaveats,
  OBSERVATIONS,
  verdictWord,
} from "./words";

/** Only what passed is a passed test. What is open, signed off, waived or stale is skipped, with the reason. */
interface Case {
  name: string;
  result: "passed" | "failure" | "error" | "skipped";
  message: string;
  details?: string;
}

/** The Jenkins dialect: one suite a task, and one case for each criterion, rubric axis and check. */
export function batchAsJunit({ reports, errors, skipped }: Batch): string {
  const suites = [
    ...reports.map(reportSuite),
    ...errors.map(({ task, message }) => suite(task, [{ name: "Verification", result: "error", message }])),
    ...skipped.map(({ task, message }) => suite(task, [{ name: "Verification", result: "skipped", message }])),
  ];
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element("testsuites", { name: "Task Verifier" }, suites)}\n`;
}

function reportSuite(report: Report): string {
  const { task, criteria, rubric, checks, stopped, outcome, subject, usage, observations = [] } = report;
  const cases: Case[] = [
    ...criteria.map((row) => rowCase(`${row.id}. ${row.text}`, row, report)),
    ...(rubric?.axes ?? []).map((row) => rowCase(`Rubric: ${row.axis}`, row, report)),
    ...checks.map(checkCase),
    ...(stopped ? [{ name: "Verification", result: "error" as const, message: stopped.message }] : []),
  ];
  const facts = {
    title: task.title,
    outcome,
    base: subject.base,
    tree: subject.tree,
    notes: listCaveats(report)
      .map(({ message }) => message)
      .join(" "),
  };
  const properties = Object.entries(facts).map(([name, value]) => element("property", { name, value }));
  const times = { time: (usage.durationMs / 1000).toFixed(3), timestamp: report.startedAt.slice(0, 19) };
  // An observation is neither a passed test nor a failed one.
  const observed = observations.map((each) => `${describeObservation(each)}\n${describeEvidence(each.evidence)}`);
  const output = xmlText([OBSERVATIONS.message, ...observed].join("\n\n"));
  const last = observed.length > 0 ? [element("system-out", {}, output)] : [];
  return suite(task.key, cases, times, [element("properties", {}, properties)], last);
}

function rowCase(name: string, row: Row | AxisRow, { stale }: Report): Case {
  const { verdict, note, signOff, evidence } = row;
  return {
    name,
    result: verdict === "fail" ? "failure" : verdict === "pass" && !stale ? "passed" : "skipped",
    message: `${verdictWord(row, { stale })}: ${signOff ? `${signOff.reason} (${signOff.by})` : note}`,
    details: describeEvidence(evidence),
  };
}

function describeEvidence({ files, commands }: Evidence): string {
  const runs = commands.map(
    ({ command, output, exitCode }) => `$ ${command}\n${lastLines(output, 30)}\n[${describeEnding(exitCode)}]`,
  );
  return [...files.map(formatPlace), ...runs].join("\n");
}

function checkCase(check: ReportedCheck): Case {
  return {
    name: `Check: ${check.id}`,
    result: stillFails(check) ? "failure" : check.status === "pass" || check.status === "warn" ? "passed" : "skipped",
    message: `${checkWord(check)}: ${check.summary}`,
    details: check.findings.map(({ file, line, message }) => `${file}:${line}: ${message}`).join("\n"),
  };
}

function suite(name: string, cases: Case[], more = {}, first: string[] = [], last: string[] = []): string {
  const counted = (wanted: Case["result"]): number => cases.filter(({ result }) => result === wanted).length;
  const counts = {
    tests: cases.length,
    failures: counted("failure"),
    errors: counted("error"),
    skipped: counted("skipped"),
  };
  const children = cases.map(({ name: title, result, message, details }) => {
    const body = xmlText(paragraphs([message, details]));
    const attributes = result === "failure" || result === "error" ? { message: oneLine(message, 300) } : undefined;
    const inner = element(result === "passed" ? "system-out" : result, attributes ?? {}, body);
    return element("testcase", { classname: name, name: title }, [inner]);
  });
  return element("testsuite", { name, ...counts, ...more }, [...first, ...children, ...last]);
}

function element(name: string, attributes: Record<string, string | number>, content: string | string[] = ""): string {
  const written = Object.entries(attributes).map(([key, value]) => ` ${key}="${xmlText(oneLine(`${value}`))}"`);
  const inner = typeof content === "string" ? content : `\n${content.join("\n")}\n`;
  return `<${name}${written.join("")}>${inner}</${name}>`;
}

/** Controls, lone surrogates and two code points cannot stand in XML even when escaped. */
function xmlText(text: string): string {
  return plainText(text)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, "\ufffd")
    .replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
