import { explainFailure, type Lead, type Regressions, type Surroundings } from "../../checks/regressions";
import { findOldTests, type OldTests } from "../../checks/regressions/old-tests";
import { readResults, TEST_RECORDER } from "../../checks/regressions/recording";
import { type KeptProbe, PROBE_TIMEOUT_MS, readLabel } from "../../contract/proof";
import { activity } from "../../domain/events";
import type { Execution, Side } from "../../domain/execution";
import { digest } from "../../domain/hash";
import { type Message, say } from "../../domain/message";
import { countTests } from "../../domain/test-results";
import { oneLine } from "../../domain/text";
import type { Copy, Sandbox } from "../../sandbox";
import type { Run } from "./run";

/** The probes get this share of the minutes that are left, so that they never end the run itself. */
const SHARE_OF_MINUTES = 0.6;

/** Runs a probe's script on a snapshot that no other command has left anything in. */
export type ScriptRunner = (side: Side, script: string, timeoutMs: number) => Promise<Execution>;

/** `edits` are made to the branch's snapshot, as for `Sandbox.openCopy`. */
export function createScriptRunner(sandbox: Sandbox, edits?: OldTests["edits"]): ScriptRunner {
  let clean: { side: Side; copy: Copy } | undefined;
  return async (side, script, timeoutMs) => {
    const copy = clean?.side === side ? clean.copy : await sandbox.openCopy(side, edits);
    // As a file, its text is in no command line, where a probe that ends its server by name would find it.
    const name = `probes/${digest(script).slice(0, 16)}.sh`;
    const recorder = { ...TEST_RECORDER, files: { ...TEST_RECORDER.files, [name]: script } };
    const command = `bash "$TASKVERIFY_RECORDER/${name}"`;
    const { results, rebuilt, ...execution } = await copy.run({ command, timeoutMs, recorder });
    const { left = [], touched, regenerated = [], timedOut, besideServer, changedData } = execution;
    const isSpoiled = left.length + touched.length + regenerated.length > 0 || timedOut || besideServer || changedData;
    clean = isSpoiled ? undefined : { side, copy };
    const tests = readResults(results, copy.directory);
    return { ...execution, tests: tests && countTests(tests) };
  };
}

/** Runs the proof that earlier tasks kept. Like an old test, a probe is blamed if it is red twice and green on the base. */
export async function runKeptProbes(run: Run, sandbox: Sandbox, around: Surroundings): Promise<Regressions> {
  const { meter, keptProbes } = run;
  // A probe may run one of the project's tests, which the branch may have renamed or weakened.
  const { edits } = await findOldTests(run.assessment.work, run.testCommands);
  const runScript = createScriptRunner(sandbox, edits.size > 0 ? edits : undefined);
  const deadline = Date.now() + (meter.limits.minutes * 60_000 - meter.usage().durationMs) * SHARE_OF_MINUTES;
  /** Undefined once the time is up. */
  const attempt = async (side: Side, { text }: KeptProbe): Promise<Execution | undefined> => {
    const timeoutMs = Math.min(deadline - Date.now(), PROBE_TIMEOUT_MS);
    const execution = timeoutMs > 0 ? await runScript(side, text, timeoutMs) : undefined;
    return execution?.timedOut && timeoutMs < PROBE_TIMEOUT_MS ? undefined : execution;
  };

  const leads: Lead[] = [];
  const red: { probe: KeptProbe; failure: Execution }[] = [];
  let held = 0;
  for (const probe of keptProbes) {
    meter.emit(activity("Running the kept proof {0}", oneLine(probe.path, 80)));
    const first = await attempt("branch", probe);
    const second = first?.exitCode === 0 ? first : await attempt("branch", probe);
    if (!first || !second) break;
    if (first.exitCode === 0) held++;
    else if (second.exitCode === 0) leads.push(await toLead("flaky", probe, first, around));
    else if (second.exceeded) leads.push(await toLead("over-limit", probe, second, around));
    else red.push({ probe, failure: second });
  }
  for (const { probe, failure } of red) {
    const onBase = await attempt("base", probe);
    if (onBase) leads.push(await toLead(onBase.exitCode === 0 ? "broken" : "already-failing", probe, failure, around));
  }

  const unrun = keptProbes.length - held - leads.length;
  const summaries = [
    say("Ran the proof that earlier tasks kept. Probes that pass: {0} of {1}.", held, keptProbes.length),
  ];
  if (unrun > 0) summaries.push(say("Probes that there was no time for: {0}; raise the limit of minutes.", unrun));
  return { summaries, unchecked: unrun > 0 ? 1 : 0, leads };
}

async function toLead(kind: Lead["kind"], probe: KeptProbe, failure: Execution, around: Surroundings): Promise<Lead> {
  const label = readLabel(probe);
  const subject: Message = label
    ? say('The kept proof of {0}, criterion {1} "{2}",', label.task, label.criterion, oneLine(label.wording, 300))
    : { message: oneLine(probe.path) };
  const said = failure.timedOut
    ? say("It does not end within {0} s.", PROBE_TIMEOUT_MS / 1000)
    : (failure.exceeded ??
      (await explainFailure({ group: "", name: "", status: "failed", message: failure.output }, around)));
  const detail = say(
    "{0} Run it with `bash {1}`. If the change is meant, a person deletes that file and accepts the edit.",
    said,
    oneLine(probe.path),
  );
  const isChanged = around.work.changes.some(({ path, oldPath }) => (oldPath ?? path) === probe.path);
  return { kind, subject, detail, file: probe.path, line: label?.line ?? 1, ...(isChanged && { side: "base" }) };
}
