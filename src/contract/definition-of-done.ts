import { posix } from "node:path";
import { CONFIG_FILE, Config } from "../domain/config";
import type { Contract } from "../domain/contract";
import { parseJsonFile } from "../domain/json-file";
import { meansSame } from "./edits";

/**
 * The contract with the criteria that its config asks of every task, after the task's own. They are derived for each
 * run and never stored, so they follow the agreed config. A broken one is reported by `parseConfig`, before a run.
 */
export function withDefinitionOfDone(contract: Contract): Contract {
  // By themselves they would pass a task that asks for nothing.
  if (contract.criteria.length === 0) return contract;
  const config = parseJsonFile(CONFIG_FILE, contract.steering[CONFIG_FILE] ?? "", Config).value;
  const shared = (config?.definition_of_done ?? [])
    .map((entry) => (typeof entry === "string" ? { text: entry, check: undefined } : entry))
    // A task that repeats the words without the check does not get rid of it.
    .filter(
      ({ text, check }) =>
        !contract.criteria.some((own) => meansSame(own.text, text) && (!check || own.check === check)),
    )
    .map((entry) => ({ ...entry, context: "Definition of Done", shared: true }));
  return { ...contract, criteria: [...contract.criteria, ...shared] };
}

/** Whether the Definition of Done asks for this file: by its path or, as with "the changelog", by a name in capitals. */
export function isAskedOfEveryTask(path: string, criteria: Contract["criteria"]): boolean {
  const { name } = posix.parse(path);
  return criteria
    .flatMap(({ text, shared }) => (shared ? (text.match(/[\w./-]*[\w/]/g) ?? []) : []))
    .some(
      (word) =>
        word === path ||
        (word.endsWith("/") && path.startsWith(word)) ||
        (/^[A-Z]{5,}$/.test(name) && word.toUpperCase() === name),
    );
}
