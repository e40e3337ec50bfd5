import { posix } from "node:path";
import type { Contract } from "../domain/contract";
import { digest } from "../domain/hash";
import type { Task } from "../domain/task";

export type Steering = Contract["steering"];

export function toContract(task: Task, steering: Steering): Contract {
  const { title, why, description, scope, outOfScope, verificationCommands, generated } = task;
  const { base, noDiff, rubric, feedback } = task;
  const criteria = task.criteria.map(({ text, context, check, inherited }) => ({ text, context, check, inherited }));
  const limits = { scope, outOfScope, verificationCommands, generated };
  return { title, why, description, criteria, ...limits, base, noDiff, rubric, feedback, steering };
}

/** The fields that decide verdicts, by the names that people write, each in a form in which order is no difference. */
export function comparableFields(contract: Contract): Record<string, string> {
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

/** Ticks, order, status and reflowed white space leave it as it is. Stored runs and approvals hold it, so it never changes. */
export function contractHash(contract: Contract): string {
  const criteria = contract.criteria
    .map(({ text, check }) => JSON.stringify([normalizeWording(text), check?.trim()]))
    .sort();
  return digest([criteria, comparableFields(contract), steeringHashes(contract)]);
}

/** Feedback reaches the verifier as a person's word, so it counts too. The base's own is fixed by the base's commit. */
export function hashWithFeedback(contract: Contract, atBase = ""): string {
  const feedback = normalizeWording(contract.feedback ?? "");
  return feedback === normalizeWording(atBase) ? contractHash(contract) : digest([contractHash(contract), feedback]);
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

/**
 * The task's own files that the verifier must not read, because the implementer writes its account there. A file that
 * a criterion asks for by name is the deliverable, and stays readable.
 */
export function withheldFiles(ownFiles: string[], contract: Pick<Contract, "criteria" | "noDiff">): string[] {
  const asked = [...contract.criteria.map(({ text }) => text), contract.noDiff ?? ""].join("\n");
  return [...new Set(ownFiles)].filter((path) => {
    const { base, name } = posix.parse(path);
    // People write README and CHANGELOG without their ending.
    return !asked.includes(base) && !(/^[A-Z]{5,}$/.test(name) && asked.includes(name));
  });
}
