import { type Execution, sharesPorts } from "../../domain/execution";
import type { CommandEntry } from "../../domain/ledger";
import type { Submission } from "../../domain/submission";
import { resolveCitations } from "../../gate/citations";
import { commandSteps, objectionTo } from "../../gate/commands";
import type { Sandbox } from "../../sandbox";
import type { Run } from "./run";

type Result = Pick<Execution, "exitCode" | "output">;

const SHORTEST_TIMEOUT_MS = 5000;
const LEAVES_FILES = /SCRATCH|scratch|\/tmp\b|TMPDIR|HOME|~\//;

/**
 * Gives a function that finds out, for each command that a submission cites for a pass, whether it would do the same
 * without the project, and notes that in the ledger.
 */
export function checkRelevance(
  { facts, conditions }: Run,
  sandbox: Sandbox,
): (submission: Submission) => Promise<void> {
  const tried = new Set<CommandEntry>();
  const sharesLoopback = sharesPorts(conditions.isolation, conditions.sideEffects === "network");
  const timeFor = ({ durationMs }: CommandEntry): number => SHORTEST_TIMEOUT_MS + durationMs * 2;

  function runWithoutProject(entry: CommandEntry): Promise<Result | undefined> {
    tried.add(entry);
    return sandbox.runWithoutProject({ command: entry.command, timeoutMs: timeFor(entry) });
  }

  async function needsProject(entry: CommandEntry, step: number): Promise<boolean> {
    // Beside a server, the lines that ran may be the server's own doing, and a shared loopback would still lead to it.
    if (entry.besideServer ? sharesLoopback : Object.keys(entry.reach?.ran ?? {}).length > 0) return true;
    // A probe that an earlier command wrote is there without the project too. A program that one built is not.
    for (const { entry: earlier } of commandSteps(facts.ledger.slice(0, step))) {
      const isProbe = earlier.by === "verifier" && earlier.on === "branch" && earlier.exitCode !== null;
      if (
        isProbe &&
        !earlier.background &&
        !tried.has(earlier) &&
        (earlier.changedData || LEAVES_FILES.test(earlier.command))
      )
        await runWithoutProject(earlier);
    }
    const first = await runWithoutProject(entry);
    if (first?.exitCode !== entry.exitCode) return true;
    const second = first.output === entry.output ? first : await runWithoutProject(entry);
    if (!second || !isAlike(entry, first, second)) return true;
    // A check that something is gone holds in an empty folder too, but not on the base.
    const onBase = await sandbox.run({ command: entry.command, on: "base", timeoutMs: timeFor(entry) });
    return !isAlike(onBase, first, second);
  }

  return async ({ criteria, rubric }) => {
    // The result of such a task lies outside the project.
    if (facts.contract.noDiff) return;
    const claims = [...criteria.filter(({ verdict }) => verdict === "pass"), ...(rubric ?? [])];
    const cited = claims.flatMap(({ evidence }) => resolveCitations(evidence, facts).evidence.commands);
    for (const { step, entry } of commandSteps(facts.ledger)) {
      if (entry.needsProject === undefined && cited.some((each) => each.step === step) && !objectionTo(entry))
        entry.needsProject = await needsProject(entry, step);
    }
  };
}

/** Whether a result is that of two other runs, apart from the words that differ between those, such as times. */
function isAlike(result: Result, first: Result, second: Result): boolean {
  const [words = [], firsts = [], seconds = []] = [result, first, second].map(({ output }) => output.split(/\s+/));
  return (
    result.exitCode === first.exitCode &&
    words.length === firsts.length &&
    words.every((word, index) => word === firsts[index] || firsts[index] !== seconds[index])
  );
}
