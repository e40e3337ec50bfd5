import { z } from "zod";

/** These stand for the repository's root and the scratch folder in a probe's texts, so that it runs anywhere. */
export const ROOT_MARK = "@ROOT@";
export const SCRATCH_MARK = "@SCRATCH@";

/** A file that a command wrote or removed, apart from the work. */
export const LeftFile = z.object({
  /** It begins with "$SCRATCH/" or "/tmp/", or else is relative to the repository's root. */
  path: z.string(),
  /** Set for a script that the command spells out. What a program wrote has none: it must be made anew each time. */
  text: z.string().optional(),
});
export type LeftFile = z.infer<typeof LeftFile>;

const FileStep = z.object({ path: z.string(), text: z.string() });
const CommandStep = z.object({
  command: z.string(),
  /** "background" is a server, and "starts" a command that ends and leaves one running. */
  server: z.enum(["background", "starts"]).optional(),
  /** The loopback port to wait for before the next step. */
  port: z.number().optional(),
});

/** A command with all that it needs from the run that made it. */
export const Probe = z.object({
  /** The files to write and the commands to run first, in order. */
  steps: z.array(z.union([FileStep, CommandStep])),
  command: z.string(),
  /** The test files that it puts into the repository while it runs. */
  addedTests: z.array(z.string()),
  /** It writes to a service, so outside the sandbox it could reach a person's own database. */
  changesData: z.boolean().optional(),
});
export type Probe = z.infer<typeof Probe>;

/** How to see again what a page showed. The probe serves the page, and runs until it is stopped. */
export const Visit = z.object({ probe: Probe.optional(), steps: z.array(z.string()) });
export type Visit = z.infer<typeof Visit>;
