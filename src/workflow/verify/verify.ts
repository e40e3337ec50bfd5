import { findChangedCode } from "../../checks/reach/changed-code";
import { contractHash } from "../../contract/contract";
import { findRubric } from "../../contract/rubric";
import { parseConfig } from "../../contract/steering";
import { CONFIG_FILE } from "../../domain/config";
import { DISK_FULL, errorMessage, UserError } from "../../domain/errors";
import type { RunEvent } from "../../domain/events";
import { digest } from "../../domain/hash";
import { advise, type Message, say, toMessage } from "../../domain/message";
import type { Report } from "../../domain/report";
import { hasWork } from "../../domain/scope";
import type { Task } from "../../domain/task";
import { DEFAULT_LIMITS, RunStopped, type Stop, withDefaults } from "../../domain/usage";
import { isSameWork, showRuns } from "../../gate/result";
import { requireHistory } from "../../git/base";
import { TASK_SETTINGS_FILE } from "../../tasks";
import { countTurnsNeeded } from "../../verifier/examine";
import { startMeter } from "../../verifier/meter";
import { OWN_INSTRUCTIONS } from "../../verifier/prompt/instructions";
import { rememberFirstSeen } from "../agreement/accept";
import { findBlindSpots } from "../agreement/agreement";
import type { Project } from "../project/project";
import { readTaskRecords } from "../review/history";
import { describeToday } from "../review/status";
import { readAnswered, warnOfServices } from "../setup/needs";
import { askVerifier } from "./ask-verifier";
import { type Assessment, assess } from "./assess";
import { startBaseTrials } from "./base-trials";
import { findBlocker, runPinnedCommands } from "./commands";
import { openSandboxFor, settleConditions } from "./conditions";
import { compareWithBase, hasOldTests, planRegressions } from "./regressions";
import { hasAnswer, reuseAnswer } from "./reuse";
import { buildReport, type Run, storeRun, type VerifyOptions } from "./run";
import { lookForUnrecordedRuns } from "./unrecorded";

export type { VerifyOptions } from "./run";

const MOST_CRITERIA = 600;

/**
 * task file -> contract -> snapshot -> checks -> verifier -> gate -> report.
 *
 * Bad input rejects with a UserError before anything is spent. Once the run has begun it always resolves: one that is
 * cancelled or breaks gives a report that keeps what was decided and says why it stopped. The report is of this run alone.
 */
export async function verify(project: Project, task: Task, options: VerifyOptions = {}): Promise<Report> {
  const { own, result } = await perform(project, task, options);
  if (own.outcome === result.outcome) return own;
  const notice = `With the earlier runs of this same work, the task's result is ${result.outcome}; "taskverify report" shows it.`;
  return { ...own, notices: [...own.notices, notice] };
}

/** Verifies, and resolves to the task's result, in which earlier runs of the same work count too. The cost is this run's. */
export async function verifyForResult(project: Project, task: Task, options: VerifyOptions): Promise<Report> {
  const { own, result } = await perform(project, task, options);
  return { ...result, usage: own.usage, notices: own.notices, noticePhrases: own.noticePhrases, reused: own.reused };
}

async function perform(project: Project, task: Task, options: VerifyOptions): Promise<{ own: Report; result: Report }> {
  const run = await beginRun(await assess(project, task, { ...options, signal: undefined }), options);
  try {
    const reused =
      (await reuseAnswer(run, false)) ??
      (await gatherEvidence(run).catch((error: unknown) => {
        run.facts.stopped = stopFrom(run.meter.signal.reason ?? error);
      }));
    if (reused) return { own: reused, result: reused };
    const built = await buildReport(run);
    if (options.unrecorded) return { own: built, result: built };
    const report = await storeRun(run, built);
    options.records?.runs.unshift(report);
    // A person may have decided something while the run went on, and another process may have verified.
    const records = options.records ?? (await readTaskRecords(run.assessment));
    const others = records.runs.filter((each) => each.id !== report.id && isSameWork(each, report));
    const own = showRuns([report], records);
    const today = describeToday(run.assessment, options.committed);
    return { own, result: showRuns([report, ...others], records, today) };
  } finally {
    run.meter.dispose();
  }
}

/** Rejects as `verify` would before it spends anything, and runs nothing. */
export async function checkVerifiable(project: Project, task: Task, options: VerifyOptions): Promise<void> {
  const silent = { ...options, signal: undefined, emit: undefined };
  (await beginRun(await assess(project, task, silent), silent)).meter.dispose();
}

/** Resolves to an earlier answer if, once the pinned commands have run again, no model needs to be asked. */
async function gatherEvidence(run: Run): Promise<Report | undefined> {
  const { assessment, config, conditions, facts, meter, options } = run;
  const { contract } = assessment;
  if (!hasWork(assessment)) {
    facts.blocked = say("Not checked, because there is no work to verify.");
    return;
  }
  const hasCommands = contract.verificationCommands.length > 0 || contract.criteria.some(({ check }) => check);
  if (!options.agent && !hasCommands && !hasOldTests(run)) return;

  const mayRunCode = !contract.noDiff && (options.agent ? !options.without?.includes("commands") : hasCommands);
  const changes = assessment.changes.filter(({ scope }) => scope !== "own");
  facts.code = mayRunCode ? await findChangedCode(assessment.work, changes) : undefined;
  const sandbox = await openSandboxFor(
    assessment,
    config,
    conditions,
    { ...meter, ledger: facts.ledger },
    { watched: facts.code?.files, expectsTrials: mayRunCode && !!options.agent && !hasAnswer(run) },
  );
  try {
    facts.root = sandbox.directory;
    run.places = sandbox;
    for (const { message } of sandbox.missingDependencies) meter.emit({ type: "notice", text: message });
    for (const { message, phrase } of sandbox.missingServices) meter.emit({ type: "notice", text: message, phrase });
    await runPinnedCommands(run, sandbox);
    const { finished } = await compareWithBase(run, sandbox, hasAnswer(run));
    const base = startBaseTrials(run, sandbox);
    await base.tryFaults();
    const reused = await reuseAnswer(run, true);
    if (reused) return reused;
    if (options.agent) {
      facts.blocked = options.force ? undefined : await findBlocker(run, sandbox);
      if (!facts.blocked) await askVerifier(options.agent, run, sandbox, base, finished);
    }
    await finished;
    await base.finish();
  } finally {
    await sandbox.close();
  }
  if (options.agent && !facts.blocked) await lookForUnrecordedRuns(run, sandbox.scratch);
}

async function beginRun(assessment: Assessment, options: VerifyOptions): Promise<Run> {
  const { task, work, contract, changes, withheld, checks } = assessment;
  const only = checkCriteria(assessment, options.only);
  if (!hasWork(assessment) && work.baseline.how === "head") await requireHistory(work.repository);
  if (options.agent) checkTurns(assessment, only, options.limits?.turns ?? DEFAULT_LIMITS.turns);
  const config = parseConfig(contract.steering);
  const rubric = findRubric(contract);
  const { agent, without = [] } = options;
  const conditions = await settleConditions(assessment, config, options, agent !== undefined);
  await rememberFirstSeen(assessment);
  const records = options.unrecorded
    ? { runs: [], decisions: [], overrules: [] }
    : (options.records ?? (await readTaskRecords(assessment)));

  const notices: Message[] = [];
  const emit = (event: RunEvent): void => {
    if (event.type === "notice") notices.push({ message: event.text, phrase: event.phrase });
    options.emit?.(event);
  };
  emit({ type: "started", branch: work.branch, base: work.baseline, changedFiles: changes.length });
  emit({ type: "checks", checks });
  const unread = assessment.project.problems.filter(({ file }) => file === TASK_SETTINGS_FILE);
  const unserved = await warnOfServices(work, readAnswered(contract.steering[CONFIG_FILE]));
  const warnings = [
    ...conditions.notices,
    ...unserved,
    ...unread.map(({ file, line, message }) => `${file}:${line}: ${message}`),
  ];
  for (const { message: text, phrase } of [...warnings, ...(await findBlindSpots(assessment))].map(toMessage))
    emit({ type: "notice", text, phrase });

  const statements = { claims: [], observations: [], scores: [], unexplained: [], changedTests: [] };
  const wording = [
    task.id,
    contract.title,
    contract.why,
    contract.description,
    contract.criteria.map(({ context }) => context),
    ...(contract.feedback ? [contract.feedback] : []),
  ];
  const { isolation, sideEffects, setupHasNetwork, passEnvironment = [], readablePaths } = conditions;
  const means = [without, isolation, sideEffects, setupHasNetwork, passEnvironment, readablePaths];
  const verifier = [agent?.kind, agent?.model, agent?.variant, OWN_INSTRUCTIONS, means];
  return {
    startedAt: new Date(),
    assessment,
    options,
    config,
    conditions,
    rubric: only ? undefined : rubric,
    question: digest([assessment.fingerprint, contractHash(contract), wording, verifier, only]),
    records,
    meter: startMeter(withDefaults(options.limits), options.signal, emit, options.spent),
    facts: {
      contract,
      changes,
      withheld,
      only,
      root: work.repository.root,
      ledger: [],
      claims: agent && statements.claims,
      rewrittenChecks: new Map(),
      lineCounts: new Map(),
    },
    ...(await planRegressions(assessment, config, conditions.isolation !== "none" || !!options.noSandbox)),
    pinned: new Map(),
    statements,
    transcript: [],
    attachments: new Map(),
    notices,
  };
}

/** Returns the ids of a partial run, in order. */
function checkCriteria({ project, task, contract }: Assessment, only: number[] | undefined): number[] | undefined {
  const { length } = contract.criteria;
  // A problem may mean that a criterion or a check was dropped, and the rest could then pass without it.
  const problem = project.problems.find(({ file, line }) => file === task.file && ownsLine(project, task, line));
  if (problem) throw new UserError("bad-file", `${problem.file}:${problem.line}: ${problem.message}`);
  if (length === 0) {
    throw new UserError(
      "no-criteria",
      advise(
        '{0} has no acceptance criteria; add some to {1}, or draft them with "taskverify plan".',
        "{0} has no acceptance criteria; add some to {1}, or draft them with “Draft criteria”.",
        task.id,
        task.file,
      ),
    );
  }
  if (length > MOST_CRITERIA) {
    throw new UserError(
      "too-large",
      `${task.id} has ${length} criteria, over the limit of ${MOST_CRITERIA}; split the task.`,
    );
  }
  const stranger = only?.find((id) => !Number.isInteger(id) || id < 1 || id > length + 1);
  if (stranger !== undefined || only?.length === 0) {
    throw new UserError(
      "misuse",
      `${task.id} has no criterion ${stranger ?? "to verify"}; choose from 1 to ${length + 1}.`,
    );
  }
  return only && [...new Set(only)].sort((a, b) => a - b);
}

/** A run that cannot reach its last criterion would spend its whole limit for no outcome. */
function checkTurns({ task, contract }: Assessment, only: number[] | undefined, turns: number): void {
  const needed = countTurnsNeeded(only?.length ?? contract.criteria.length + 1);
  if (turns >= needed) return;
  throw new UserError(
    "too-large",
    advise(
      "The criteria of {0} need at least {1} turns, and the limit is {2}; raise it with --max-turns, or split the task.",
      "The criteria of {0} need at least {1} turns, and the limit is {2}; raise the setting taskverify.maxTurns, or split the task.",
      task.id,
      needed,
      turns,
    ),
  );
}

function ownsLine({ tasks }: Project, task: Task, line: number): boolean {
  const inFile = tasks.filter(({ file }) => file === task.file);
  return inFile.length === 1 || inFile.findLast((each) => each.line <= line)?.key === task.key;
}

function stopFrom(error: unknown): Stop {
  if (error instanceof RunStopped)
    return { reason: error.reason, ...toMessage(error), isKeyRefused: error.isKeyRefused };
  if (errorMessage(error) === DISK_FULL) return { reason: "sandbox", message: DISK_FULL };
  if (error instanceof UserError) return { reason: "sandbox", ...toMessage(error) };
  return { reason: "internal", message: `The run broke (${errorMessage(error)}); "taskverify doctor" may show why.` };
}
