import { z } from "zod";
import { say } from "./message";
import { RequestStanding } from "./request";

export const STANDING_CRITERION = say("The diff really lies in what these criteria are about");

/** The last criterion of every run. Prompt and report both take its wording from here. */
export function standingCriterion(noDiff: string | undefined): string {
  return noDiff ? `The named result exists (no diff is expected: ${noDiff})` : STANDING_CRITERION.message;
}

export const ContractCriterion = z.object({
  text: z.string(),
  /** The requirement or story that it stands under. */
  context: z.string().optional(),
  check: z.string().optional(),
  inherited: z.boolean().optional(),
  /** From the config's `definition_of_done`, and not from the task. */
  shared: z.boolean().optional(),
});
export type ContractCriterion = z.infer<typeof ContractCriterion>;

/** What the work is judged by. */
export const Contract = z.object({
  title: z.string(),
  why: z.string(),
  description: z.string(),
  criteria: z.array(ContractCriterion),
  scope: z.array(z.string()),
  outOfScope: z.array(z.string()),
  verificationCommands: z.array(z.string()),
  generated: z.array(z.string()),
  base: z.string().optional(),
  noDiff: z.string().optional(),
  rubric: z.string().optional(),
  /** What a person said about an earlier attempt. */
  feedback: z.string().optional(),
  /** The text of each file that steers the verifier, by path. */
  steering: z.record(z.string(), z.string()),
});
export type Contract = z.infer<typeof Contract>;

/** One difference between the agreed contract and what the branch holds now. All but "added" loosen it, or may. */
export const ContractEdit = z.object({
  kind: z.enum(["added", "reworded", "removed", "check", "field", "steering", "task-removed"]),
  /** The criterion's number, the field's name or the file's path. */
  subject: z.string(),
  before: z.string(),
  after: z.string(),
  file: z.string(),
  line: z.number(),
});
export type ContractEdit = z.infer<typeof ContractEdit>;

export const Acceptance = z.object({ at: z.string(), by: z.string(), edits: z.array(ContractEdit) });
export type Acceptance = z.infer<typeof Acceptance>;

/** "seen" is a contract first written on the branch, which nobody has reviewed. */
export const ContractSource = z.enum(["accepted", "handoff", "base", "seen"]);
export type ContractSource = z.infer<typeof ContractSource>;

export const StoredContract = z.object({
  formatVersion: z.literal(1),
  task: z.object({ id: z.string(), file: z.string(), group: z.string().optional(), format: z.string() }),
  source: ContractSource.exclude(["base"]),
  contract: Contract,
  /** Where and when it was agreed. The first release stored none, and such a record binds every branch. */
  made: z
    .object({
      branch: z.string(),
      time: z.number(),
      /** The commit whose wording it was agreed against. */
      base: z.string(),
      head: z.string().optional(),
      /** HEAD, where the wording lay uncommitted on the target branch. */
      draftedAt: z.string().optional(),
    })
    .optional(),
  pinnedBase: z.string().optional(),
  /** HEAD when the base was pinned. */
  pinnedAt: z.string().optional(),
  /** The local target branch when the base was pinned. */
  pinnedTarget: z.string().optional(),
  acceptances: z.array(Acceptance),
  request: RequestStanding.optional(),
});
export type StoredContract = z.infer<typeof StoredContract>;
