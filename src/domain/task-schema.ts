import { z } from "zod";

/** One string reads as a list of one. */
const Texts = z.union([z.string(), z.array(z.string())]);

/** What any task can be given: in its front matter if it is native, and else in the task settings file. */
export const TaskOptions = z.object({
  scope: Texts.optional().describe("What the work may change: globs such as src/export/**, or prose."),
  out_of_scope: Texts.optional().describe("What the work must leave alone: globs, or prose."),
  verification_commands: Texts.optional().describe("Commands that must all succeed. They never suffice for a pass."),
  generated: Texts.optional().describe("Globs of tracked files that commands may rewrite, such as snapshots."),
  base: z.string().optional().describe("The branch that the work is meant to merge into."),
  no_diff: z.string().optional().describe("Why the task leaves no diff, and what result exists instead."),
  rubric: z.string().optional().describe("The name of a rubric to score the work against, such as ui."),
});
export type TaskOptions = z.infer<typeof TaskOptions>;

const NativeCriterion = z.union([
  z.string().describe("One claim that can be observed to be true or false."),
  z.strictObject({
    text: z.string().describe("One claim that can be observed to be true or false."),
    check: z.string().optional().describe("A command that must succeed for this criterion to pass."),
  }),
]);

/** Other keys are allowed, since other tools keep theirs in the same front matter. */
export const NativeFrontMatter = z.looseObject({
  id: z.union([z.string(), z.number()]).optional().describe("A short name such as T-12. Defaults to the file's name."),
  title: z.string().optional().describe("What the task delivers, in one line."),
  status: z.string().optional().describe("Any word. A task that is done, closed or completed is folded away."),
  why: z.string().optional().describe("The problem that the task solves."),
  acceptance: z
    .union([z.string(), z.array(NativeCriterion)])
    .optional()
    .describe("The acceptance criteria. Each gets a verdict of its own."),
  ...TaskOptions.shape,
  feedback: z.string().optional().describe("What a person said about an earlier attempt."),
});

export const TaskSetting = z.strictObject({
  ...TaskOptions.shape,
  checks: z
    .record(z.string(), z.string())
    .optional()
    .describe("Commands pinned to single criteria. Each key is the full text of a criterion."),
});

export const TaskSettings = z
  .object({ $schema: z.string().optional() })
  .catchall(TaskSetting)
  .describe("Scope and pinned commands by task id. Where ids collide, write FILE#ID or FILE#TAG:ID.");
