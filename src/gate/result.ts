import { normalizeWording } from "../contract/contract";
import type { AxisRow, Observation, Report, ReportedCheck, ReportedFinding, Row } from "../domain/report";
import { isRed, pinnedRun } from "./commands";
import { type Records, withDecisions } from "./decisions";
import { isSameFault } from "./faults";
import { environmentGap } from "./missing";
import { citedFailures, findNamedRun, lacksEvidence, listRows } from "./outcome";
import { holdForReach, joinReach } from "./reach";
import { chooseRegressionsCheck, holdForPerson } from "./regressions";

/** The work and the contract as they are now, with the checks that need no run. */
export interface Today extends Pick<Report, "task" | "subject" | "contract" | "changes" | "checks"> {
  /** Another branch whose commits this one has taken in. */
  merged?: string;
}

type Runs = [Report, ...Report[]];

/** A row, with the run whose ledger and folder hold its evidence. */
interface Sourced {
  run: Report;
  row: Row | AxisRow;
}

/**
 * Where a task stands: a run is history, and this is the one result that every view shows. Pure. It comes from the runs
 * of today's work and contract or else, marked as stale, from those of the work that this branch had verified last.
 */
export function deriveResult(records: Records, today: Today): Report | undefined {
  const { runs } = records;
  const onBranch = runs.filter(({ subject }) => [today.subject.branch, today.merged].includes(subject.branch));
  const last = runs.find((run) => isSameWork(run, today)) ?? findLatest(onBranch);
  return last && showRuns([last, ...runs.filter((run) => run !== last && isSameWork(run, last))], records, today);
}

/** One run as the history has it. One that reused an answer holds none of its own, and stands for the result of its time. */
export function showRun(run: Report, records: Records, today?: Today): Report {
  const earlier = run.reused ? records.runs.filter((each) => each.id < run.id && isSameWork(each, run)) : [];
  return showRuns([run, ...earlier], records, today);
}

/** What some runs of one work and contract add up to, with people's decisions. Without `today` it is never stale. */
export function showRuns(some: Runs, records: Records, today?: Today): Report {
  const runs = some.toSorted((a, b) => (a.id < b.id ? 1 : -1)) as Runs;
  const combined = combine(runs);
  if (!today) return withDecisions(combined, records);
  const stale = findChanges(runs[0], records.runs.concat(runs), today);
  if (stale.length > 0) return withDecisions({ ...combined, stale }, records);
  const checks = mergeChecks(today.checks, combined.checks);
  return withDecisions({ ...combined, contract: today.contract, checks }, records);
}

export function isSameWork(a: Pick<Report, "subject" | "contract">, b: Pick<Report, "subject" | "contract">): boolean {
  return a.subject.fingerprint === b.subject.fingerprint && a.contract.hash === b.contract.hash;
}

/** The newest run, passing over those that were stopped before they decided anything. */
export function findLatest(runs: Report[]): Report | undefined {
  return runs.find((run) => !run.stopped || listRows(run).some((row) => weigh({ run, row }) === DECIDED)) ?? runs[0];
}

/** Today's checks of the diff, with what only a run can add: its commands, the old tests, and the files that its verifier named. */
export function mergeChecks(ofDiff: ReportedCheck[], ofRun: ReportedCheck[]): ReportedCheck[] {
  const unexplained = ofRun.flatMap(({ findings }) => findings).filter(({ rule }) => rule === "unexplained");
  return [
    ...ofDiff.map((check) =>
      check.id === "scope" ? { ...check, findings: [...check.findings, ...unexplained] } : check,
    ),
    ...ofRun.filter(comesFromRun),
  ];
}

function comesFromRun({ id }: ReportedCheck): boolean {
  return id === "commands" || id === "regressions";
}

/** Criteria can be reordered with no change of contract, so a row is known by its words and by which of its twins it is. */
export function byName<Kind extends Row | AxisRow>(rows: Kind[]): Map<string, Kind> {
  const named = new Map<string, Kind>();
  for (const row of rows) {
    let name = "axis" in row ? row.axis : `:${normalizeWording(row.text)}`;
    while (named.has(name)) name += "\n";
    named.set(name, row);
  }
  return named;
}

const DECIDED = 5;

/** Of the rows that runs gave one criterion, the heaviest stands, and of equals the newest. */
function weigh({ run, row }: Sourced): number {
  if (lacksEvidence(row)) return 3;
  if (row.verdict === "fail") return DECIDED;
  if ("axis" in row) return row.verdict === "pass" ? DECIDED : run.stopped ? 0 : 1;
  if (row.decidedBy === "unrun") return 4;
  if (row.decidedBy === "verifier") return row.verdict === "pass" || row.preExisting ? DECIDED : 4;
  // A pass with no model knows less than whatever a model said.
  if (row.verdict === "pass") return 2;
  return row.preExisting ? DECIDED : row.decidedBy === "stopped" || row.decidedBy === "not-run" ? 0 : 1;
}

/** A report like any other: the ledgers of the runs that it draws on are joined, and each row points into the whole. */
function combine(runs: Runs): Report {
  const [newest] = runs;
  if (runs.length === 1) return newest;
  const chosen = chooseRows(runs);
  const sources = runs.filter((run) => [...chosen.values()].some((each) => each.run === run));
  const [lead = newest] = sources;
  const commands = chooseCommandsCheck(runs);
  const observed = chooseObservations(runs);
  const joined = [...new Set([lead, ...sources, ...commands.runs, ...observed.map(({ run }) => run)])];
  const carry = <Kind extends Row | AxisRow | Observation>(run: Report, row: Kind): Kind => {
    const firstStep = joined.slice(0, joined.indexOf(run)).reduce((sum, { ledger }) => sum + ledger.length, 0);
    return run === lead ? row : carriedFrom(run, row, firstStep);
  };
  const inForce = <Kind extends Row | AxisRow>(rows: Kind[]): Kind[] =>
    [...byName(rows)].map(([name, own]) => {
      const { run, row } = chosen.get(name) ?? { run: lead, row: own };
      return carry(run, row as Kind);
    });

  const whole = runs.filter((run) => !run.partial && (!run.stopped || sources.includes(run)));
  const fullest = whole.find(({ verifier, reused }) => verifier.kind !== "none" && !reused) ?? lead;
  const rubric = runs.find((run) => run.rubric)?.rubric ?? null;
  const cutShort = [...chosen.values()].find((each) => each.run.stopped && weigh(each) === 0)?.run;
  const stopped = cutShort?.stopped ?? (runs.every((run) => run.stopped) ? newest.stopped : undefined);
  const rows = inForce(lead.criteria).map((row, index) => ({ ...row, id: index + 1 }));
  const ofDiff = fullest.checks.filter((check) => !comesFromRun(check));
  const checks = [...ofDiff, ...commands.checks, ...chooseRegressionsCheck(runs)];
  const asked = rows.filter(({ decidedBy }) => decidedBy !== "not-run").map(({ id }) => id);
  const isPartial = asked.length < rows.length || (whole.length === 0 && runs.some((run) => run.partial));
  const reach = joinReach(runs.map((run) => run.reach));
  // A run of version 1 recorded no reach, and is not held to that of later ones.
  const hasReach = [...chosen.values()].some(({ run, row }) => "standing" in row && run.reach);
  return {
    ...lead,
    criteria: holdForPerson(hasReach ? holdForReach(rows, reach) : rows, checks),
    reach,
    rubric: rubric && { ...rubric, axes: inForce(rubric.axes) },
    checks,
    observations: observed.map(({ run, observation }) => carry(run, observation)),
    unseenFiles: fullest.unseenFiles,
    // Partial runs score no rubric and look for no stray file, so however many there are they are not a whole one.
    partial: isPartial ? asked : undefined,
    stopped,
    interrupted: stopped ? undefined : newest.stopped,
    ledger: joined.flatMap(({ ledger }) => ledger),
  };
}

function chooseRows(runs: Runs): Map<string, Sourced> {
  const chosen = new Map<string, Sourced>();
  for (const [index, run] of runs.entries()) {
    for (const [name, row] of byName(listRows(run))) {
      const [said, best] = [{ run, row }, chosen.get(name)];
      if (!best || (weigh(said) > weigh(best) && !hasRecovered(said, runs.slice(0, index)))) chosen.set(name, said);
    }
  }
  return chosen;
}

/** The work is the same, so a fault that one run proved is there though a later run says nothing of it. */
function chooseObservations(runs: Runs): { run: Report; observation: Observation }[] {
  const all = runs.flatMap((run) => (run.observations ?? []).map((observation) => ({ run, observation })));
  return all.filter(
    ({ run, observation }, index) =>
      !all.slice(0, index).some((newer) => newer.run !== run && isSameFault(newer.observation, observation)),
  );
}

/** A check's failure ends when a later run finds that check green. A model's verdict ends only with another model's. */
function hasRecovered({ run, row }: Sourced, later: Report[]): boolean {
  if (!("decidedBy" in row) || row.decidedBy !== "check" || row.verdict !== "fail") return false;
  return citedFailures(row, run.ledger).some(({ entry }) =>
    later.some((each) => readColour(each, entry.command) === "green"),
  );
}

/** Each pinned command's failure stands until a later run has run that command to its end. */
function chooseCommandsCheck(runs: Runs): { checks: ReportedCheck[]; runs: Report[] } {
  const checkIn = (run: Report): ReportedCheck | undefined => run.checks.find(({ id }) => id === "commands");
  const findingsIn = (run: Report): ReportedFinding[] => checkIn(run)?.findings ?? [];
  const failures = runs.flatMap((run, index) =>
    findingsIn(run).flatMap((finding) => {
      const command = finding.severity === "fail" && (findNamedRun(finding, run.ledger)?.entry.command ?? "");
      const stands = command !== false && !runs.slice(0, index).some((later) => readColour(later, command));
      return stands ? [{ run, finding }] : [];
    }),
  );
  const green = runs.filter((run) => checkIn(run)?.status !== "fail");
  const complete = green.find((run) => findingsIn(run).every(({ rule }) => rule !== "not-run"));
  const run = failures[0]?.run ?? complete ?? green[0] ?? runs[0];
  const check = checkIn(run);
  const warnings = findingsIn(run).filter(({ severity }) => severity !== "fail");
  return {
    checks: check ? [{ ...check, findings: [...failures.map(({ finding }) => finding), ...warnings] }] : [],
    runs: failures.map((each) => each.run),
  };
}

/** Undefined if the run did not get to the end of that pinned command, or the machine lacked something for it. */
export function readColour({ ledger }: Report, command: string): "red" | "green" | undefined {
  const entry = pinnedRun(ledger, command)?.entry;
  if (!entry || environmentGap(entry)) return undefined;
  return isRed(entry) ? "red" : entry.exitCode === null ? undefined : "green";
}

function carriedFrom<Kind extends Row | AxisRow | Observation>(run: Report, row: Kind, firstStep: number): Kind {
  const { commands, screenshots } = row.evidence;
  return {
    ...row,
    from: { run: run.id, criterion: "id" in row ? row.id : undefined, model: run.verifier.model, firstStep },
    evidence: {
      ...row.evidence,
      commands: commands.map((command) => ({ ...command, step: firstStep + command.step })),
      screenshots: screenshots.map((image) => ({ ...image, file: `../${run.id}/${image.file}` })),
    },
  };
}

/** An edit that is still pending leaves the agreed contract as it was, yet no run has seen it. */
function findChanges(last: Report, runs: Report[], { subject, contract }: Today): NonNullable<Report["stale"]> {
  const { subject: was, contract: verified } = last;
  const isSameBase = was.base === subject.base;
  const seen = [verified.hash, ...runs.filter((run) => isSameWork(run, last)).map((run) => run.contract.proposedHash)];
  const differs = {
    tree: isSameBase ? was.fingerprint !== subject.fingerprint : was.tree !== subject.tree,
    base: !isSameBase,
    contract:
      verified.hash !== contract.hash || (contract.pendingEdits.length > 0 && !seen.includes(contract.proposedHash)),
  };
  return (["tree", "base", "contract"] as const).filter((what) => differs[what]);
}
