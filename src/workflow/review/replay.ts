import { parseConfig } from "../../contract/steering";
import { UserError } from "../../domain/errors";
import { activity, type Emit } from "../../domain/events";
import type { CommandEntry } from "../../domain/ledger";
import type { Report, Row } from "../../domain/report";
import type { Task } from "../../domain/task";
import { oneLine, plainText } from "../../domain/text";
import { commandSteps, objectionTo, type Step } from "../../gate/commands";
import { findProbe } from "../../gate/probes";
import { writeScript } from "../../reports/probe-script";
import { findAgreement } from "../agreement/agreement";
import type { Project } from "../project/project";
import { openSandboxFor, type Permissions, PINNED_TIMEOUT_MS, settleConditions } from "../verify/conditions";
import { createScriptRunner } from "../verify/kept-proof";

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

const LEAST_TIMEOUT_MS = 60_000;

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
  const sandbox = await openSandboxFor(agreement, config, conditions, { ledger: [], signal, emit });
  const runScript = createScriptRunner(sandbox);
  const results: Replayed[] = [];
  try {
    for (const run of wanted) {
      const { entry } = run;
      emit(activity("Running {0}", oneLine(entry.command, 80)));
      const rows = citing(run.step);
      const probe = findProbe(report.ledger, run, rows[0]?.from?.firstStep);
      const preparingMs = probe.steps.filter((step) => "command" in step).length * LEAST_TIMEOUT_MS;
      const timeoutMs = Math.min(Math.max(entry.durationMs * 5, LEAST_TIMEOUT_MS) + preparingMs, PINNED_TIMEOUT_MS);
      // A server has no end to wait for, so it is started as it was, and only what it says first is compared.
      const again = entry.background
        ? await sandbox.run({ command: entry.command, on: "branch", timeoutMs, background: true })
        : await runScript("branch", writeScript(probe, { isQuiet: true }), timeoutMs);
      results.push({
        command: entry.command,
        criteria: rows.map(({ id }) => id),
        before: { exitCode: entry.exitCode, output: entry.output },
        after: { exitCode: again.exitCode, output: again.output },
        change: changeBetween(entry, { ...entry, ...again, touched: entry.touched }),
      });
    }
  } finally {
    await sandbox.close();
  }
  return results;
}

function changeBetween(before: CommandEntry, after: CommandEntry): Replayed["change"] {
  const [wasGreen, isGreen] = [!objectionTo(before), !objectionTo(after)];
  if (wasGreen !== isGreen) return wasGreen ? "broke" : "recovered";
  // Each run of a probe has a scratch folder of its own.
  const read = ({ output }: CommandEntry): string =>
    withoutTimings(output).replace(/\/[\w./-]*(tmp\.\w+|-scratch)/g, "");
  return before.exitCode === after.exitCode && read(before) === read(after) ? "none" : "output";
}

export function withoutTimings(output: string): string {
  return plainText(output).replace(/\b\d+(\.\d+)? ?(ms|s|seconds?)\b|(?<=duration_ms:? )[\d.]+/g, "…");
}
