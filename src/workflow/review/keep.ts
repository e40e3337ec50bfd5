import { lstat, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { findTestCommands } from "../../checks/regressions/suites";
import {
  isUnedited,
  type KeptProbe,
  PROBE_TIMEOUT_MS,
  readProbes,
  toKeptProbe,
  toProofFolder,
} from "../../contract/proof";
import { parseConfig } from "../../contract/steering";
import { UserError } from "../../domain/errors";
import { activity, type Emit } from "../../domain/events";
import type { CommandEntry } from "../../domain/ledger";
import { type Message, say } from "../../domain/message";
import { foldersAbove } from "../../domain/paths";
import type { Probe } from "../../domain/probe";
import type { Report, Row } from "../../domain/report";
import type { Task } from "../../domain/task";
import { oneLine, splitLines } from "../../domain/text";
import { commandSteps, failedOnBase } from "../../gate/commands";
import { findProbe, replacePath } from "../../gate/probes";
import { readTestRun } from "../../gate/test-runs";
import { cacheFolder } from "../../git";
import { ask } from "../../git/repository";
import { type Expectation, writeScript } from "../../reports/probe-script";
import { ifMissing } from "../../store/records";
import { writeTogether } from "../../store/write";
import type { Project } from "../project/project";
import type { Assessment } from "../verify/assess";
import { openSandboxFor, type Permissions, settleConditions } from "../verify/conditions";
import { createScriptRunner, type ScriptRunner } from "../verify/kept-proof";
import { withoutTimings } from "./replay";
import { requireStatus } from "./status";

export interface KeepOptions extends Permissions {
  signal?: AbortSignal;
  emit?: Emit;
}

/** What became of one criterion's proof. */
export interface Kept {
  id: number;
  text: string;
  /** The scripts that guard it from now on. */
  files: string[];
  /** Why a probe of it was not kept, or why it has none. */
  reasons: Message[];
}

/** What the trials of one task's probes share. */
interface Keeping {
  report: Report;
  runScript: ScriptRunner;
  /** The commands that run all of the project's tests. */
  suites: string[];
  /** Folders that only this machine has. */
  ownPaths: string[];
}

/** With no quote, an output of up to this many lines is what the verifier judged by. */
const MOST_UNQUOTED_LINES = 5;
const LONGEST_LINE = 300;
const READS_HISTORY = /\bgit\b[^\n;&|]*\b(base|HEAD|diff|log)\b/;

/** Writes the probes of a passed, current result into the repository: those that pass twice, alone on a clean snapshot. */
export async function keepProof(project: Project, task: Task, options: KeepOptions = {}): Promise<Kept[]> {
  const { signal = new AbortController().signal, emit = (): void => undefined } = options;
  const { assessment, report } = await requireStatus(project, task);
  if (report.stale)
    throw new UserError("no-run", say("{0} has changed since it was verified; verify it again first.", task.key));
  if (report.outcome !== "PASS")
    throw new UserError("no-run", say("{0} has not passed, so it has no proof to keep.", task.key));
  await checkFolder(assessment);

  const { work, contract } = assessment;
  const config = parseConfig(contract.steering);
  const conditions = await settleConditions(assessment, config, options, true);
  const suites = config.test ? [config.test] : await findTestCommands(work);
  const sandbox = await openSandboxFor(assessment, config, conditions, { ledger: [], signal, emit });
  const keeping = {
    report,
    runScript: createScriptRunner(sandbox),
    suites: config.test === false ? [] : suites,
    ownPaths: [project.repository.root, cacheFolder(project.repository), homedir()].filter(({ length }) => length > 1),
  };
  const kept: Kept[] = [];
  const probes = new Map<string, KeptProbe>();
  try {
    // The Definition of Done is asked of every later task anyway.
    for (const row of report.criteria.filter(({ id, standing }) => !standing && !contract.criteria[id - 1]?.shared)) {
      emit(activity("Trying the proof of criterion {0} alone", `${row.id}`));
      const tried = await tryRow(row, keeping);
      for (const probe of tried.probes) probes.set(probe.path, probe);
      const files = [...new Set(tried.probes.map(({ path }) => path))];
      kept.push({ id: row.id, text: row.text, files, reasons: tried.reasons });
    }
  } finally {
    await sandbox.close();
  }
  if (probes.size > 0) await writeProbes(assessment, probes);
  return kept;
}

async function checkFolder({ project: { repository }, task }: Assessment): Promise<void> {
  const example = `${toProofFolder(task.key)}probe.sh`;
  for (const folder of foldersAbove(example).slice(0, -1).reverse()) {
    const found = await lstat(join(repository.root, folder)).catch(ifMissing(undefined));
    if (found && !found.isDirectory())
      throw new UserError("bad-file", say("{0} is a link or a file; make it a folder to keep proof in it.", folder));
  }
  if (await ask(repository, ["check-ignore", "--", example])) {
    const folder = toProofFolder(task.key);
    throw new UserError("bad-file", say("Git ignores {0}, so no other branch would get it; stop ignoring it.", folder));
  }
}

async function tryRow(row: Row, keeping: Keeping): Promise<{ probes: KeptProbe[]; reasons: Message[] }> {
  const { ledger } = keeping.report;
  const cited = commandSteps(ledger).filter(({ step }) => row.evidence.commands.some((run) => run.step === step));
  if (row.verdict !== "pass" || cited.length === 0) return { probes: [], reasons: [explainLackOfProbe(row)] };
  const probes: KeptProbe[] = [];
  const reasons: Message[] = [];
  for (const run of cited) {
    const probe = findProbe(ledger, run, row.from?.firstStep);
    const tried = findObjection(probe, run.entry, keeping) ?? (await tryProbe(probe, run.entry, row, keeping));
    if ("path" in tried) probes.push(tried);
    else reasons.push(say("`{0}` is not kept. {1}", oneLine(probe.command, 80), tried));
  }
  return { probes, reasons };
}

function explainLackOfProbe({ verdict, evidence }: Row): Message {
  if (verdict !== "pass") return say("A person signed it off, so it has no probe.");
  return evidence.screenshots.length + evidence.quotes.length > 0
    ? say("It was seen in a browser or an image, which takes a verifier to judge.")
    : say("It passed by reading, with no command.");
}

function findObjection(probe: Probe, entry: CommandEntry, { suites, ownPaths }: Keeping): Message | undefined {
  const script = writeScript(probe);
  if (entry.needsProject === false) return say("It would do the same without the project.");
  if (suites.includes(probe.command.trim()) && probe.addedTests.length === 0)
    return say("It runs the project's own tests, which are run on every branch anyway.");
  if (READS_HISTORY.test(script)) return say("It reads this branch's history, which a later branch does not share.");
  if (ownPaths.some((path) => replacePath(script, path, "") !== script))
    return say("It names a folder of this machine.");
  return undefined;
}

/** The strictest form of the probe that passes twice, or why there is none. */
async function tryProbe(probe: Probe, entry: CommandEntry, row: Row, keeping: Keeping): Promise<KeptProbe | Message> {
  const label = { task: keeping.report.task.key, criterion: row.id, wording: row.text };
  let output = "";
  for (const expectation of listExpectations(entry, row, keeping)) {
    const kept = toKeptProbe(label, writeScript(probe, { expectation }));
    const first = await keeping.runScript("branch", kept.text, PROBE_TIMEOUT_MS / 2);
    const last = first.exitCode === 0 ? await keeping.runScript("branch", kept.text, PROBE_TIMEOUT_MS / 2) : first;
    if (last.exitCode === 0) return kept;
    if (last.timedOut) return say("It does not end within {0} s.", PROBE_TIMEOUT_MS / 2000);
    output = last.output;
  }
  return say("It does not pass when run alone on a clean snapshot. {0}", oneLine(output, 300));
}

/**
 * Many probes only print, and exit with 0 whatever they find, so the lines that the verifier judged by are checked too.
 * If they differ from run to run, the exit code alone will do where it has told this work from the base.
 */
function listExpectations(entry: CommandEntry, { evidence }: Row, { report, ownPaths }: Keeping): Expectation[] {
  const exitCode = entry.expectExit;
  if (entry.by !== "verifier" || readTestRun(entry)) return [{ exitCode, lines: [] }];
  const printed = [...new Set(splitLines(entry.output).filter((line) => line.trim()))];
  const quoted = printed.filter((line) => evidence.quotes.includes(oneLine(line, 500)));
  const judged = quoted.length > 0 || printed.length > MOST_UNQUOTED_LINES ? quoted : printed;
  const isSteady = (line: string): boolean =>
    withoutTimings(line) === line && ![...ownPaths, "/tmp/"].some((path) => line.includes(path));
  const lines = judged.filter((line) => line.length <= LONGEST_LINE && isSteady(line));
  const isTelling = lines.length > 0 && failedOnBase(entry.command, report);
  return [{ exitCode, lines }, ...(isTelling ? [{ exitCode, lines: [] }] : [])];
}

/** What an earlier `keep` wrote on this branch makes way, unless a person has edited it. The base's probes stay. */
async function writeProbes({ project, task, work }: Assessment, probes: Map<string, KeptProbe>): Promise<void> {
  const inFolder = (path: string): boolean => path.startsWith(toProofFolder(task.key));
  const atBase = new Set((await work.baseFiles.list()).filter(inFolder));
  const present = await readProbes(work.files, (await work.files.list()).filter(inFolder));
  const { root } = project.repository;
  const added = [...probes.values()].filter(({ path }) => !(path in present) && !atBase.has(path));
  await writeTogether(added.map(({ path, text }) => ({ path: join(root, path), content: text })));
  for (const [path, text] of Object.entries(present)) {
    if (!probes.has(path) && !atBase.has(path) && isUnedited({ path, text }))
      await rm(join(root, path), { force: true });
  }
}
