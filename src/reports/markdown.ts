import { describeEdit } from "../checks/contract";
import type { LedgerEntry } from "../domain/ledger";
import type { AxisRow, CommandEvidence, Decision, FileEvidence, Report, ReportedCheck, Row } from "../domain/report";
import { oneLine, paragraphs } from "../domain/text";
import { codeBlock, folded, htmlCode, inlineCode, lastLines, prose, shorten, table } from "./markup";
import { telling, withoutFrames } from "./output";
import { describeReach } from "./reach";
import {
  checkWord,
  describeEnding,
  describeObservation,
  describeOrigin,
  describeSubject,
  describeUsage,
  formatPlace,
  listCaveats,
  listSpans,
  OBSERVATIONS,
  RESULT_WORDS,
  type ResultState,
  resultState,
  STRENGTH_WORDS,
  tally,
  verdictWord,
  worstFirst,
} from "./words";

/** How many rows a table has at the most, how many items any other list, and how many lines a command's output. */
export interface Room {
  rows: number;
  items: number;
  lines: number;
}

export interface MarkdownOptions {
  /** Adds every step that the verifier took, which is too long for a pull request. */
  steps?: boolean;
  /** Where a stored screenshot can be loaded from. Without it, screenshots are only named. */
  imageUrl?: (file: string) => string;
  /** Where a file of the verified commit, or of its base, is on the web. */
  fileUrl?: (path: string, base: string | undefined) => string;
  room?: Room;
}

/** `base` is the commit that holds the files which the work deleted. */
type Setting = MarkdownOptions & { room: Room; base: string };
type Page = Setting & { report: Report };

export const ALL_THE_ROOM: Room = { rows: Infinity, items: Infinity, lines: 40 };
const MOST_FINDINGS = 50;
const LONGEST_TEXT = 4000;
const LONGEST_TITLE = 160;
const MARKS = { pass: "✅", fail: "❌", unverifiable: "🟡", warn: "⚠️", skipped: "➖" };
const RESULT_MARKS = { PASS: "✅", NEEDS_WORK: "❌", NEEDS_HUMAN: "🟡", ERROR: "⚠️", STALE: "⏳", PARTIAL: "⏳" };

/** A result for people to read, on a pull request above all. Every foreign text in it is inert. */
export function reportAsMarkdown(report: Report, options: MarkdownOptions = {}): string {
  const page = { room: ALL_THE_ROOM, ...options, base: report.subject.base, report };
  const { task, criteria, contract, verifier, observations = [] } = report;
  const rows = [...worstFirst(criteria), ...(report.rubric?.axes ?? [])];
  const passes = rows.filter(({ verdict }) => verdict === "pass");
  const sections = (some: (Row | AxisRow)[]): string => listWithin(some, page, (row) => describeRow(row, page));
  const edits = contract.acceptances.flatMap(({ at, by, edits }) =>
    edits.map((edit) => `- ${inline(by)}, ${at.slice(0, 10)}: ${inline(inWords(describeEdit(edit, true)))}`),
  );
  const fold = (summary: string, body: string): string => body && folded(summary, body, options.steps);
  return `${paragraphs([
    `## ${nameResult(resultState(report))}: ${inline(`${task.id} ${task.title}`, LONGEST_TITLE)}`,
    `${RESULT_WORDS[resultState(report)].meaning} ${tally(criteria, report)}. Verified ${inline(describeSubject(report))}.`,
    ...listCaveats(report).map(({ message }) => `> ${inline(message)}`),
    tabulateCriteria(page),
    tabulateRubric(page),
    sections(rows.filter((row) => !passes.includes(row))),
    checksAsMarkdown(report.checks, page),
    edits.length > 0 && `### Accepted edits of the contract\n\n${listWithin(edits, page, (edit) => edit)}`,
    observations.length > 0 && `### ${OBSERVATIONS.message}`,
    listWithin(observations, page, (each) => describeProof({ ...each, note: describeObservation(each) }, true, page)),
    fold("Evidence for what passed", sections(passes)),
    fold("Which changed lines ran", describeRun(report)),
    fold(
      "Failed commands that no verdict cites",
      listWithin(report.uncitedFailures, page, (run) => describeCommand(run, true, page)),
    ),
    options.steps &&
      report.ledger.length > 0 &&
      `### Steps\n\n${report.ledger.map((entry, index) => `${index + 1}. ${describeStep(entry)}`).join("\n")}`,
    `<sub>Task Verifier, ${report.startedAt.slice(0, 16).replace("T", " ")} UTC. ${verifier.model ? inlineCode(verifier.model) : "No model"}; ${describeUsage(report.usage)}${verifier.payer && `, paid for by ${inline(verifier.payer)}`}. Sandbox: ${report.isolation}. Tree ${inlineCode(report.subject.tree.slice(0, 10))}, contract ${inlineCode(contract.hash)}.</sub>`,
  ])}\n`;
}

export function nameResult(state: ResultState): string {
  return `${RESULT_MARKS[state]} ${RESULT_WORDS[state].message}`;
}

export function inline(text: string, limit = LONGEST_TEXT): string {
  return prose(oneLine(text, limit));
}

/** A scenario is known by its first line. The rest stands with its evidence. */
export function titleOf(row: Row | AxisRow): string {
  return "axis" in row ? row.axis : inline(row.text.trim().split("\n")[0] ?? "", LONGEST_TITLE);
}

function listWithin<Item>(items: Item[], { room }: Pick<Page, "room">, describe: (item: Item) => string): string {
  const rest = items.length - room.items;
  return paragraphs([...items.slice(0, room.items).map(describe), rest > 0 && `_${rest} more did not fit._`]);
}

function markVerdict(row: Row | AxisRow, report: Report): string {
  const mark = row.signOff ? "✍️" : report.stale && row.verdict === "pass" ? "⏳" : MARKS[row.verdict];
  return `${mark}&nbsp;${verdictWord(row, report)}`;
}

/** The table has the rows that the count above it counts, so the standing criterion stands below it. */
function tabulateCriteria({ report, room }: Page): string {
  const own = report.criteria.filter((row) => !row.standing);
  const standing = report.criteria.find((row) => row.standing);
  const shown = new Set(worstFirst(own).slice(0, room.rows));
  const rest = own.filter((row) => !shown.has(row));
  const cells = own
    .filter((row) => shown.has(row))
    .map((row) => [
      String(row.id),
      markVerdict(row, report),
      titleOf(row),
      row.strength ? STRENGTH_WORDS[row.strength].message : "",
    ]);
  return paragraphs([
    cells.length > 0 && table(["#", "Verdict", "Criterion", "Proof"], cells),
    rest.length > 0 && `_These did not fit: ${tally(rest, { stale: report.stale })}._`,
    standing &&
      `Standing criterion (${standing.id}), added to every task: ${markVerdict(standing, report)}. ${titleOf(standing)}`,
  ]);
}

function tabulateRubric({ report }: Page): string {
  if (!report.rubric) return "";
  const cells = report.rubric.axes.map((row) => [
    row.axis,
    String(row.score ?? "none"),
    String(row.threshold),
    markVerdict(row, report),
  ]);
  return table([`Rubric: ${inline(report.rubric.name, LONGEST_TITLE)}`, "Score", "Needs", "Verdict"], cells);
}

export function checksAsMarkdown(checks: ReportedCheck[], setting: Setting): string {
  const most = Math.min(setting.room.items, MOST_FINDINGS);
  const lines = checks.flatMap((check) => [
    `- ${checkWord(check) === "waived" ? "✍️" : MARKS[check.status]} **${check.id}: ${checkWord(check)}.** ${inline(check.summary)}`,
    ...check.findings.slice(0, most).map(({ severity, file, line, side, message, waiver }) => {
      const place = isInWork(file) ? `${linkPlace({ path: file, line, endLine: line, side }, setting)} ` : "";
      return `  - ${severity === "warn" ? "Warning: " : ""}${place}${inline(inWords(message), 1000)}${waiver ? ` ${describeDecision("Waived", waiver)}` : ""}`;
    }),
    ...(check.findings.length > most ? [`  - and ${check.findings.length - most} more`] : []),
  ]);
  return `### Checks\n\n${lines.join("\n")}`;
}

/** A stored request, or a task in a folder outside the repository, has a path that means nothing elsewhere. */
export function isInWork(path: string): boolean {
  return !/^(\.git\/|\.\.\/|~?\/|[a-z]:[\\/])/i.test(path);
}

/** A finding names a task's field as its file does. It is not reworded at its source, as a waiver holds its message. */
export function inWords(message: string): string {
  return message
    .replace("the task's out_of_scope", "what the task puts out of scope")
    .replace(/^[a-z_]+(?= was changed from )/, (field) => `The task's "${field.replaceAll("_", " ")}"`);
}

function describeRun({ reach }: Report): string {
  if (!reach) return "";
  const { summary, lists } = describeReach(reach);
  const bullets = lists.map(({ label, items }) => `- ${label}: ${items.map(inlineCode).join("; ")}`);
  return paragraphs([summary, bullets.join("\n")]);
}

function describeRow(row: Row | AxisRow, page: Page): string {
  if ("axis" in row)
    return paragraphs([
      `### ${row.axis}: ${row.score ?? "no score"}`,
      describeProof(row, row.verdict !== "pass", page),
    ]);
  const wording = prose(shorten(row.text, LONGEST_TEXT));
  const rest = wording.startsWith(titleOf(row)) ? wording.slice(titleOf(row).length).trim() : wording;
  return paragraphs([
    `### ${row.id}. ${markVerdict(row, page.report)}: ${titleOf(row)}`,
    rest.length > 0 && rest.replace(/^/gm, "> "),
    describeProof(row, row.verdict !== "pass", page),
  ]);
}

function describeProof(
  row: Pick<Row, "note" | "evidence" | "signOff" | "from" | "reach">,
  isFault: boolean,
  page: Page,
): string {
  const { files, quotes, commands, screenshots } = row.evidence;
  const ran = listSpans(row.reach ?? []);
  return paragraphs([
    prose(shorten(row.note, LONGEST_TEXT)),
    row.signOff && describeDecision("Signed off", row.signOff),
    inline(describeOrigin(row)?.message ?? ""),
    files.map((file) => linkPlace(file, page)).join(", "),
    quotes.length > 0 && codeBlock(lastLines(quotes.join("\n"), ALL_THE_ROOM.lines)),
    ...commands.map((run) => describeCommand(run, isFault && quotes.length === 0, page)),
    ...screenshots.flatMap(({ name, file, steps }) => [
      `Screenshot ${inlineCode(name)}${steps.length > 0 ? `, after:\n\n${codeBlock(steps.join("\n"))}` : ""}`,
      page.imageUrl && `![${inline(name)}](<${page.imageUrl(file)}>)`,
    ]),
    ran.length > 0 && `Changed lines that its proof ran: ${ran.map(inlineCode).join("; ")}`,
  ]);
}

function linkPlace(place: FileEvidence, { fileUrl, base }: Setting): string {
  const { path, line, endLine, side } = place;
  const label = inlineCode(formatPlace(place));
  const url = fileUrl?.(path, side && base);
  return url ? `[${label}](${url}#L${line}${endLine > line ? `-L${endLine}` : ""})` : label;
}

/** For a fault, what the command complained of stands in the open. The output is folded below it. */
function describeCommand({ command, exitCode, output, onBase }: CommandEvidence, isFault: boolean, page: Page): string {
  const ending = `${describeEnding(exitCode)}${onBase ? `; on the base, ${describeEnding(onBase.exitCode)}` : ""}`;
  const label = oneLine(command, 100);
  const summary = `${htmlCode(label)} (${ending})`;
  const complaint = isFault ? telling(output, 10) : "";
  const whole = [
    label !== command && `$ ${shorten(command, LONGEST_TEXT)}`,
    lastLines(withoutFrames(output).join("\n"), page.room.lines),
  ]
    .filter(Boolean)
    .join("\n");
  if (complaint && complaint === whole) return folded(summary, codeBlock(whole), true);
  return paragraphs([
    complaint && codeBlock(complaint),
    whole && page.room.lines > 0 ? folded(summary, codeBlock(whole), page.steps) : `${inlineCode(label)} (${ending})`,
  ]);
}

function describeStep(entry: LedgerEntry): string {
  switch (entry.kind) {
    case "command":
      return `Ran ${inlineCode(oneLine(entry.command, 200))}${entry.on === "base" ? " on the base" : ""} (${entry.by}): ${entry.background ? "in the background" : describeEnding(entry.exitCode)}`;
    case "lines":
      return `Was shown ${inlineCode(`${entry.path}:${entry.start}-${entry.end}`)}`;
    case "browser":
      return `Browser: ${inlineCode(entry.step)}${entry.failed ? " (failed)" : ""}`;
    case "screenshot":
      return `Was shown the image ${inlineCode(entry.name)}`;
  }
}

function describeDecision(what: string, { by, at, reason }: Decision): string {
  return `**${what}** by ${inline(by)} on ${at.slice(0, 10)}: ${inline(reason, 500)}`;
}
