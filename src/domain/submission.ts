import { z } from "zod";
import { Axis } from "./rubric";

export const Verdict = z.enum(["pass", "fail", "unverifiable"]);
export type Verdict = z.infer<typeof Verdict>;

// Models vary the letter case of enum values, quote numbers, and send null or one string for a list. None of that is
// ambiguous, so none of it costs a turn.
const lowerCase = (value: unknown): unknown => (typeof value === "string" ? value.trim().toLowerCase() : value);
const asNumber = (value: unknown): unknown => (typeof value === "string" && value.trim() ? Number(value) : value);
const list = z.preprocess((value) => (typeof value === "string" ? [value] : (value ?? [])), z.array(z.string()));
const text = z.preprocess((value) => (Array.isArray(value) ? value.join("\n") : (value ?? "")), z.string());

export const Citations = z.object({
  commands: list.optional().describe('Commands that you ran, each by its number ("#3") or its text as run.'),
  output: text.optional().describe("A few decisive lines, copied exactly from the output of those commands."),
  files: list.optional().describe('Lines that you were shown, as "src/a.js:12" or "src/a.js:12-20".'),
  screenshots: list.optional().describe("Names of images that you were shown."),
  page: text.optional().describe("A few decisive lines, copied exactly from what the browser reported of a page."),
});
export type Citations = z.infer<typeof Citations>;

const citations = z.preprocess((value) => value ?? {}, Citations).optional();

export const Claim = z.object({
  id: z.preprocess(asNumber, z.number()),
  verdict: z.preprocess(lowerCase, Verdict),
  note: text.optional().describe("Pass: what you observed. Fail: place, expected, observed, reproduction."),
  evidence: citations,
});
export type Claim = z.infer<typeof Claim>;

export const ObservationClaim = z.object({
  note: text.optional().describe("Place, expected, observed, and why no criterion fails for it."),
  evidence: citations,
});
export type ObservationClaim = z.infer<typeof ObservationClaim>;

export const ScoreClaim = z.object({
  axis: z.preprocess(lowerCase, Axis),
  score: z.preprocess(asNumber, z.number()).describe("A whole number from 1 to 5."),
  note: text.optional(),
  evidence: citations,
});
export type ScoreClaim = z.infer<typeof ScoreClaim>;

/** The verifier's word that a criterion asks for what an old test no longer allows. */
export const TestExplanation = z.object({
  test: z.preprocess(asNumber, z.number()),
  criterion: z.preprocess(asNumber, z.number()),
  why: text,
});
export type TestExplanation = z.infer<typeof TestExplanation>;

/** What a verifier says. Nothing in it is believed until the gate has resolved it against the ledger. */
export const Submission = z.object({
  criteria: z.array(Claim),
  observations: z.array(ObservationClaim).nullish().describe("Real faults that break no criterion's words."),
  rubric: z.array(ScoreClaim).nullish().describe("Only when the task names a rubric."),
  unexplained_files: z
    .array(z.object({ path: z.string(), why: z.string() }))
    .nullish()
    .describe("Changed files that the task does not explain, when you were asked for them."),
  changed_tests: z.array(TestExplanation).nullish().describe("Only once you are asked about changed tests."),
  more: z.boolean().nullish().describe("True if you are still working on the criteria that this call leaves out."),
});
export type Submission = z.infer<typeof Submission>;
