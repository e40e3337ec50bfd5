import { noEvidence, type ScopedChange } from "../domain/report";
import { count, listSome, oneLine } from "../domain/text";
import { pinnedRun } from "./commands";
import type { GateInput, Ruling } from "./gate";
import { environmentGap } from "./missing";

/** Git fails the standing criterion when there is no work where it should be. With no model, git also passes it. */
export function decideStandingByGit(input: GateInput): Ruling | undefined {
  if (input.contract.noDiff) return undefined;
  const work = input.changes.filter((change) => change.scope !== "own");
  if (work.length === 0) {
    const what = input.changes.length > 0 ? "Only the task's own files differ" : "Nothing differs";
    return {
      verdict: "fail",
      decidedBy: "git",
      note: `${what} from the base. If the work is older, choose an earlier base.`,
    };
  }
  const inside = work.filter((change) => change.scope !== "out");
  if (inside.length === 0) {
    const note = `Every changed file is outside the task's scope: ${listSome(work.map((change) => change.path))}.`;
    return { verdict: "fail", decidedBy: "git", note };
  }
  if (input.claims || (input.only && !input.only.includes(input.contract.criteria.length + 1))) return undefined;
  const note = inside.some((change) => change.scope === "in")
    ? `Git shows ${count(inside.length, "changed file")} inside the scope. No model judged what they are about.`
    : `Git shows ${count(inside.length, "changed file")}. With no glob scope and no model, nothing judged what they are about.`;
  return {
    verdict: "pass",
    decidedBy: "git",
    note,
    evidence: { ...noEvidence(), files: inside.slice(0, 3).map(firstLine) },
  };
}

/** The task's pinned commands must all succeed. One that could not run is no failure, yet it must keep the run from a PASS. */
export function holdForPinnedCommands(ruling: Ruling, { contract, ledger }: GateInput): Ruling {
  if (ruling.verdict !== "pass") return ruling;
  for (const command of contract.verificationCommands) {
    const run = pinnedRun(ledger, command);
    const gap = run ? environmentGap(run.entry) : "The run ended before it.";
    if (!gap) continue;
    const note = `The pinned command \`${oneLine(command, 120)}\` could not run. ${gap}`;
    return { verdict: "unverifiable", decidedBy: "environment", note };
  }
  return ruling;
}

function firstLine({ path, status }: ScopedChange): { path: string; line: number; endLine: number; side?: "base" } {
  return { path, line: 1, endLine: 1, ...(status === "deleted" && { side: "base" as const }) };
}
