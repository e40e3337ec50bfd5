import { CONFIG_FILE, Config } from "../domain/config";
import { UserError } from "../domain/errors";
import { digest } from "../domain/hash";
import { parseJsonFile } from "../domain/json-file";
import { advise } from "../domain/message";
import { SETTINGS_FOLDER } from "../domain/paths";
import type { AxisRow, Overrule, Report, Row } from "../domain/report";
import type { Task } from "../domain/task";
import { oneLine, paragraphs } from "../domain/text";
import { normalizeWording, type Steering } from "./contract";

export const RULES_FILE = `${SETTINGS_FOLDER}/rules.md`;
export const CONTEXT_FOLDER = `${SETTINGS_FOLDER}/context/`;
export const RUBRICS_FOLDER = `${SETTINGS_FOLDER}/rubrics/`;
export const EXAMPLES_FOLDER = `${SETTINGS_FOLDER}/examples/`;

/** Every file that can steer the verifier on this task, as files and as folders that end in "/". */
export function steeringPlaces(task: Pick<Task, "steeringFiles">, skill: string): string[] {
  const { instructions, script } = skillFiles(skill);
  const { rules, context } = task.steeringFiles;
  return [
    CONFIG_FILE,
    RULES_FILE,
    CONTEXT_FOLDER,
    RUBRICS_FOLDER,
    EXAMPLES_FOLDER,
    instructions,
    script,
    ...rules,
    ...context,
  ];
}

export function skillFiles(skill: string): { instructions: string; script: string } {
  return { instructions: `.github/skills/${skill}/SKILL.md`, script: `.github/skills/${skill}/scripts/prompt.py` };
}

export function isAmong(path: string, places: string[]): boolean {
  return places.some((place) => (place.endsWith("/") ? path.startsWith(place) : path === place));
}

/** The steering files at the given places, in path order. */
export function filesAt(steering: Steering, places: string[]): { path: string; text: string }[] {
  const paths = Object.keys(steering).filter((path) => isAmong(path, places));
  return paths.sort().map((path) => ({ path, text: steering[path] ?? "" }));
}

export function parseConfig(steering: Steering): Config {
  const { value, problem } = parseJsonFile(CONFIG_FILE, steering[CONFIG_FILE] ?? "", Config);
  if (value) return value;
  throw new UserError(
    "bad-file",
    advise(
      '{0}; correct it, and run "taskverify accept" if the agreed version is the broken one.',
      "{0}; correct it, and run “Accept these criteria” if the agreed version is the broken one.",
      `${problem.file}:${problem.line}: ${problem.message}`,
    ),
  );
}

/** A broken config names no skill; `parseConfig` reports it when the config is used. */
export function readSkillName(configText: string | undefined): string {
  return (parseJsonFile(CONFIG_FILE, configText ?? "", Config).value ?? Config.parse({})).verifier_skill;
}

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
  return `${paragraphs(parts)}\n`;
}

export function isExampleOf(taskId: string, text: string): boolean {
  return text.includes(exampleMark(taskId));
}

function exampleMark(taskId: string): string {
  return `<!-- taskverify example, format 1, task ${encodeURIComponent(taskId)} -->`;
}
