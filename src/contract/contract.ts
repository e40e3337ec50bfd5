import type { Contract } from "../domain/contract";
import { digest } from "../domain/hash";
import type { Task } from "../domain/task";

export type Steering = Contract["steering"];

export function toContract(task: Task, steering: Steering): Contract {
  const { title, why, description, scope, outOfScope, verificationCommands, generated, base, noDiff, rubric } = task;
  const criteria = task.criteria.map(({ text, context, check, inherited }) => ({ text, context, check, inherited }));
  return {
    title,
    why,
    description,
    criteria,
    scope,
    outOfScope,
    verificationCommands,
    generated,
    base,
    noDiff,
    rubric,
    steering,
  };
}

/** The fields that decide verdicts, by the names that people write, each in a form in which order is no difference. */
export function comparableFields(contract: Contract): Record<FieldName, string> {
  const listed = (entries: string[]): string =>
    entries
      .map((entry) => entry.trim())
      .sort()
      .join("\n");
  return {
    scope: listed(contract.scope.map(normalizeWording)),
    out_of_scope: listed(contract.outOfScope.map(normalizeWording)),
    verification_commands: listed(contract.verificationCommands),
    generated: listed(contract.generated),
    base: contract.base ?? "",
    no_diff: normalizeWording(contract.noDiff ?? ""),
    rubric: contract.rubric ?? "",
  };
}

export const FIELDS = {
  scope: "scope",
  out_of_scope: "outOfScope",
  verification_commands: "verificationCommands",
  generated: "generated",
  base: "base",
  no_diff: "noDiff",
  rubric: "rubric",
} as const satisfies Record<string, keyof Contract>;

export type FieldName = keyof typeof FIELDS;

/** Ticks, order, status and reflowed white space leave it as it is. */
export function contractHash(contract: Contract): string {
  const criteria = contract.criteria
    .map(({ text, check }) => JSON.stringify([normalizeWording(text), check?.trim()]))
    .sort();
  return digest([criteria, comparableFields(contract), steeringHashes(contract)]);
}

export function steeringHashes({ steering }: Contract): Record<string, string> {
  return Object.fromEntries(
    Object.keys(steering)
      .sort()
      .map((path) => [path, digest(steering[path])]),
  );
}

/** A criterion's words, without what changes as work goes on. Japanese and Chinese wrap with no space between words. */
export function normalizeWording(text: string): string {
  return withoutTicks(text.normalize("NFC"))
    .replace(/\s+/g, " ")
    .replace(/(?<=[\u3000-\u9fff\uff00-\uffef]) | (?=[\u3000-\u9fff\uff00-\uffef])/g, "")
    .trim();
}

export function withoutTicks(text: string): string {
  return text.replace(/^([ \t]*(?:[-*+]|\d+[.)]) +)\[[ xX~-]\]/gm, "$1").replace(/ ?[✅☑✔☐⬜]\ufe0f?/gu, "");
}
