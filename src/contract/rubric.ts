import type { Contract } from "../domain/contract";
import { UserError } from "../domain/errors";
import { parseJsonFile } from "../domain/json-file";
import { DEFAULT_THRESHOLDS, type NamedRubric, Rubric } from "../domain/rubric";
import { SHIPPED_RUBRICS } from "./rubrics";
import { parseConfig, RUBRICS_FOLDER } from "./steering";

/** The rubric that the contract names: the team's own if there is one of that name, else ours. */
export function findRubric({ rubric: name, steering }: Contract): NamedRubric | undefined {
  if (!name) return undefined;
  const file = `${RUBRICS_FOLDER}${name}.json`;
  const text = steering[file];
  const own = text === undefined ? undefined : parseJsonFile(file, text, Rubric);
  if (own?.problem)
    throw new UserError("bad-file", `${file}:${own.problem.line}: ${own.problem.message}; correct the rubric.`);
  const rubric = own?.value ?? SHIPPED_RUBRICS.get(name);
  if (!rubric) {
    const shipped = [...SHIPPED_RUBRICS.keys()].join(", ");
    throw new UserError("bad-file", `There is no rubric named "${name}": use one of ${shipped}, or add ${file}.`);
  }
  return {
    ...rubric,
    name,
    thresholds: { ...DEFAULT_THRESHOLDS, ...rubric.thresholds, ...parseConfig(steering).rubric_thresholds },
  };
}
