import { parseConfig } from "../../contract/steering";
import { UserError } from "../../domain/errors";
import { activity, type Emit } from "../../domain/events";
import type { Ledger } from "../../domain/ledger";
import type { Report, Row } from "../../domain/report";
import type { Task } from "../../domain/task";
import { oneLine, plainText } from "../../domain/text";
import { commandSteps, objectionTo, type Step } from "../../gate/commands";
import { readTestRun } from "../../gate/test-runs";
import { runAndRecord } from "../../verifier/tools/run-command";
import { findAgreement } from "../agreement/agreement";
import type { Project } from "../project/project";
import { openSandboxFor, type Permissions, PINNED_TIMEOUT_MS, settleConditions } from "../verify/conditions";

export interface ReplayOptions extends Permissions {
  /** Positions in the report's ledger. By default, every command that a row cites. */
  steps?: number[];
  signal?: AbortSignal;
  emit?: Emit;
}

export interface Replayed {
  command: string;
  /** The criteria that cite it. */
  criteria: number[];
  before: { exitCode: number | null; output: string };
  after: { exitCode: number | null; output: string };
  /** "broke" was green and is not. "recovered" was red and is green, which still takes a verification to become a pass. */
  change: "broke" | "recovered" | "output" | "none";
}

/** Repeats recorded commands on today's tree, with no model. It stores nothing, so it can never grant a pass. */
export async function replay(
  project: Project,
  task: Task,
  report: Report,
  options: ReplayOptions = {},
): Promise<Replayed[]> {
  const { signal = new AbortController().signal, emit = (): void => undefined } = options;
  const citing = (step: number): Row[] =>
    report.criteria.filter((row) => row.evidence.commands.some((run) => run.step === step));
  const recorded = commandSteps(report.ledger).filter(
    ({ entry }) => entry.on === "branch" && (entry.by === "verifier" || entry.by === "pinned"),
  );
  const wanted = recorded.filter(({ step }) =>
    options.steps ? options.steps.includes(step) : citing(step).length > 0,
  );
  if (wanted.length === 0)
    throw new UserError("no-run", "This run cites no command, so there is nothing to replay; verify the task again.");

  const agreement = await findAgreement(project, task);
  const config = parseConfig(agreement.contract.steering);
  const isProbe = ({ entry }: Step): boolean => entry.by === "verifier";
  const conditions = await settleConditions(agreement, config, options, wanted.some(isProbe));
  const firstStep = ({ step }: Step): number => citing(step)[0]?.from?.firstStep ?? 0;
  const results: Replayed[] = [];
  // A result may draw on several runs. Each began with an empty sandbox, so each is repeated in one.
  for (const first of new Set(wanted.map(firstStep))) {
    const own = wanted.filter((run) => firstStep(run) === first);
    const prepares = (run: Step): boolean =>
      own.some(isProbe) && first <= run.step && own.some(({ step }) => run.step < step) && mayPrepare(run);
    const ledger: Ledger = [];
    const sandbox = await openSandboxFor(agreement, config, conditions, { ledger, signal, emit });
    try {
      for (const run of recorded.filter((each) => own.includes(each) || prepares(each))) {
        const { command, background, by, expectExit, durationMs } = run.entry;
        emit(activity("Running {0}", oneLine(command, 80)));
        const timeoutMs = Math.min(Math.max(durationMs * 5, 60_000), PINNED_TIMEOUT_MS);
        const request = { command, on: "branch" as const, timeoutMs, background, exempt: by === "pinned" };
        const again = await runAndRecord(sandbox, ledger, request, by, expectExit);
        const [before, after] = [run, again].map(({ entry: { exitCode, output } }) => ({ exitCode, output }));
        const criteria = citing(run.step).map(({ id }) => id);
        if (own.includes(run) && before && after)
          results.push({ command, criteria, before, after, change: changeBetween(run, again) });
      }
    } finally {
      await sandbox.close();
    }
  }
  return results;
}

/** An earlier command may have written a probe, built the project or started a server. */
function mayPrepare({ entry }: Step): boolean {
  if (entry.timedOut || (entry.touched.length > 0 && !entry.command.includes("SCRATCH") && entry.by === "verifier"))
    return false;
  return entry.command.includes("SCRATCH") || readTestRun(entry) === undefined;
}

function changeBetween({ entry: before }: Step, { entry: after }: Step): Replayed["change"] {
  const [wasGreen, isGreen] = [!objectionTo(before), !objectionTo(after)];
  if (wasGreen !== isGreen) return wasGreen ? "broke" : "recovered";
  return before.exitCode === after.exitCode && withoutTimings(before.output) === withoutTimings(after.output)
    ? "none"
    : "output";
}

export function withoutTimings(output: string): string {
  return plainText(output).replace(/\b\d+(\.\d+)? ?(ms|s|seconds?)\b|(?<=duration_ms:? )[\d.]+/g, "…");
}
