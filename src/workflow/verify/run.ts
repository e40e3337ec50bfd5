import { NO_BROWSER } from "../../browser/find";
import { checkCommands } from "../../checks/commands";
import { checkRegressions, type Regressions } from "../../checks/regressions";
import type { KeptProbe } from "../../contract/proof";
import type { Finding } from "../../domain/check";
import type { Config } from "../../domain/config";
import { errorMessage } from "../../domain/errors";
import type { Part } from "../../domain/evaluation";
import type { Emit } from "../../domain/events";
import { ledgerEntries } from "../../domain/ledger";
import { type Message, say } from "../../domain/message";
import type { CommandEvidence, Evidence, FileEvidence, Report, ReportedCheck } from "../../domain/report";
import type { NamedRubric } from "../../domain/rubric";
import { hasWork } from "../../domain/scope";
import type { PinnedComparison } from "../../domain/test-results";
import type { Limits, Spent } from "../../domain/usage";
import { relativePath } from "../../gate/citations";
import { commandEvidence, commandSteps, isRed, latestRun } from "../../gate/commands";
import type { Records } from "../../gate/decisions";
import { gateObservations } from "../../gate/faults";
import { type GateInput, gate } from "../../gate/gate";
import { decideOutcome, listRows } from "../../gate/outcome";
import { type Places, withProbes, withVisits } from "../../gate/probes";
import { measureReach } from "../../gate/reach";
import { holdForPerson } from "../../gate/regressions";
import { mergeChecks } from "../../gate/result";
import { gateRubric } from "../../gate/rubric";
import { suggestBases } from "../../git";
import { addRecipes } from "../../store/recipes";
import { newRecordId } from "../../store/records";
import { citedCopyName, saveRun } from "../../store/runs";
import type { Agent } from "../../verifier/agent";
import type { Meter } from "../../verifier/meter";
import type { TranscriptEntry } from "../../verifier/transcript";
import type { Statements } from "../../verifier/verdicts";
import type { SubjectOptions } from "../agreement/agreement";
import { describeToday } from "../review/status";
import { type Assessment, atFirstChangedLines, withIds } from "./assess";
import type { Conditions, Permissions } from "./conditions";

export interface VerifyOptions extends SubjectOptions, Permissions {
  /** With none, pinned commands and git decide what they can. */
  agent?: Agent;
  limits?: Partial<Limits>;
  /** On drafting the criteria. It counts against the limits, and is part of the report's usage. */
  spent?: Spent;
  /** The criteria of a partial run, by id. */
  only?: number[];
  /** Asks the model even if it has answered this question before, or if dependencies seem to be missing. */
  force?: boolean;
  /** Reuses no stored answer. */
  fresh?: boolean;
  /** Held in memory, as a loop's are, so that nothing that is written to the disk meanwhile counts. The run is added to them. */
  records?: Records;
  without?: Part[];
  /** A measurement: it learns nothing from earlier runs or people's decisions, and is not stored. */
  unrecorded?: boolean;
  emit?: Emit;
}

/** One verification while it is under way. */
export interface Run {
  startedAt: Date;
  assessment: Assessment;
  options: VerifyOptions;
  config: Config;
  conditions: Conditions;
  rubric: NamedRubric | undefined;
  question: string;
  /** What was stored for the task when the run began. */
  records: Records;
  meter: Meter;
  /** Grows as the run goes on, so the gate can rule at any moment. */
  facts: GateInput;
  /** The commands that run the base's tests. With none, `regressions` says why. */
  testCommands: string[];
  /** The proof that earlier tasks kept, if it may run. */
  keptProbes: KeptProbe[];
  regressions: Regressions;
  /** Set once the sandbox is open. */
  places?: Places;
  /** For the task's commands that were red or ran no test, how they compare with the base. */
  pinned: Map<string, PinnedComparison>;
  /** The verifier was told what the old tests showed, and finished. */
  wasAnswered?: boolean;
  statements: Statements;
  transcript: TranscriptEntry[];
  attachments: Map<string, Buffer>;
  notices: Message[];
}

const LARGEST_COPY = 2 * 1024 * 1024;

export async function buildReport(run: Run): Promise<Report> {
  const { assessment, facts, conditions, options } = run;
  const { project, task } = assessment;
  const unseen = run.rubric?.needs_browser && !conditions.browser ? say("Not scored. {0}", NO_BROWSER) : undefined;
  const unscored =
    facts.stopped ?? facts.blocked ?? (options.agent ? unseen : "No model was used, so nothing scored it.");
  const checks = await currentChecks(run);
  const rubric = run.rubric && gateRubric(run.rubric, run.statements.scores, facts, unscored);
  const rulings = {
    criteria: withVisits(holdForPerson(gate(facts), checks), facts.ledger, run.places),
    checks,
    rubric: rubric ? { ...rubric, axes: withVisits(rubric.axes, facts.ledger, run.places) } : null,
    observations: gateObservations(run.statements.observations, facts),
    stopped: facts.stopped,
    partial: facts.only,
  };
  const { kind = "none", model = "", payer = "", phrase } = options.agent ?? {};
  return {
    formatVersion: 1,
    id: newRecordId(run.startedAt),
    startedAt: run.startedAt.toISOString(),
    outcome: decideOutcome(rulings),
    ...describeToday(assessment, options.committed),
    verifier: { kind, model, payer, phrase },
    isolation: conditions.isolation,
    sideEffects: conditions.sideEffects,
    usage: run.meter.usage(),
    ...rulings,
    reach: measureReach(facts),
    unseenFiles: run.transcript.length > 0 ? unseenFiles(run) : [],
    uncitedFailures: uncitedFailures(run, evidenceIn(rulings)),
    notices: run.notices.map(({ message }) => message),
    noticePhrases: run.notices.map(({ phrase }) => phrase ?? null),
    baseSuggestions: !hasWork(assessment)
      ? await suggestBases(project.repository, { id: task.id, files: task.ownFiles })
      : [],
    question: run.question,
    ledger: run.places ? withProbes(facts.ledger, evidenceIn(rulings), run.places) : facts.ledger,
  };
}

/** The checks as they stand at this point of the run. */
export async function currentChecks(run: Run): Promise<ReportedCheck[]> {
  const { assessment, facts, statements } = run;
  const { work, task, fingerprint, changes } = assessment;
  const reasons = new Map(statements.unexplained.map(({ path, why }) => [relativePath(path, facts.root), why]));
  const unexplained = changes.flatMap(({ path, scope, status }): Finding[] => {
    if (scope !== "unknown" || !reasons.has(path)) return [];
    const side = status === "deleted" ? { side: "base" as const } : {};
    const why = say("The task does not explain this change: {0}", reasons.get(path) ?? "");
    return [{ severity: "warn", rule: "unexplained", file: path, line: 1, ...side, ...why }];
  });
  const located = await atFirstChangedLines({ id: "scope", status: "warn", summary: "", findings: unexplained }, work);
  const commands = checkCommands(facts.contract.verificationCommands, facts.ledger, run.pinned, {
    file: task.file,
    line: task.line,
  });
  const regressions = checkRegressions(run.regressions, run.wasAnswered ? statements.changedTests : undefined);
  return mergeChecks(
    assessment.checks,
    [located, commands, regressions].map((check) => withIds(check, work, fingerprint)),
  );
}

/** A run that was paid for is shown even if it cannot be stored. */
export async function storeRun(
  { assessment: { project, work }, attachments, transcript }: Run,
  report: Report,
): Promise<Report> {
  try {
    const { ran = [], unrun = [] } = report.reach ?? {};
    const cited: FileEvidence[] = [...evidenceIn(report).flatMap(({ files }) => files), ...ran, ...unrun];
    for (const side of [undefined, "base"] as const) {
      const paths = cited.filter((file) => file.side === side).map(({ path }) => path);
      for (const [path, bytes] of await (side ? work.baseFiles : work.files).read(paths)) {
        if (bytes.length <= LARGEST_COPY) attachments.set(citedCopyName({ path, side }), bytes);
      }
    }
    if (transcript.length > 0) attachments.set("transcript.json", Buffer.from(JSON.stringify(transcript, null, 1)));
    await saveRun(project.repository, report, attachments);
  } catch (error) {
    return {
      ...report,
      notices: [...report.notices, `This run could not be stored. ${errorMessage(error)}`],
    };
  }
  // Recipes are only hints.
  await addRecipes(project.repository, recipesIn(report)).catch(() => undefined);
  return report;
}

function evidenceIn(report: Pick<Report, "criteria" | "rubric" | "observations">): Evidence[] {
  return [...listRows(report), ...(report.observations ?? [])].map(({ evidence }) => evidence);
}

/** Short commands that need nothing from the run that made them. */
function recipesIn({ criteria, ledger }: Report): string[] {
  const cited = criteria.filter(({ verdict }) => verdict === "pass").flatMap(({ evidence }) => evidence.commands);
  const servers = ledgerEntries(ledger, "command").filter(
    ({ background, exitCode }) => background && exitCode === null,
  );
  return [...cited, ...servers]
    .map(({ command }) => command)
    .filter((command) => command.length <= 160 && !/\n|SCRATCH|\/tmp\b/.test(command));
}

function unseenFiles({ facts: { changes, ledger, withheld } }: Run): string[] {
  const seen = new Set(ledgerEntries(ledger, "lines").map(({ path }) => path));
  const texts = changes.filter(({ kind, additions, deletions }) => kind === "text" && additions + deletions > 0);
  return texts.map(({ path }) => path).filter((path) => !seen.has(path) && !withheld.includes(path));
}

function uncitedFailures({ facts: { ledger } }: Run, evidence: Evidence[]): CommandEvidence[] {
  const cited = new Set(evidence.flatMap(({ commands }) => commands.map(({ step }) => step)));
  return commandSteps(ledger)
    .filter(({ step, entry }) => entry.on === "branch" && entry.by !== "strength" && isRed(entry) && !cited.has(step))
    .filter(({ entry }) => !wasExpectedLater(entry.command, entry.exitCode))
    .map((step) => commandEvidence(ledger, step));

  /** The verifier ran it again and predicted that very exit code, so it was no failure. */
  function wasExpectedLater(command: string, exitCode: number | null): boolean {
    const latest = latestRun(ledger, command, "branch")?.entry;
    return latest !== undefined && !isRed(latest) && latest.exitCode === exitCode;
  }
}
