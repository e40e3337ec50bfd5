import { parseConfig } from "../../contract/steering";
import { UserError } from "../../domain/errors";
import type { Emit } from "../../domain/events";
import type { Ledger } from "../../domain/ledger";
import type { Report } from "../../domain/report";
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
  const citing = (step: number): number[] =>
    report.criteria.filter((row) => row.evidence.commands.some((run) => run.step === step)).map(({ id }) => id);
  const recorded = commandSteps(report.ledger).filter(
    ({ entry }) => entry.on === "branch" && (entry.by === "verifier" || entry.by === "pinned"),
  );
  const wanted = recorded.filter(({ step }) =>
    options.steps ? options.steps.includes(step) : citing(step).length > 0,
  );
  const last = wanted.at(-1);
  if (!last)
    throw new UserError("no-run", "This run cites no command, so there is nothing to replay; verify the task again.");
  const needsEarlier = wanted.some(({ entry }) => entry.by === "verifier");
  const toRun = recorded.filter(
    (run) => wanted.includes(run) || (needsEarlier && run.step < last.step && mayPrepare(run)),
  );

  const agreement = await findAgreement(project, task);
  const config = parseConfig(agreement.contract.steering);
  const conditions = await settleConditions(agreement, config, options, needsEarlier);
  const ledger: Ledger = [];
  const sandbox = await openSandboxFor(agreement, config, conditions, { ledger, signal, emit });
  try {
    const results: Replayed[] = [];
    for (const run of toRun) {
      const { command, background, by, expectExit, durationMs } = run.entry;
      emit({ type: "activity", text: `Running ${oneLine(command, 80)}` });
      const timeoutMs = Math.min(Math.max(durationMs * 5, 60_000), PINNED_TIMEOUT_MS);
      const request = { command, on: "branch" as const, timeoutMs, background, exempt: by === "pinned" };
      const again = await runAndRecord(sandbox, ledger, request, by, expectExit);
      if (!wanted.includes(run)) continue;
      const [before, after] = [run, again].map(({ entry: { exitCode, output } }) => ({ exitCode, output }));
      if (before && after)
        results.push({ command, criteria: citing(run.step), before, after, change: changeBetween(run, again) });
    }
    return results;
  } finally {
    await sandbox.close();
  }
}

/** An earlier command may have written a probe, built the project or started a server. */
function mayPrepare({ entry }: Step): boolean {
  if (entry.timedOut || (entry.touched.length > 0 && !entry.command.includes("SCRATCH") && entry.by === "verifier"))
    return false;
  return entry.command.includes("SCRATCH") || readTestRun(entry.command, entry.output) === undefined;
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
