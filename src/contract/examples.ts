import { digest } from "../domain/hash";
import type { AxisRow, Overrule, Report, Row } from "../domain/report";
import { oneLine } from "../domain/text";
import { normalizeWording } from "./contract";
import { EXAMPLES_FOLDER } from "./steering";

/** Overruling the same row of the same work again gives the same path, so two examples never contradict each other. */
export function examplePath(taskId: string, row: Row | AxisRow, work: string): string {
  const subject = "axis" in row ? row.axis : normalizeWording(row.text);
  const stem = taskId.replace(/[^\w-]+/g, "_").slice(0, 40);
  return `${EXAMPLES_FOLDER}${stem}-${digest([taskId, subject, work]).slice(0, 8)}.md`;
}

/** Plain prose that a team may edit. It holds no date or name, only what a verifier can learn from. */
export function exampleText({ task, rubric }: Report, row: Row | AxisRow, right: Overrule): string {
  const isAxis = "axis" in row;
  const seen = [...row.evidence.commands.map(({ command }) => `$ ${command}`), ...row.evidence.quotes];
  const parts = [
    exampleMark(task.id),
    `Task: ${oneLine(task.title, 200)}`,
    isAxis ? `Axis: ${row.axis}, of the rubric "${rubric?.name}"` : `Criterion: ${oneLine(row.text, 1000)}`,
    `The verifier said: ${isAxis ? (row.score ?? "no score") : row.verdict}. ${oneLine(row.note, 1000)}`,
    seen.length > 0 &&
      `It cited:\n${seen
        .slice(0, 5)
        .map((line) => `- ${oneLine(line, 200)}`)
        .join("\n")}`,
    `The right ${isAxis ? "score" : "verdict"}: ${right.score ?? right.verdict}. ${right.reason}`,
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

export function isExampleOf(taskId: string, text: string): boolean {
  return text.includes(exampleMark(taskId));
}

function exampleMark(taskId: string): string {
  return `<!-- taskverify example, format 1, task ${encodeURIComponent(taskId)} -->`;
}
