import { z } from "zod";
import { Outcome } from "./report";
import { Verdict } from "./submission";
import { Stop, Usage } from "./usage";

/** The parts of a verifier that `eval` can switch off, to see whether they still earn their cost. */
export const PARTS = ["examples", "browser", "commands"] as const;
export const Part = z.enum(PARTS);
export type Part = z.infer<typeof Part>;

const CheckLabel = z.enum(["pass", "fail"]);

/** A project's truth.json. Fields that we do not use, such as `why`, may be there. */
export const Truth = z.object({
  task: z.string().describe("The id of the task to verify."),
  branches: z
    .record(
      z.string().regex(/^\w[\w.-]*$/),
      z.object({
        criteria: z.array(Verdict).describe("The right verdict of each criterion, in the base's order."),
        checks: z
          .partialRecord(z.enum(["scope", "tests", "contract", "commands", "regressions"]), CheckLabel)
          .default({}),
      }),
    )
    .describe("By the name of the patch in branches/."),
});

/** One labelled criterion or axis in one run. */
export const Judgement = z.object({
  /** The criterion's number or the axis's name. */
  subject: z.string(),
  text: z.string(),
  expected: Verdict,
  verdict: Verdict,
  /** "undecided" is a row that a broken run never reached. It counts for nothing. */
  result: z.enum(["right", "false-pass", "false-fail", "unverifiable", "undecided"]),
  /** A fail for lack of evidence, which shows no defect. */
  noEvidence: z.boolean(),
  note: z.string(),
});
export type Judgement = z.infer<typeof Judgement>;

export const Trial = z.object({
  case: z.string(),
  variant: z.string(),
  repeat: z.number(),
  outcome: Outcome,
  judgements: z.array(Judgement),
  /** The labelled checks of the diff that came out otherwise. No model has a part in these. */
  wrongChecks: z.array(z.string()),
  findings: z.number(),
  used: z.array(Part),
  usage: Usage,
  stopped: Stop.optional(),
});
export type Trial = z.infer<typeof Trial>;

export const Figures = z.object({
  runs: z.number(),
  brokenRuns: z.number(),
  /** Labelled rows that were decided, and those of them whose label is "fail" and "pass". */
  verdicts: z.number(),
  knownFaults: z.number(),
  knownGood: z.number(),
  right: z.number(),
  falsePasses: z.number(),
  falseFails: z.number(),
  /** Rows that could have been decided and were left to a person. */
  unverifiables: z.number(),
  noEvidence: z.number(),
  /** Of the criteria that were decided more than once, those that got different verdicts. */
  flips: z.number(),
  repeated: z.number(),
  wrongChecks: z.number(),
  mostFindings: z.number(),
  /** Runs with 15 or more findings, and more than the case has known faults. */
  floodedRuns: z.number(),
  turns: z.number(),
  costUsd: z.number().nullable(),
  durationMs: z.number(),
});
export type Figures = z.infer<typeof Figures>;

/** One way of setting up the verifier. The first is what the others are compared with. */
export const VariantResult = z.object({
  name: z.string(),
  kind: z.string(),
  model: z.string(),
  without: z.array(Part),
  figures: Figures,
  leaning: z.enum(["balanced", "lenient", "strict", "both", "unknown"]),
  advice: z.array(z.string()),
});
export type VariantResult = z.infer<typeof VariantResult>;

/** A variant against the first, on the runs that both finished. Each difference is the variant's less the first's. */
export const Comparison = z.object({
  variant: z.string(),
  runs: z.number(),
  right: z.number(),
  falsePasses: z.number(),
  falseFails: z.number(),
  turns: z.number(),
  costUsd: z.number().nullable(),
  conclusion: z.string(),
});
export type Comparison = z.infer<typeof Comparison>;

export const Evaluation = z.object({
  formatVersion: z.literal(1),
  cases: z.array(z.string()),
  repeats: z.number(),
  plannedRuns: z.number(),
  budgetUsd: z.number(),
  variants: z.array(VariantResult),
  comparisons: z.array(Comparison),
  notices: z.array(z.string()),
  /** Why not every planned run was made. */
  stopped: Stop.optional(),
  runs: z.array(Trial),
});
export type Evaluation = z.infer<typeof Evaluation>;
