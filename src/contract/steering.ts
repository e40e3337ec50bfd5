import { CONFIG_FILE, Config } from "../domain/config";
import { UserError } from "../domain/errors";
import { parseJsonFile } from "../domain/json-file";
import { advise } from "../domain/message";
import { SETTINGS_FOLDER } from "../domain/paths";
import type { Task } from "../domain/task";
import type { Steering } from "./contract";

export const RULES_FILE = `${SETTINGS_FOLDER}/rules.md`;
export const CONTEXT_FOLDER = `${SETTINGS_FOLDER}/context/`;
export const RUBRICS_FOLDER = `${SETTINGS_FOLDER}/rubrics/`;
export const EXAMPLES_FOLDER = `${SETTINGS_FOLDER}/examples/`;

/** Every file that can steer the verifier on this task, as files and as folders that end in "/". */
export function steeringPlaces(task: Task, skill: string): string[] {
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
