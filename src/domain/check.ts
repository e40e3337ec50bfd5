import { z } from "zod";
import { type Message, toMessage } from "./message";
import { Phrase } from "./phrase";

export const Finding = z.object({
  severity: z.enum(["fail", "warn"]),
  /** Names the kind of finding for programs, such as "test-skipped". */
  rule: z.string(),
  file: z.string(),
  line: z.number(),
  /** Set when `file` and `line` are the base's, because the work no longer has them. */
  side: z.literal("base").optional(),
  message: z.string(),
  phrase: Phrase.optional(),
});
export type Finding = z.infer<typeof Finding>;

export const CheckId = z.enum(["scope", "tests", "contract", "commands", "regressions"]);
export type CheckId = z.infer<typeof CheckId>;

export const Check = z.object({
  id: CheckId,
  status: z.enum(["pass", "fail", "warn", "skipped"]),
  /** One sentence on what was and was not checked. */
  summary: z.string(),
  phrase: Phrase.optional(),
  /** Set on `regressions` when a suite was tried and could not be compared with the base. */
  incomplete: z.literal(true).optional(),
  findings: z.array(Finding),
});
export type Check = z.infer<typeof Check>;

/** Builds a check whose status is that of its worst finding, with failures first. */
export function checkFrom(id: CheckId, summary: string | Message, findings: Finding[]): Check {
  const failures = findings.filter((finding) => finding.severity === "fail");
  const warnings = findings.filter((finding) => finding.severity === "warn");
  const status = failures.length > 0 ? "fail" : warnings.length > 0 ? "warn" : "pass";
  const { message, phrase } = toMessage(summary);
  return { id, status, summary: message, phrase, findings: [...failures, ...warnings] };
}
