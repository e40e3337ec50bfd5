import { z } from "zod";
import type { Message } from "./message";
import { StoredMessage } from "./phrase";
import { ServiceLack } from "./services/lack";

/** One test, as its runner reported it. */
export const TestResult = z.object({
  /** What the runner loads as one piece: a file, a package or a class. */
  group: z.string(),
  /** With its suites, joined by " > ". It is "" when the group itself failed, as when a file does not load. */
  name: z.string(),
  status: z.enum(["passed", "failed", "skipped"]),
  message: z.string().optional(),
  line: z.number().optional(),
});
export type TestResult = z.infer<typeof TestResult>;

export const TestCounts = z.object({ passed: z.number(), failed: z.number(), skipped: z.number() });
export type TestCounts = z.infer<typeof TestCounts>;

/** One run of a test command. */
export const SuiteRun = z.object({
  exitCode: z.number().nullable(),
  output: z.string(),
  durationMs: z.number(),
  timedOut: z.boolean(),
  /** Undefined when no runner that we know reported, so that only the exit code tells. */
  tests: z.array(TestResult).optional(),
  lackedService: ServiceLack.optional(),
  exceeded: StoredMessage.optional(),
});
export type SuiteRun = z.infer<typeof SuiteRun>;

/** How a pinned command that is red here, or that ran no test, compares with the base. */
export interface PinnedComparison {
  /**
   * - "already-failing": the tests that fail here fail on the base too.
   * - "red-on-both": it fails on both sides and names no test, so nobody can tell whether the branch added to that.
   */
  kind: "failed" | "flaky" | "already-failing" | "red-on-both" | "lost-its-tests";
  /** The first test that fails, with its place and message, or else what the command said. */
  detail?: Message;
}

/** Makes the programs that a command starts write down what they did. */
export interface Recorder {
  /** Scripts, by their path in the folder that the command knows as `$TASKVERIFY_RECORDER`. */
  files: Record<string, string>;
  /** The command with what has to come around it. What it writes in `$TASKVERIFY_RESULTS` is handed back. */
  wrap(command: string): string;
}

export function countTests(tests: TestResult[]): TestCounts {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const { status } of tests) counts[status]++;
  return counts;
}
