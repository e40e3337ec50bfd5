import {
  describeLead,
  explainFailure,
  giveUpRegressions,
  joinRegressions,
  type Lead,
  nameCommand,
  type Regressions,
  type Surroundings,
  skipRegressions,
  toLeads,
} from "../../checks/regressions";
import { compareRuns, compareUnfinished, hasNewFailure } from "../../checks/regressions/compare";
import { findOldTests, type OldTests } from "../../checks/regressions/old-tests";
import { compareRedCommand, isRedRun, ranTests } from "../../checks/regressions/pinned";
import { listSteps } from "../../checks/regressions/runners/package-scripts";
import { findNarrowing, findTestCommands } from "../../checks/regressions/suites";
import { listKeptProbes } from "../../contract/proof";
import type { Config } from "../../domain/config";
import { activity } from "../../domain/events";
import { sharesPorts } from "../../domain/execution";
import type { Ledger } from "../../domain/ledger";
import { advise, type Message, say } from "../../domain/message";
import { countTests, type PinnedComparison, type SuiteRun } from "../../domain/test-results";
import { oneLine } from "../../domain/text";
import { isRed, pinnedRun } from "../../gate/commands";
import { environmentGap } from "../../gate/missing";
import { readTestRun } from "../../gate/test-runs";
import { listIgnoredOnDisk } from "../../git/ignored";
import type { Sandbox } from "../../sandbox";
import type { Assessment } from "./assess";
import { runKeptProbes } from "./kept-proof";
import type { Run } from "./run";
import { createSuiteRunner, type SuiteRequest, type SuiteRunner } from "./suite-runs";

/** A suite that takes longer than this on the base is narrowed. */
const LONG_SUITE_MS = 30_000;

type Plan = Pick<Run, "testCommands" | "keptProbes" | "regressions">;

/** The commands that will run the base's tests, the kept proof, and the check as it stands until they have run. */
export async function planRegressions(assessment: Assessment, { test }: Config, mayRun: boolean): Promise<Plan> {
  const { work, contract, changes } = assessment;
  const skip = (reason: Message): Plan => ({ testCommands: [], keptProbes: [], regressions: skipRegressions(reason) });
  if (changes.every(({ scope }) => scope === "own")) return skip(say("No old test was run, because nothing changed."));
  const testCommands = test === false ? [] : test ? [test] : await findTestCommands(work);
  const keptProbes = await listKeptProbes(work, contract);
  if (!hasOldTests({ testCommands, keptProbes })) return skip(explainLackOfCommand(test));
  if (!mayRun) {
    return skip(
      advise(
        "The old tests were not run, because there is no sandbox; allow them to run unconfined with --no-sandbox.",
        "The old tests were not run, because there is no sandbox and you have not allowed commands to run without one.",
      ),
    );
  }
  return { testCommands, keptProbes, regressions: skipRegressions(say("The old tests have not run to their end.")) };
}

export function hasOldTests({ testCommands, keptProbes }: Omit<Plan, "regressions">): boolean {
  return testCommands.length + keptProbes.length > 0;
}

function explainLackOfCommand(test: Config["test"]): Message {
  return test === false
    ? say('The old tests were not run, because "test" is false in .taskverify/config.json.')
    : say('No test command was found on the base; name one as "test" in .taskverify/config.json.');
}

/**
 * Compares the pinned commands that went wrong with the base, and starts the old tests. They go on beside the model
 * unless `mustWait` is set, or they share the machine's ports with its commands.
 */
export async function compareWithBase(
  run: Run,
  sandbox: Sandbox,
  mustWait: boolean,
): Promise<{ finished: Promise<Regressions> }> {
  const { assessment, conditions, facts, meter, testCommands } = run;
  const { work, task, contract } = assessment;
  const oldTests = testCommands.length > 0 ? await findOldTests(work, testCommands) : undefined;
  const runner = createSuiteRunner(run, sandbox, oldTests?.edits);
  let ignored: Promise<string[]> | undefined;
  const around: Surroundings = {
    work,
    place: { file: task.file, line: task.line },
    listIgnored: () => (ignored ??= listIgnoredOnDisk(work.repository)),
  };
  for (const [index, command] of contract.verificationCommands.entries()) {
    const request = { command, after: contract.verificationCommands.slice(0, index) };
    const comparison = await comparePinned(request, facts.ledger, runner, around);
    if (comparison) run.pinned.set(command, comparison);
  }

  async function runOldTests(): Promise<Regressions> {
    if (!hasOldTests(run)) return run.regressions;
    const suites: Regressions[] = [];
    if (oldTests) {
      for (const command of testCommands) {
        meter.emit(activity("Running the base's tests: {0}", oneLine(command, 80)));
        suites.push(await compareScript(command, runner, oldTests, around));
      }
    } else suites.push({ summaries: [explainLackOfCommand(run.config.test)], unchecked: 0, leads: [] });
    if (run.keptProbes.length > 0) suites.push(await runKeptProbes(run, sandbox, around));
    run.regressions = joinRegressions(suites);
    return run.regressions;
  }

  const finished = runOldTests();
  // A run that is stopped first never waits for them.
  finished.catch(() => {});
  if (mustWait || sharesPorts(conditions.isolation, conditions.sideEffects === "network")) await finished;
  return { finished };
}

/** Where a step such as a linter fails on the base and hides the tests, the steps that run tests are compared by themselves. */
async function compareScript(
  command: string,
  runner: SuiteRunner,
  oldTests: OldTests,
  around: Surroundings,
): Promise<Regressions> {
  const whole = await runner.onBase({ command });
  const isHidden = !whole.timedOut && !whole.exceeded && isRedRun(whole) && !isComparable(whole);
  const after: string[] = [];
  const leftOut: Regressions[] = [];
  const suites: [SuiteRequest, SuiteRun][] = [];
  for (const step of isHidden ? await listSteps(command, around.work.baseFiles) : []) {
    const request = { command: step, after: [...after] };
    const base = await runner.onBase(request);
    if (base.timedOut || (isComparable(base) && ranTests(base))) suites.push([request, base]);
    else if (isRedRun(base))
      leftOut.push(skipRegressions(say("The step {0} fails on the base and was left out.", nameCommand(step))));
    else after.push(step);
  }
  if (suites.length === 0) return compareSuite({ command }, whole, runner, oldTests, around);
  const compared: Regressions[] = [];
  for (const [request, base] of suites) compared.push(await compareSuite(request, base, runner, oldTests, around));
  return joinRegressions([...compared, ...leftOut]);
}

async function compareSuite(
  whole: SuiteRequest,
  wholeBase: SuiteRun,
  runner: SuiteRunner,
  oldTests: OldTests,
  around: Surroundings,
): Promise<Regressions> {
  const { changes } = around.work;
  const { command } = whole;
  const name = nameCommand(command);
  let [baseRequest, base] = [whole, wholeBase];
  const changed = base.timedOut || base.durationMs > LONG_SUITE_MS ? findNarrowing(changes) : undefined;
  const request = { ...whole, changed };
  if (base.timedOut && changed) {
    baseRequest = request;
    base = await runner.onBase(baseRequest);
  }
  if (base.timedOut) {
    // Only the tests that the base got through can be compared, and they need no longer on the new code.
    const old = isComparable(base)
      ? await runner.onWork("old", { ...request, limitMs: base.durationMs }, () => false)
      : [];
    return describeUnfinished(command, base, old, base, around);
  }
  if (base.exceeded) return giveUpRegressions(say("{0} could not be compared with the base. {1}", name, base.exceeded));
  if (!isComparable(base)) return describeObstacle(base, name, around);

  const isInDoubt = (run: SuiteRun): boolean => hasNewFailure(base, run);
  const old = await runner.onWork("old", request, isInDoubt);
  const own = old[0]?.timedOut || old[0]?.exceeded ? old : await runner.onWork("own", request, isInDoubt);
  const unfinished = [...old, ...own].find(({ timedOut }) => timedOut);
  if (unfinished) return describeUnfinished(command, base, old, unfinished, around);
  if ([...old, ...own].some(isInDoubt)) base = await runner.onBase(baseRequest, true);
  const exceeded = [base, ...old, ...own].find((run) => run.exceeded)?.exceeded;
  const lack =
    exceeded ??
    (!base.lackedService && [...old, ...own].find((run) => run.lackedService && isInDoubt(run))?.lackedService);
  if (lack) {
    const lead: Lead = {
      kind: exceeded ? "over-limit" : "lacks-service",
      subject: { message: name },
      detail: lack,
      ...around.place,
    };
    return giveUpRegressions(describeLead(lead), [lead]);
  }

  const renames = new Map(changes.flatMap(({ oldPath, path }) => (oldPath ? [[oldPath, path] as const] : [])));
  const leads = await toLeads(compareRuns({ base, old, own, narrowed: !!changed }, oldTests, renames), command, around);
  if (!base.tests)
    return {
      summaries: [say("Ran the base's {0} on the new code. Only its exit code could be read.", name)],
      unchecked: 0,
      leads,
    };
  const { passed, failed } = countTests(old[0]?.tests ?? []);
  if (changed && passed + failed === 0 && leads.length === 0)
    return skipRegressions(say("No test of {0} reaches the changed files.", name));
  const before = countTests(base.tests).passed;
  const summary =
    changed && (old[0]?.tests?.length ?? 0) < base.tests.length
      ? say(
          "Ran the base's {0} on the new code, narrowed to what the change can affect. Tests that pass: {1}.",
          name,
          passed,
        )
      : say("Ran the base's {0} on the new code. Tests that pass: {1} on the base, {2} now.", name, before, passed);
  return { summaries: [summary], unchecked: 0, leads };
}

function isComparable({ tests, exitCode, output }: SuiteRun): boolean {
  return tests ? countTests(tests).passed > 0 : exitCode === 0 && readTestRun({ output }) !== "none-run";
}

/** Why a run on the base gives nothing to compare with. */
async function describeObstacle(base: SuiteRun, name: string, around: Surroundings): Promise<Regressions> {
  if (!isRedRun(base))
    return skipRegressions(say("{0} runs no test on the base, so there is nothing to compare.", name));
  const failure = base.tests?.find(({ status }) => status === "failed");
  const result = failure ?? { group: "", name: "", status: "failed" as const, message: base.output };
  const why =
    base.lackedService ??
    say(
      '{0} Install what it lacks, or in .taskverify/config.json name a "setup" command that prepares it or a "test" command that works here.',
      await explainFailure(result, around),
    );
  return giveUpRegressions(say("{0} already fails on the base, so there is nothing to compare. {1}", name, why));
}

async function describeUnfinished(
  command: string,
  base: SuiteRun,
  old: SuiteRun[],
  stopped: SuiteRun,
  around: Surroundings,
): Promise<Regressions> {
  const name = nameCommand(command);
  const leads = await toLeads(compareUnfinished(base, old), command, around);
  const detail = say("It took {0} s there.", Math.ceil(base.durationMs / 1000));
  // A suite that had several times as long as it needs on the base is more likely stuck than slow.
  if (stopped.durationMs > base.durationMs * 3)
    leads.push({ kind: "unfinished", subject: { message: name }, detail, ...around.place });
  return giveUpRegressions(describeTimeout(name, stopped), leads);
}

function describeTimeout(name: string, { durationMs }: SuiteRun): Message {
  return say(
    '{0} was stopped at its time limit of {1} s; raise the limit of minutes, or name a quicker "test" command.',
    name,
    Math.round(durationMs / 1000),
  );
}

async function comparePinned(
  request: SuiteRequest,
  ledger: Ledger,
  runner: SuiteRunner,
  around: Surroundings,
): Promise<PinnedComparison | undefined> {
  const entry = pinnedRun(ledger, request.command)?.entry;
  if (!entry || entry.timedOut || environmentGap(entry)) return undefined;
  if (!isRed(entry) && readTestRun(entry) !== "failed") {
    if (readTestRun(entry) === "passed" || !ranTests(await runner.onBase(request))) return undefined;
    const [own] = await runner.onWork("own", request, () => false);
    return own && !own.timedOut && !ranTests(own) ? { kind: "lost-its-tests" } : undefined;
  }
  const own = await runner.onWork("own", request, isRedRun);
  // Words in the output that no runner's results bear out are the product's own.
  if (own.some(({ timedOut, exceeded }) => timedOut || exceeded) || (!isRed(entry) && !own.some(isRedRun)))
    return undefined;
  const { kind, failure } = compareRedCommand(await runner.onBase(request, true), own);
  const [lead] = await toLeads(
    failure ? [{ kind: "added-failing", result: failure, others: 0 }] : [],
    request.command,
    around,
  );
  return { kind, detail: lead && say("{0} fails at {1}. {2}", lead.subject, `${lead.file}:${lead.line}`, lead.detail) };
}
