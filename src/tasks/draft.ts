import type { Contract, ContractCriterion } from "../domain/contract";
import { groupBy } from "../domain/lists";
import type { Task } from "../domain/task";
import { nativeItem, yamlLine } from "./edit/native";
import { tidy } from "./text";

export interface TaskDraft {
  id: string;
  title: string;
  why: string;
  description: string;
  scope: string[];
  outOfScope: string[];
  criteria: string[];
}

type Written = Omit<TaskDraft, "criteria"> &
  Partial<Omit<Contract, "criteria">> & { criteria: (string | ContractCriterion)[] };

export function renderNativeTask(draft: Written): string {
  const line = (key: string, value = ""): string[] => (value.trim() ? [`${key}: ${yamlLine(tidy(value))}`] : []);
  const item = (entry: string | ContractCriterion): string[] => {
    const { text, context, check } = typeof entry === "string" ? ({ text: entry } as ContractCriterion) : entry;
    const keys = [...line("    context", context), ...line("    check", check)];
    if (!text.trim()) return [];
    return keys.length > 0 ? [...line("  - text", text), ...keys] : [nativeItem(tidy(text))];
  };
  const list = (key: string, values: Written["criteria"] = []): string[] => {
    const items = values.flatMap(item);
    return items.length > 0 || key === "acceptance" ? [`${key}:`, ...items] : [];
  };
  const description = tidy(draft.description);
  return [
    "---",
    ...line("id", draft.id),
    ...line("title", draft.title),
    ...line("why", draft.why),
    ...list("scope", draft.scope),
    ...list("out_of_scope", draft.outOfScope),
    ...list("acceptance", draft.criteria),
    ...list("verification_commands", draft.verificationCommands),
    ...list("generated", draft.generated),
    ...line("base", draft.base),
    ...line("no_diff", draft.noDiff),
    ...line("rubric", draft.rubric),
    ...line("feedback", draft.feedback),
    "---",
    ...(description ? ["", description] : []),
    "",
  ].join("\n");
}

/** Its hints are comments, so an unfilled template has no criteria and cannot be verified by mistake. */
export function newTaskTemplate(id: string, title: string): string {
  return `---
id: ${yamlLine(tidy(id))}
title: ${yamlLine(tidy(title))}
why: "" # The problem that this solves
scope: [] # What may change, such as [src/export/**, test/**]
out_of_scope: [] # What must stay as it is
# One claim for each criterion, which someone could observe to be true or false, such as:
#   - Exporting two invoices prints a header and two rows
acceptance:
---

<!-- Describe what is wanted. Leave how to build it to the implementer. -->
`;
}

/** Continues the commonest series among the native tasks, past every id in use in any format. */
export function nextTaskId(tasks: Pick<Task, "id" | "format">[]): string {
  const numbered = tasks.flatMap(({ id, format }) => {
    const [, prefix, digits] = /^([A-Za-z][A-Za-z\d]*[-_]|[A-Za-z]*)(\d{1,9})$/.exec(id) ?? [];
    return digits ? [{ prefix: prefix ?? "", digits, isNative: format === "native" }] : [];
  });
  const native = numbered.filter((entry) => entry.isNative);
  const series = groupBy(native, (entry) => entry.prefix);
  const prefix = [...series].sort(([, a], [, b]) => b.length - a.length)[0]?.[0] ?? "T-";
  const last = numbered
    .filter((entry) => entry.prefix.toLowerCase() === prefix.toLowerCase())
    .reduce((highest, { digits }) => (Number(digits) > Number(highest) ? digits : highest), "0");
  return prefix + String(Number(last) + 1).padStart(last.length, "0");
}
