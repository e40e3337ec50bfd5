import { Axis } from "../../src/domain/rubric";
import { overrule } from "../../src/workflow/review/overrule";
import { readStatus } from "../../src/workflow/review/status";
import { pass } from "../support/model.mjs";
import { openTask } from "../support/verify.mjs";

export const LINES = { files: ["src/greet.js:1"] };

export const allPass = () => [1, 2, 3].map((id) => pass(id, LINES));

export const scores = (...marks) =>
  Axis.options.map((axis, index) => ({ axis, score: marks[index], note: `As to ${axis}.`, evidence: LINES }));

export async function shownReport(repository) {
  return (await readStatus(...(await openTask(repository)))).report;
}

export async function overruleLast(repository, which, right, more) {
  const request = { which, right, reason: "An empty name prints a greeting.", ...more };
  return overrule(...(await openTask(repository)), await shownReport(repository), request);
}
