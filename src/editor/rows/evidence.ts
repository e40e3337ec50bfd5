import { join, posix } from "node:path";
import { t } from "@vscode/l10n";
import type { CommandEvidence, Evidence, FileEvidence } from "../../domain/report";
import { oneLine, paragraphs, plainText } from "../../domain/text";
import type { Lines } from "../../reports/follow";
import { codeBlock, escaped, inlineCode, lastLines } from "../../reports/markup";
import { formatPlace } from "../../reports/words";
import { endingWords } from "./looks";
import { joined, type Subject, type TreeRow } from "./tree-row";

const TOOLTIP_LINES = 12;

/** `subject.run` is absent while the run is under way; its rows then open what they hold themselves. */
export function evidenceRows(evidence: Evidence, subject: Subject, runFolder?: string): TreeRow[] {
  const commands = evidence.commands.map((command) => commandRow(command, subject));
  const quotes = evidence.quotes.map((quote, index): TreeRow => {
    const source = commands[evidence.commands.findIndex(({ output }) => output.includes(quote))] ?? commands[0];
    return {
      id: `quote:${index}`,
      label: oneLine(quote, 200),
      icon: "quote",
      tooltip: codeBlock(quote),
      spoken: t("Observed: {0}", oneLine(quote)),
      subject,
      target: source?.target ?? { kind: "text", name: t("Note"), text: quote },
    };
  });
  const screenshots = evidence.screenshots.map(({ name, file, steps }, index): TreeRow => {
    const path = subject.run && runFolder ? join(runFolder, file) : undefined;
    const target = path ? { kind: "image" as const, path } : undefined;
    return {
      id: `screenshot:${index}`,
      label: oneLine(name, 100),
      description: t("screenshot"),
      icon: "device-camera",
      tooltip: paragraphs([
        `**${escaped(oneLine(name))}**`,
        steps.length > 0 && codeBlock(steps.slice(-TOOLTIP_LINES).join("\n")),
      ]),
      image: path,
      subject,
      target,
      children: steps.map((step, position) => ({
        id: String(position),
        label: `${position + 1}. ${oneLine(step, 200)}`,
        icon: "debug-step-over",
        subject,
        target,
      })),
    };
  });
  return [
    ...evidence.files.map((file, index) => fileRow(file, index, subject)),
    ...commands,
    ...quotes,
    ...screenshots,
  ];
}

export function commandRow(evidence: CommandEvidence, subject: Subject): TreeRow {
  const { command, exitCode, output, onBase, step } = evidence;
  const { run } = subject;
  const ending = joined([endingWords(exitCode), onBase && t("on base: {0}", endingWords(onBase.exitCode))]);
  return {
    id: `command:${step}`,
    label: oneLine(command, 200),
    description: ending,
    icon: "terminal",
    tooltip: paragraphs([codeBlock(joined([`$ ${command}`, lastLines(output, TOOLTIP_LINES)], "\n")), ending]),
    spoken: t("Command {0}, {1}", oneLine(command, 200), ending),
    traits: run ? ["command"] : [],
    subject: { ...subject, step },
    target: run ? { kind: "output", run, step, command } : { kind: "text", name: command, text: outputText(evidence) },
  };
}

/** A command and all that it printed, as a document. */
export function outputText({ command, exitCode, output, onBase }: Omit<CommandEvidence, "step">): string {
  const ran = (ending: number | null, printed: string): string =>
    `$ ${command}\n\n${printed.trimEnd()}\n\n[${endingWords(ending)}]\n`;
  const base = onBase
    ? `\n──── ${t("The same command on the base")} ────\n\n${ran(onBase.exitCode, onBase.output)}`
    : "";
  return plainText(ran(exitCode, output) + base);
}

/** Where cited lines are today. `isGone` says that only the verified copy still has them. */
export type FindLines = (
  subject: Subject,
  run: string,
  file: FileEvidence,
) => (Lines & { isGone: boolean }) | undefined;

/** Each link to cited lines is named by the lines that a click on it opens. */
export function withTodaysLines(rows: TreeRow[], find: FindLines): TreeRow[] {
  return rows.map((row) => {
    const { file, target, subject, children } = row;
    if (children) return { ...row, children: withTodaysLines(children, find) };
    const now = file && target?.kind === "cited" && find(subject, target.run, target.file);
    return now ? { ...row, ...namePlace({ ...target.file, line: now.line, endLine: now.endLine }, now.isGone) } : row;
  });
}

function fileRow(file: FileEvidence, index: number, subject: Subject): TreeRow {
  const { run } = subject;
  return {
    id: `file:${index}`,
    ...namePlace(file),
    file: file.path,
    subject,
    target: run ? { kind: "cited", run, file } : { kind: "line", file: file.path, line: file.line },
  };
}

function namePlace(file: FileEvidence, isGone = false): Pick<TreeRow, "label" | "description" | "tooltip" | "spoken"> {
  const place = oneLine(formatPlace(file));
  const folder = posix.dirname(file.path);
  const remark = file.side ? t("deleted") : isGone && t("as verified");
  return {
    label: posix.basename(place),
    description: joined([remark, folder !== "." && oneLine(folder)]),
    tooltip: inlineCode(place),
    spoken: joined([t("Evidence at {0}", place), remark], ", "),
  };
}
