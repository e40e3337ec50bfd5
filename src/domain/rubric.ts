import { z } from "zod";

export const Axis = z.enum(["quality", "originality", "craft", "functionality"]);
export type Axis = z.infer<typeof Axis>;

/** Models are weakest at the first two, so those weigh more. */
export const AXIS_WEIGHTS: Record<Axis, number> = { quality: 3, originality: 3, craft: 2, functionality: 2 };
export const DEFAULT_THRESHOLDS: Record<Axis, number> = { quality: 3, originality: 3, craft: 4, functionality: 4 };

const score = z.int().min(1).max(5);

export const Rubric = z.strictObject({
  $schema: z.string().optional(),
  description: z.string().describe("What kind of work it scores, and how to look at such work."),
  needs_browser: z.boolean().default(false).describe("With no browser, a person scores it and not the model."),
  axes: z.record(Axis, z.string()).describe("What each axis asks of this kind of work."),
  thresholds: z.partialRecord(Axis, score).default({}).describe("The lowest passing scores; by default 3, 3, 4, 4."),
  deductions: z.array(z.string()).default([]).describe("Default habits of models that cost points."),
  examples: z
    .array(z.strictObject({ work: z.string(), scores: z.record(Axis, score), why: z.string() }))
    .default([])
    .describe("Fixed scored examples. Include one of good work, or the judge drifts strict."),
});
export type Rubric = z.infer<typeof Rubric>;

/** A rubric as one run uses it, with every threshold settled. */
export interface NamedRubric extends Rubric {
  name: string;
  thresholds: Record<Axis, number>;
}
