import { z } from "zod";
import { Base, Change } from "./change";
import { Check, Finding } from "./check";
import { Acceptance, ContractEdit, ContractSource } from "./contract";
import { Isolation, SideEffects } from "./execution";
import { LedgerEntry, ScreenshotEntry } from "./ledger";
import { Phrase } from "./phrase";
import { Visit } from "./probe";
import { Reach, Span } from "./reach";
import { RequestStanding } from "./request";
import { Axis } from "./rubric";
import { Verdict } from "./submission";
import { Stop, Usage } from "./usage";

export const Outcome = z.enum(["PASS", "NEEDS_WORK", "ERROR", "NEEDS_HUMAN"]);
export type Outcome = z.infer<typeof Outcome>;

export const EXIT_CODES: Record<Outcome, number> = { PASS: 0, NEEDS_WORK: 1, ERROR: 2, NEEDS_HUMAN: 3 };

export const Strength = z.enum(["read", "ran", "red-green"]);
export type Strength = z.infer<typeof Strength>;

export const CommandEvidence = z.object({
  command: z.string(),
  exitCode: z.number().nullable(),
  output: z.string(),
  /** Its position in the report's `ledger`. */
  step: z.number(),
  /** What the same command did on the base, if it was run there. */
  onBase: z.object({ exitCode: z.number().nullable(), output: z.string() }).optional(),
});
export type CommandEvidence = z.infer<typeof CommandEvidence>;

export const FileEvidence = z.object({
  path: z.string(),
  line: z.number(),
  endLine: z.number(),
  /** Set for a file that the work deleted. */
  side: z.literal("base").optional(),
});
export type FileEvidence = z.infer<typeof FileEvidence>;

/** Taken from the ledger, never from the model's words. */
export const Evidence = z.object({
  commands: z.array(CommandEvidence),
  files: z.array(FileEvidence),
  screenshots: z.array(ScreenshotEntry.omit({ kind: true })),
  /** The lines of command output or page text that the verifier pointed at. */
  quotes: z.array(z.string()),
  /** For a fail that was seen in a browser, how to see it again. */
  visits: z.array(Visit).optional(),
});
export type Evidence = z.infer<typeof Evidence>;

/** A person's sign-off or waiver. It lifts one row and never turns it into a pass. */
export const Decision = z.object({ reason: z.string(), by: z.string(), at: z.string() });
export type Decision = z.infer<typeof Decision>;

/** A person's word that the verifier was wrong: `verdict`, and for an axis `score`, is right where it had `said`. */
export const Overrule = Decision.extend({ said: Verdict, verdict: Verdict, score: z.number().optional() });
export type Overrule = z.infer<typeof Overrule>;

/** The earlier run that a row of a combined result is from. `firstStep` is where that run's ledger begins in the report's. */
const Origin = z.object({
  run: z.string(),
  criterion: z.number().optional(),
  model: z.string(),
  firstStep: z.number(),
});

export const Row = z.object({
  id: z.number(),
  text: z.string(),
  verdict: Verdict,
  /** Null unless it passed. */
  strength: Strength.nullable(),
  note: z.string(),
  phrase: Phrase.optional(),
  evidence: Evidence,
  /**
   * What decided it. "no-evidence" is a fail that shows no defect; "not-run" was left out of a partial run; "unrun"
   * waits for a person, as none of the changed code ran.
   */
  decidedBy: z.enum([
    "verifier",
    "check",
    "git",
    "no-evidence",
    "environment",
    "no-model",
    "stopped",
    "not-run",
    "unrun",
  ]),
  /** The changed lines that its evidence ran. */
  reach: z.array(Span).optional(),
  standing: z.literal(true).optional(),
  /** An unchanged OpenSpec scenario that fails on the base too. It is not held against this change. */
  preExisting: z.literal(true).optional(),
  /** The commands that show its fault do the same on the base. */
  sameOnBase: z.literal(true).optional(),
  signOff: Decision.optional(),
  overruled: Overrule.optional(),
  from: Origin.optional(),
});
export type Row = z.infer<typeof Row>;

export const AxisRow = z.object({
  axis: Axis,
  /** Null when no score with evidence was given. */
  score: z.number().nullable(),
  threshold: z.number(),
  verdict: Verdict,
  /** Set when the run stopped before it was scored. */
  decidedBy: z.literal("stopped").optional(),
  note: z.string(),
  phrase: Phrase.optional(),
  evidence: Evidence,
  signOff: Decision.optional(),
  overruled: Overrule.optional(),
  from: Origin.optional(),
});
export type AxisRow = z.infer<typeof AxisRow>;

/** A fault that no criterion's words cover, or that the base has and the task did not ask to mend. It fails nothing. */
export const Observation = Row.pick({ note: true, evidence: true, sameOnBase: true, from: true });
export type Observation = z.infer<typeof Observation>;

export const RubricResult = z.object({
  name: z.string(),
  /** The weighted mean, for trends. It decides nothing. */
  total: z.number().nullable(),
  axes: z.array(AxisRow),
});
export type RubricResult = z.infer<typeof RubricResult>;

export const ReportedFinding = Finding.extend({
  /** Stays the same while the finding and its file do, so a waiver lasts exactly that long. */
  id: z.string(),
  waiver: Decision.optional(),
});
export type ReportedFinding = z.infer<typeof ReportedFinding>;

export const ReportedCheck = Check.extend({ findings: z.array(ReportedFinding) });
export type ReportedCheck = z.infer<typeof ReportedCheck>;

export const ScopedChange = Change.extend({
  /** "own" is the task's file or our settings; "unknown" means that the task has no glob scope. */
  scope: z.enum(["in", "out", "own", "unknown"]),
});
export type ScopedChange = z.infer<typeof ScopedChange>;

export const Report = z.object({
  formatVersion: z.literal(1),
  /** Sorts by time. */
  id: z.string(),
  startedAt: z.string(),
  outcome: Outcome,
  task: z.object({
    id: z.string(),
    key: z.string(),
    title: z.string(),
    format: z.string(),
    file: z.string(),
    line: z.number(),
    group: z.string().optional(),
  }),
  subject: z.object({
    branch: z.string(),
    base: z.string(),
    baseLabel: z.string(),
    baseHow: Base.shape.how,
    head: z.string(),
    tree: z.string(),
    committedOnly: z.boolean(),
    /** Identifies the work apart from the task's own files, so that ticking a box leaves it as it is. */
    fingerprint: z.string(),
  }),
  contract: z.object({
    /** Of the contract that was verified. */
    hash: z.string(),
    /** Of the contract as the branch words it. `accept --hash` takes this one. */
    proposedHash: z.string(),
    source: ContractSource,
    /** Where the task came from, if from an issue, a plan or a sentence. */
    request: RequestStanding.optional(),
    pendingEdits: z.array(ContractEdit),
    acceptances: z.array(Acceptance),
    /** A hash of each steering file, calibration examples among them. */
    steering: z.record(z.string(), z.string()),
  }),
  verifier: z.object({ kind: z.string(), model: z.string(), payer: z.string(), phrase: Phrase.optional() }),
  isolation: Isolation,
  sideEffects: SideEffects,
  usage: Usage,
  criteria: z.array(Row),
  checks: z.array(ReportedCheck),
  rubric: RubricResult.nullable(),
  /** Absent from the runs of version 1. */
  observations: z.array(Observation).optional(),
  changes: z.array(ScopedChange),
  /** Absent if the change holds no code to run, or no command could be run. */
  reach: Reach.optional(),
  /** Changed text files of which the verifier was shown no line. */
  unseenFiles: z.array(z.string()),
  /** Commands that went wrong on the branch and that no row cites. */
  uncitedFailures: z.array(CommandEvidence),
  notices: z.array(z.string()),
  /** The phrase of the notice at the same position, if it has one. */
  noticePhrases: z.array(Phrase.nullable()).optional(),
  /** Other bases to try, when there was no diff. */
  baseSuggestions: z.array(z.object({ ref: z.string(), label: z.string(), phrase: Phrase.optional() })),
  stopped: Stop.optional(),
  /** Why the latest run stopped, in a result that earlier runs of the same work complete. */
  interrupted: Stop.optional(),
  /** The criteria of a partial run. Such a run is never a PASS. */
  partial: z.array(z.number()).optional(),
  /** Equal for two runs that asked the same verifier the same question. */
  question: z.string(),
  /** This is an earlier run's answer to the same question, and cost nothing now. */
  reused: z.literal(true).optional(),
  /** Set when a stored run is read back and what it verified has changed. A stale pass is no pass. */
  stale: z.array(z.enum(["tree", "base", "contract"])).optional(),
  ledger: z.array(LedgerEntry),
});
export type Report = z.infer<typeof Report>;

export function noEvidence(): Evidence {
  return { commands: [], files: [], screenshots: [], quotes: [] };
}
