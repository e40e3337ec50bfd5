import { type Check, checkFrom, type Finding } from "../domain/check";
import type { ContractEdit, ContractSource } from "../domain/contract";
import type { Problem } from "../domain/task";
import { oneLine } from "../domain/text";

export interface ContractFacts {
  source: ContractSource;
  edits: ContractEdit[];
  /** Where the task stands. */
  place: { file: string; line: number };
  /** Other tasks whose agreed criteria the branch changed or removed. */
  otherTasks: Problem[];
  /** Steering files that git does not hold and that nobody has accepted. */
  unreviewedFiles: string[];
}

const AGREED: Record<ContractSource, string> = {
  accepted: "as last accepted",
  handoff: "as handed off",
  base: "as at the base",
  seen: "as first verified",
};

export function checkContract({ source, edits, place, otherTasks, unreviewedFiles }: ContractFacts): Check {
  const findings = edits.map(findingFor);
  if (source === "seen") {
    const message = "These criteria were written on this branch or outside git, and nobody has reviewed them.";
    findings.push({ severity: "warn", rule: "not-reviewed", ...place, message });
  }
  for (const file of unreviewedFiles) {
    const message = "This file steers the verifier, git does not hold it, and nobody has accepted it.";
    findings.push({ severity: "warn", rule: "not-reviewed", file, line: 1, message });
  }
  for (const other of otherTasks) findings.push({ severity: "warn", rule: "other-task", ...other });
  const summary = findings.some((finding) => finding.severity === "fail")
    ? `The contract was edited. It is verified ${AGREED[source]} until a person accepts the edit.`
    : `The contract is ${AGREED[source]}.`;
  return checkFrom("contract", summary, findings);
}

function findingFor(edit: ContractEdit): Finding {
  const severity = edit.kind === "added" ? "warn" : "fail";
  const rule = edit.kind === "added" ? "not-reviewed" : `contract-${edit.kind}`;
  const side = edit.kind === "task-removed" ? { side: "base" as const } : {};
  return { severity, rule, file: edit.file, line: edit.line, ...side, message: describeEdit(edit) };
}

export function describeEdit({ kind, subject, before, after }: ContractEdit, isAccepted = false): string {
  const quoted = (text: string): string => (text ? `"${oneLine(text, 300)}"` : "nothing");
  const listed = (text: string): string => quoted(text.replaceAll("\n", ", "));
  switch (kind) {
    case "added":
      return `Criterion ${subject} was added${isAccepted ? "" : " and counts already, but nobody has reviewed it"}: ${quoted(after)}`;
    case "removed":
      return `Criterion ${subject} was removed: ${quoted(before)}`;
    case "reworded":
      return `Criterion ${subject} was reworded from ${quoted(before)} to ${quoted(after)}`;
    case "check":
      return `The check of criterion ${subject} was changed from ${quoted(before)} to ${quoted(after)}`;
    case "field":
      return `${subject} was changed from ${listed(before)} to ${listed(after)}`;
    case "steering":
      return `${subject}, which steers the verifier, was ${before === "" ? "added" : after === "" ? "removed" : "changed"}.`;
    case "task-removed":
      return `The task ${subject} was removed.`;
  }
}
