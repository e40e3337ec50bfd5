import { z } from "zod";
import { StoredMessage } from "./phrase";
import { LeftFile } from "./probe";
import { Recording } from "./reach";
import { ServiceLack } from "./services/lack";
import { TestCounts } from "./test-results";

export const Side = z.enum(["branch", "base"]);
export type Side = z.infer<typeof Side>;

/** "workspace" has no network; "network" allows it. */
export const SideEffects = z.enum(["workspace", "network"]);
export type SideEffects = z.infer<typeof SideEffects>;

export const Isolation = z.enum(["bubblewrap", "sandbox-runtime", "none"]);
export type Isolation = z.infer<typeof Isolation>;

/** A package that a command could not import, and the file that asked for it. */
export interface FailedImport {
  language: "node" | "python";
  name: string;
  importer?: string;
}

/** What one command did, as we saw it. */
export const Execution = z.object({
  /** Null when the command timed out, was cancelled or is still running in the background. */
  exitCode: z.number().nullable(),
  /** Standard output and error as they interleaved. Past the limit, the middle is left out and marked. */
  output: z.string(),
  durationMs: z.number(),
  timedOut: z.boolean(),
  /** What the test runners that it started reported. Absent if none did. */
  tests: TestCounts.optional(),
  /** The tracked files that it touched, even if it put them back, and the unignored source files that it added. */
  touched: z.array(z.string()),
  /** What it rewrote among the `generated` globs. These are not in `touched`. */
  regenerated: z.array(z.string()).optional(),
  /** What it wrote apart from the work: in $SCRATCH, in /tmp, as added tests and as build output. */
  left: z.array(LeftFile).optional(),
  /** Whether a process from an earlier command, such as a server, was alive when it started. */
  besideServer: z.boolean(),
  /** The changed lines that ran meanwhile, in its own processes and in servers. Absent if that was not recorded. */
  reach: Recording.optional(),
  /** An import that it could not find, and that installing what the manifests declare would not provide. */
  undeclared: z.string().optional(),
  /** It failed while a service had not started, or on reaching no database. */
  lackedService: ServiceLack.optional(),
  /** We stopped it at a limit on memory, processes or disk space, which this sentence names. */
  exceeded: StoredMessage.optional(),
  /** It may have changed what a service holds, on which later commands can depend. */
  changedData: z.boolean().optional(),
});
export type Execution = z.infer<typeof Execution>;

/** Loopback is then the machine's own, where the other side or a server of the user's may answer. */
export function sharesPorts(isolation: Isolation, network: boolean): boolean {
  return network || isolation !== "bubblewrap";
}
