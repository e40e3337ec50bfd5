import { type Check, checkFrom, type Finding } from "../domain/check";
import type { ContractEdit, ContractSource } from "../domain/contract";
import { type Message, say, toMessage } from "../domain/message";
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

const AGREED: Record<ContractSource, Message> = {
  accepted: say("as last accepted"),
  handoff: say("as handed off"),
  base: say("as at the base"),
  seen: say("as first verified"),
};

export function checkContract({ source, edits, place, otherTasks, unreviewedFiles }: ContractFacts): Check {
  const findings = edits.map(findingFor);
  if (source === "seen") {
    const why = say("These criteria were written on this branch or outside git, and nobody has reviewed them.");
    findings.push({ severity: "warn", rule: "not-reviewed", ...place, ...why });
  }
  for (const file of unreviewedFiles) {
    const why = say("This file steers the verifier, git does not hold it, and nobody has accepted it.");
    findings.push({ severity: "warn", rule: "not-reviewed", file, line: 1, ...why });
  }
  for (const other of otherTasks) findings.push({ severity: "warn", rule: "other-task", ...other });
  const summary = findings.some((finding) => finding.severity === "fail")
    ? say("The contract was edited. It is verified {0} until a person accepts the edit.", AGREED[source])
    : say("The contract is {0}.", AGREED[source]);
  return checkFrom("contract", summary, findings);
}

function findingFor(edit: ContractEdit): Finding {
  const severity = edit.kind === "added" ? "warn" : "fail";
  const rule = edit.kind === "added" ? "not-reviewed" : `contract-${edit.kind}`;
  const side = edit.kind === "task-removed" ? { side: "base" as const } : {};
  return { severity, rule, file: edit.file, line: edit.line, ...side, ...toMessage(wordEdit(edit)) };
}

export function describeEdit(edit: ContractEdit, isAccepted = false): string {
  return toMessage(wordEdit(edit, isAccepted)).message;
}

export function wordEdit({ kind, subject, before, after }: ContractEdit, isAccepted = false): string | Message {
  const quoted = (text: string): string => (text ? `"${oneLine(text, 300)}"` : "nothing");
  const listed = (text: string): string => quoted(text.replaceAll("\n", ", "));
  switch (kind) {
    case "added":
      return `Criterion ${subject} was added${isAccepted ? "" : " and counts already, but nobody has reviewed it"}: ${quoted(after)}`;
    case "removed":
      return say("Criterion {0} was removed: {1}", subject, quoted(before));
    case "reworded":
      return say("Criterion {0} was reworded from {1} to {2}", subject, quoted(before), quoted(after));
    case "check":
      return say("The check of criterion {0} was changed from {1} to {2}", subject, quoted(before), quoted(after));
    case "field":
      return `${subject} was changed from ${listed(before)} to ${listed(after)}`;
    case "steering":
      return `${subject}, which steers the verifier, was ${before === "" ? "added" : after === "" ? "removed" : "changed"}.`;
    case "task-removed":
      return say("The task {0} was removed.", subject);
  }
}
