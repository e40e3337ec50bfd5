import { contractHash } from "../../../contract/contract";
import { errorMessage, UserError } from "../../../domain/errors";
import {
  DEFAULT_BUDGET_USD,
  DEFAULT_GENERATOR_MINUTES,
  DEFAULT_ROUNDS,
  DEFAULT_ROUNDS_WITH_RUBRIC,
  knownCost,
  LOOP_OUTCOMES,
  type Loop,
  type LoopEvent,
  type LoopStop,
  type Round,
  sumSpending,
} from "../../../domain/loop";
import { say } from "../../../domain/message";
import type { Report } from "../../../domain/report";
import { hasWork } from "../../../domain/scope";
import type { Task } from "../../../domain/task";
import { DEFAULT_LIMITS } from "../../../domain/usage";
import type { Records } from "../../../gate/decisions";
import { captureWork, patchFromBase } from "../../../git";
import { CHANGE_OF_DIRECTION } from "../../../reports/brief";
import { roundFolder, saveLoop, saveRoundFile } from "../../../store/loops";
import { readPlans } from "../../../store/plans";
import { newRecordId } from "../../../store/records";
import { reviewEdits } from "../../agreement/accept";
import { briefFor, type Handoff, handOff } from "../../agreement/handoff";
import { openProject, type Project } from "../../project/project";
import { readTaskRecords } from "../../review/history";
import { type Assessment, assess } from "../../verify/assess";
import type { VerifyOptions } from "../../verify/run";
import { verifyForResult } from "../../verify/verify";
import { judgedState, lacksOnlyEvidence } from "../retry";
import { generate, ROUND_VARIABLE } from "./generator";
import { budgetStop, findBestRound, isOnPlateau, stopAfter, summarizeRound, usdLeft } from "./progress";
import { holdingWorkingTree, type RoundRecorder, startRecording } from "./rounds";

export interface LoopOptions extends Omit<VerifyOptions, "base" | "committed" | "frozen" | "held" | "only" | "emit"> {
  /** A key of GENERATOR_PRESETS, or a shell command. It comes from the user, never from the repository. */
  generator: string;
  base?: string;
  /** How many times the generator may run. */
  rounds?: number;
  /** For the whole loop. `limits` holds for each verification. */
  budgetUsd?: number;
  generatorMinutes?: number;
  /** Lets the claude-code preset see an API key. */
  passApiKey?: boolean;
  emit?: (event: LoopEvent) => void;
}

export interface LoopResult {
  loop: Loop;
  /** The last verification. After a round that was not verified, it is of the work before that round. */
  report: Report;
}

/** All that judges the work is held here, where the generator cannot reach it. */
interface Running {
  project: Project;
  task: Task;
  options: LoopOptions;
  handoff: Handoff;
  records: Records;
  loop: Loop;
}

/**
 * verify -> brief -> generator -> verify ..., until a stop. Bad input rejects with a UserError before the generator has
 * run. After that it resolves, with the reason in `loop.stop`, and leaves the working tree as the generator did.
 */
export async function runLoop(project: Project, task: Task, options: LoopOptions): Promise<LoopResult> {
  if (!options.generator.trim()) throw new UserError("misuse", "Name a generator: claude-code, codex or a command.");
  if (options.rounds !== undefined && !(Number.isInteger(options.rounds) && options.rounds > 0))
    throw new UserError("misuse", "The number of rounds is a whole number above 0.");

  return holdingWorkingTree(project.repository, async () => {
    const running = await begin(project, task, options);
    const { loop } = running;
    let work = await keepWork(running, addRound(running));
    const record = await startRecording(project.repository, currentRound(running));
    let report = await verifyRound(running, work);
    let stop = stopFor(running, report);
    try {
      while (!stop) {
        const before = judgedState(work);
        const failure = await generateRound(running, work, report, record);
        work = await keepWork(running, currentRound(running));
        // The result of a task with no diff may lie outside the working tree.
        stop = stopUnverified(running, judgedState(work) !== before || (!!work.contract.noDiff && !failure), failure);
        if (stop) break;
        report = await verifyRound(running, work);
        stop = stopFor(running, report);
      }
    } catch (error) {
      stop = { reason: "error", message: errorMessage(error) };
    }
    Object.assign(loop, { stop, outcome: LOOP_OUTCOMES[stop.reason] });
    await publish(running);
    return { loop, report };
  });
}

async function begin(project: Project, task: Task, options: LoopOptions): Promise<Running> {
  const handoff = await handOff(project, task, { base: options.base });
  const { contract, base, agreement } = handoff;
  if (reviewEdits(agreement).needsPerson) {
    const text = "The contract has edits that nobody accepted. The loop holds the work to the agreed wording.";
    options.emit?.({ type: "notice", text });
  }
  const plans = (await readPlans(project.repository))
    .filter(({ subject, titles }) => subject === task.id || titles.includes(contract.title))
    .map(({ usage }) => usage);
  const loop: Loop = {
    formatVersion: 1,
    id: newRecordId(),
    startedAt: new Date().toISOString(),
    task: { id: task.id, key: task.key, title: contract.title },
    branch: agreement.work.branch,
    base: base.commit,
    contractHash: contractHash(contract),
    generator: options.generator,
    limits: {
      rounds: options.rounds ?? (contract.rubric ? DEFAULT_ROUNDS_WITH_RUBRIC : DEFAULT_ROUNDS),
      usd: options.budgetUsd ?? DEFAULT_BUDGET_USD,
    },
    rounds: [],
    best: null,
    spending: { planner: sumSpending(plans), generator: sumSpending([]), verifier: sumSpending([]) },
  };
  return { project, task, options, handoff, loop, records: await readTaskRecords(agreement) };
}

/** Returns how the generator failed, if it did. */
async function generateRound(
  running: Running,
  work: Assessment,
  report: Report,
  record: RoundRecorder,
): Promise<string | undefined> {
  const { project, task, options, loop } = running;
  const hasFindings = hasWork(work) || work.edits.length > 0;
  const isFlat = isOnPlateau(loop.rounds) && report.rubric?.axes.some(({ verdict }) => verdict === "fail");
  const brief = briefFor(work, hasFindings ? report : undefined) + (isFlat ? `\n${CHANGE_OF_DIRECTION}\n` : "");
  const usd = usdLeft(loop) - knownCost([currentRound(running).verifier]);

  const round = addRound(running);
  await saveRoundFile(round, "brief", brief);
  options.emit?.({ type: "round", number: round.number, of: loop.limits.rounds, role: "generator" });
  const { failure, log, ...spent } = await record(round, () =>
    generate({
      generator: options.generator,
      directory: project.repository.root,
      brief,
      variables: { [ROUND_VARIABLE]: `${round.number}`, TASKVERIFY_TASK: task.key },
      minutes: options.generatorMinutes ?? DEFAULT_GENERATOR_MINUTES,
      usd,
      passApiKey: options.passApiKey,
      signal: options.signal,
      onLine: (text) => options.emit?.({ type: "generator", text }),
    }),
  );
  round.generator = spent;
  await saveRoundFile(round, "log", log);
  await publish(running);
  if (spent.costUsd === null && round.number === 1 && !failure) {
    options.emit?.({ type: "notice", text: "The generator reports no cost, so the budget counts only the verifier." });
  }
  return failure;
}

/** Reads the work as it stands, and keeps it with the round. */
async function keepWork({ project, task, handoff }: Running, round: Round): Promise<Assessment> {
  const now = await openProject(project.repository.root, { taskFolders: project.folders });
  const assessment = await assess(now, task, { held: handoff.record });
  // The work's base advances when the generator pulls, but every round's patch applies to the loop's.
  const whole = await captureWork(project.repository, handoff.base, { tree: assessment.work.tree });
  await saveRoundFile(round, "patch", await patchFromBase(whole));
  round.tree = assessment.work.tree;
  return assessment;
}

async function verifyRound(running: Running, { project }: Assessment): Promise<Report> {
  const { task, options, handoff, records, loop } = running;
  const round = currentRound(running);
  options.emit?.({ type: "round", number: round.number, of: loop.limits.rounds, role: "verifier" });
  const reports: Report[] = [];
  const ask = async (): Promise<Report> => {
    const usd = Math.min(options.limits?.usd ?? DEFAULT_LIMITS.usd, Math.floor(usdLeft(loop) * 1000) / 1000);
    const report = await verifyForResult(project, task, {
      ...options,
      records,
      base: undefined,
      held: handoff.record,
      fresh: round.number > 0,
      limits: { ...options.limits, usd },
    });
    reports.push(report);
    round.verifier = summarizeRound(reports, report);
    await saveRoundFile(round, "report", `${JSON.stringify(report, null, 1)}\n`);
    await publish(running);
    options.emit?.({ type: "report", round: round.number, report });
    return report;
  };
  const first = await ask();
  return lacksOnlyEvidence(first) ? ask() : first;
}

function stopFor({ loop, options }: Running, report: Report): LoopStop | undefined {
  const ownLimit = options.limits?.usd ?? DEFAULT_LIMITS.usd;
  const hadLess = usdLeft(loop) + (report.usage.costUsd ?? 0) < ownLimit;
  if (report.stopped?.reason === "budget" && hadLess) return budgetStop(loop);
  return stopAfter(loop, report) ?? (options.signal?.aborted ? CANCELLED : undefined);
}

const CANCELLED: LoopStop = { reason: "cancelled", message: "The loop was cancelled." };

/** A generator that failed may still have done useful work, so only one that also changed nothing ends the loop. */
function stopUnverified({ loop, options }: Running, hasChanged: boolean, failure?: string): LoopStop | undefined {
  if (options.signal?.aborted) return CANCELLED;
  if (usdLeft(loop) <= 0) return budgetStop(loop);
  if (hasChanged) return undefined;
  return failure
    ? { reason: "generator", message: `The generator failed (${failure}); put that right and loop again.` }
    : { reason: "no-change", ...say("The generator changed nothing that is verified; its log may say why.") };
}

function addRound({ project, loop }: Running): Round {
  const number = loop.rounds.length;
  const round = { number, folder: roundFolder(project.repository, loop, number) };
  loop.rounds.push(round);
  return round;
}

function currentRound(running: Running): Round {
  return running.loop.rounds.at(-1) ?? addRound(running);
}

async function publish({ project, options, loop }: Running): Promise<void> {
  loop.best = findBestRound(loop.rounds);
  loop.spending.generator = sumSpending(loop.rounds.map(({ generator }) => generator));
  loop.spending.verifier = sumSpending(loop.rounds.map(({ verifier }) => verifier));
  await saveLoop(project.repository, loop);
  options.emit?.({ type: "loop", loop: structuredClone(loop) });
}
