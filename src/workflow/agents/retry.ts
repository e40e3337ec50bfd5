import { digest } from "../../domain/hash";
import type { Report } from "../../domain/report";
import { listFailingCommands } from "../../gate/outcome";
import { defectsIn } from "../../reports/brief";
import type { Assessment } from "../verify/assess";

/** Whether all that fails is the verifier's lack of evidence. That is verified once more, and never sent to an agent. */
export function lacksOnlyEvidence(report: Report): boolean {
  return report.outcome === "NEEDS_WORK" && !report.stopped && !report.interrupted && defectsIn(report).length === 0;
}

/** Whether a result can be repeated to an agent that has changed nothing, with no new run. */
export function isFinal(result: Report): boolean {
  const { stale, partial, stopped, interrupted } = result;
  return !(stale || partial || stopped || interrupted) && listFailingCommands(result).length === 0;
}

/** Equal when an agent has changed nothing that could move a verdict. Ticks and notes in the task file do not count. */
export function judgedState({ fingerprint, hashes, edits }: Assessment): string {
  return digest([fingerprint, hashes.proposedHash, edits.map(({ kind }) => kind)]);
}
