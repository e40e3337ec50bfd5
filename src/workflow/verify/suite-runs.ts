import type { OldTests } from "../../checks/regressions/old-tests";
import { isRedRun } from "../../checks/regressions/pinned";
import { comparingRecorder, readResults } from "../../checks/regressions/recording";
import { digest } from "../../domain/hash";
import type { SuiteRun } from "../../domain/test-results";
import { environmentGap } from "../../gate/missing";
import type { Copy, Sandbox } from "../../sandbox";
import { type BaseRun, readBaseRun, saveBaseRun } from "../../store/base-runs";
import type { Run } from "./run";

/** The base, the new code under the base's tests, or the work as it is. */
type Tree = "base" | "old" | "own";

export interface SuiteRequest {
  command: string;
  /** The pinned commands that come before it, which may build what it needs. */
  after?: string[];
  /** Narrows the run to the tests that these files can affect. */
  changed?: string[];
  /** Stops it sooner than the time left would. */
  limitMs?: number;
}

/** Runs test commands in copies of their own, and none more often than is asked for. */
export interface SuiteRunner {
  /** From the cache. `mustBeFresh` is for a run on whose word the branch is about to be blamed. */
  onBase(request: SuiteRequest, mustBeFresh?: boolean): Promise<BaseRun>;
  /** Runs it once, and a second time if `isInDoubt`. With no edits to undo, "old" and "own" give the very same list. */
  onWork(tree: "old" | "own", request: SuiteRequest, isInDoubt: (run: SuiteRun) => boolean): Promise<SuiteRun[]>;
}

/** The tests get this share of the run's minutes, so that they never end the run itself. */
const SHARE_OF_MINUTES = 0.6;
/** A test may depend on the date or on something outside the fingerprint, so a failure is believed only this long. */
const FRESH_MS = 60 * 60_000;

export function createSuiteRunner(
  { assessment, config, conditions, meter }: Run,
  sandbox: Sandbox,
  edits: OldTests["edits"] = new Map(),
): SuiteRunner {
  const { work } = assessment;
  const allowedMs = meter.limits.minutes * 60_000;
  const deadline = Date.now() + (allowedMs - meter.usage().durationMs) * SHARE_OF_MINUTES;
  const onWork = new Map<string, SuiteRun[]>();
  let open: { tree: Tree; copy: Copy; ran: Set<string>; holdsData?: boolean } | undefined;

  async function execute(
    tree: Tree,
    { command, after = [], changed, limitMs = Infinity }: SuiteRequest,
  ): Promise<SuiteRun> {
    // A second run would find the first one's rows, and could fail for that alone.
    if (open?.tree !== tree || open.holdsData) {
      const copy = await sandbox.openCopy(tree === "base" ? "base" : "branch", tree === "old" ? edits : undefined);
      open = { tree, copy, ran: new Set() };
    }
    const { copy, ran } = open;
    // The base may take a third of what is left, since the same tests have yet to run on the work.
    const timeLeft = (): number => Math.max((deadline - Date.now()) / (tree === "base" ? 3 : 1), 1);
    for (const earlier of after.filter((each) => !ran.has(each)))
      await copy.run({ command: earlier, timeoutMs: timeLeft() });
    for (const each of [...after, command]) ran.add(each);
    const recorder = comparingRecorder(changed);
    const { exitCode, output, durationMs, timedOut, results, changedData, lackedService, exceeded } = await copy.run({
      command,
      timeoutMs: Math.min(timeLeft(), limitMs),
      recorder,
    });
    open.holdsData = changedData;
    return {
      exitCode,
      output,
      durationMs,
      timedOut,
      lackedService,
      exceeded,
      tests: readResults(results, copy.directory),
    };
  }

  return {
    async onBase(request, mustBeFresh) {
      const { command, after = [], changed } = request;
      const recorder = comparingRecorder(changed);
      const means = [await sandbox.fingerprintBase(), config, conditions.setupHasNetwork, recorder.files];
      const key = digest([after, recorder.wrap(command), means]);
      const cached = await readBaseRun(work.repository, key);
      const isTrusted = cached && (Date.now() - cached.at < FRESH_MS || !(mustBeFresh || isRedRun(cached)));
      // A run that timed out is tried again once there is much more time for it.
      if (isTrusted && !(cached.timedOut && deadline - Date.now() > cached.durationMs * 4)) return cached;
      const run = { ...(await execute("base", request)), at: Date.now() };
      // What the machine lacks may be installed in a place that the fingerprint does not see.
      const isLacking =
        run.lackedService ||
        run.exceeded ||
        (!run.tests?.some(({ status }) => status === "passed") && environmentGap(run));
      if (!isLacking) await saveBaseRun(work.repository, key, run).catch(() => {});
      return run;
    },
    async onWork(given, request, isInDoubt) {
      const tree = edits.size > 0 ? given : "own";
      const key = digest([tree, request.command, request.after ?? [], request.changed]);
      const runs = onWork.get(key) ?? [await execute(tree, request)];
      onWork.set(key, runs);
      const [first] = runs;
      if (first && runs.length === 1 && !first.timedOut && !first.exceeded && isInDoubt(first))
        runs.push(await execute(tree, request));
      return runs;
    },
  };
}
