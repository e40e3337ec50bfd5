import { type Check, checkFrom, type Finding } from "../domain/check";
import type { Contract, ContractEdit, ContractSource } from "../domain/contract";
import { type Message, say, toMessage } from "../domain/message";
import type { RequestStanding } from "../domain/request";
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
  /** For a task that was made from a request: what nobody has reviewed of it. */
  ofRequest?: Message[];
}

const AGREED: Record<ContractSource, Message> = {
  accepted: say("as last accepted"),
  handoff: say("as handed off"),
  base: say("as at the base"),
  seen: say("as first verified"),
};

export function checkContract({ source, edits, place, otherTasks, unreviewedFiles, ofRequest }: ContractFacts): Check {
  const findings = edits.map(findingFor);
  for (const why of ofRequest ?? []) findings.push({ severity: "warn", rule: "not-reviewed", ...place, ...why });
  if (source === "seen" && !ofRequest) {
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

/** Where a request's criteria come from, and the commands that wait for a person. Nothing once it is accepted. */
export function describeRequest(request: RequestStanding, { criteria, verificationCommands }: Contract): Message[] {
  if (request.accepted) return [];
  const source = oneLine(request.source) || say("the request");
  const commands = [...criteria.flatMap(({ check }) => check ?? []), ...verificationCommands];
  return [
    request.criteria === "drafted"
      ? say("A model drafted these criteria from {0} and the base, and nobody has accepted them.", source)
      : say("These criteria were taken from {0}, and nobody has accepted them.", source),
    ...(request.isAuthorsAccount
      ? [say("{0} closes no issue, so the request is its own description: the author's account, unreviewed.", source)]
      : []),
    ...commands.map((command) => say('The command "{0}" is not run until a person accepts it.', oneLine(command))),
  ];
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
