import { z } from "zod";
import type { RunEvent } from "./events";
import { Phrase } from "./phrase";
import { Outcome, Report } from "./report";
import { Verdict } from "./submission";

export const DEFAULT_ROUNDS = 5;
export const DEFAULT_ROUNDS_WITH_RUBRIC = 15;
export const DEFAULT_BUDGET_USD = 50;
export const DEFAULT_GENERATOR_MINUTES = 60;

/** Agents that can be named in place of a command. Each may edit the working tree, and gets no further rights from us. */
export const GENERATOR_PRESETS = {
  "claude-code": {
    label: "Claude Code",
    command: "claude --print --permission-mode acceptEdits --output-format stream-json --verbose",
  },
  codex: { label: "Codex", command: "codex exec --sandbox workspace-write -" },
} as const;

/** A cost of null is unknown, and is never shown as zero. */
export const Spending = z.object({ durationMs: z.number(), costUsd: z.number().nullable() });
export type Spending = z.infer<typeof Spending>;

export const Verification = Spending.extend({
  /** The stored run. The round's folder has a copy of its report. */
  run: z.string(),
  outcome: Outcome,
  passed: z.number(),
  criteria: z.number(),
  /** The verdict on the standing criterion, which `passed` and `criteria` count with the others. */
  standing: Verdict.optional(),
  /** The criteria and check findings that show a defect, each as a key that lasts from round to round. */
  failing: z.array(z.string()),
  failedChecks: z.array(z.string()),
  rubricTotal: z.number().nullable(),
});
export type Verification = z.infer<typeof Verification>;

/** Round 0 verifies the work as the loop found it. Each later one runs the generator first. */
export const Round = z.object({
  number: z.number(),
  /** Holds brief.md, generator.log, files.json, work.patch and report.json, as far as the round got. */
  folder: z.string(),
  generator: Spending.extend({ exitCode: z.number().nullable() }).optional(),
  /** The git tree of the work at the round's end. */
  tree: z.string().optional(),
  verifier: Verification.optional(),
});
export type Round = z.infer<typeof Round>;

export const LOOP_OUTCOMES = {
  pass: "PASS",
  unverifiable: "NEEDS_HUMAN",
  "no-evidence": "NEEDS_HUMAN",
  "no-change": "NEEDS_WORK",
  stuck: "NEEDS_WORK",
  rounds: "NEEDS_WORK",
  budget: "NEEDS_WORK",
  generator: "ERROR",
  error: "ERROR",
  cancelled: "ERROR",
} as const satisfies Record<string, Outcome>;

export const LoopStop = z.object({
  reason: z.enum(Object.keys(LOOP_OUTCOMES) as (keyof typeof LOOP_OUTCOMES)[]),
  message: z.string(),
  phrase: Phrase.optional(),
  isKeyRefused: z.boolean().optional(),
});
export type LoopStop = z.infer<typeof LoopStop>;

export const Loop = z.object({
  formatVersion: z.literal(1),
  /** Sorts by time. */
  id: z.string(),
  startedAt: z.string(),
  task: Report.shape.task.pick({ id: true, key: true, title: true }),
  branch: z.string(),
  base: z.string(),
  contractHash: z.string(),
  generator: z.string(),
  limits: z.object({ rounds: z.number(), usd: z.number() }),
  rounds: z.array(Round),
  /** The number of the round to go back to. Null until one has been verified. */
  best: z.number().nullable(),
  /** The planner's share was spent before the loop, and is not held against its budget. */
  spending: z.object({ planner: Spending, generator: Spending, verifier: Spending }),
  /** Both are absent while the loop runs, and if its process was killed. */
  outcome: Outcome.optional(),
  stop: LoopStop.optional(),
});
export type Loop = z.infer<typeof Loop>;

/** What going back to a round, or undoing that, does to the working tree. */
export interface RestorePlan {
  /** `isEdited` says that it replaces a later edit, which takes the person's agreement. */
  changes: { path: string; action: "create" | "replace" | "remove"; isEdited: boolean }[];
  /** They differ from the round, but no loop changed them. */
  left: string[];
  /** They differ, and cannot be copied: a nested repository's history, a socket, a file that we may not read. */
  impossible: string[];
}

export type LoopEvent =
  /** From the verification that is under way. */
  | RunEvent
  | { type: "round"; number: number; of: number; role: "generator" | "verifier" }
  /** One line of what the generator is doing. */
  | { type: "generator"; text: string }
  | { type: "report"; round: number; report: Report }
  /** The loop as it has just been stored: after each step, and at its end. */
  | { type: "loop"; loop: Loop };

export function sumSpending(parts: (Spending | undefined)[]): Spending {
  const present = parts.filter((part) => part !== undefined);
  return {
    durationMs: present.reduce((sum, { durationMs }) => sum + durationMs, 0),
    costUsd: present.some(({ costUsd }) => costUsd === null) ? null : knownCost(present),
  };
}

export function knownCost(parts: (Spending | undefined)[]): number {
  return parts.reduce((sum, part) => sum + (part?.costUsd ?? 0), 0);
}
