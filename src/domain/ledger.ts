import { z } from "zod";
import { Execution, Side } from "./execution";
import { Probe } from "./probe";
import { Recording } from "./reach";

export const CommandEntry = Execution.extend({
  kind: z.literal("command"),
  command: z.string(),
  on: Side,
  /** People write "setup" and "pinned" commands; "strength" is our own second run of a cited one. */
  by: z.enum(["verifier", "pinned", "setup", "strength"]),
  /** The exit code that was predicted before the run. */
  expectExit: z.number(),
  background: z.boolean(),
  /** False if it does the same in an empty folder and on the base. It is tried once a pass cites it. */
  needsProject: z.boolean().optional(),
  /** It went wrong on the base, which lacked something that the branch had built. That shows nothing. */
  lacksBuild: z.literal(true).optional(),
  /** What repeats it anywhere. Set once the run has ended, if it is cited or went wrong. */
  probe: Probe.optional(),
});
export type CommandEntry = z.infer<typeof CommandEntry>;

/** Lines of the work that reached the verifier. Both ends are included. */
export const LinesEntry = z.object({
  kind: z.literal("lines"),
  path: z.string(),
  start: z.number(),
  end: z.number(),
  /** Set for the lines of a file that the work deleted, which only the diff shows. */
  side: z.literal("base").optional(),
});
export type LinesEntry = z.infer<typeof LinesEntry>;

/** One browser action and what the page showed after it. */
export const BrowserEntry = z.object({
  kind: z.literal("browser"),
  /** The action as a person would repeat it, such as `click button "Save"`. */
  step: z.string(),
  observed: z.string(),
  failed: z.boolean(),
  /** The changed lines that ran meanwhile, in the page and in its server. */
  reach: Recording.optional(),
  /** The steps that a person needs to see the same page. */
  trail: z.array(z.string()).optional(),
  /** The verifier's quotes of it that the same steps show again on a fresh branch, and never on the base. */
  lackingOnBase: z.array(z.string()).optional(),
});
export type BrowserEntry = z.infer<typeof BrowserEntry>;

/** An image that reached the verifier. One that was taken but never delivered has no entry. */
export const ScreenshotEntry = z.object({
  kind: z.literal("screenshot"),
  name: z.string(),
  /** Relative to the stored run's folder. */
  file: z.string(),
  /** The browser steps that led to it; none for an image that the project made. */
  steps: z.array(z.string()),
});

export const LedgerEntry = z.discriminatedUnion("kind", [CommandEntry, LinesEntry, BrowserEntry, ScreenshotEntry]);
export type LedgerEntry = z.infer<typeof LedgerEntry>;

/** Our own record of a run, in order. Only code appends to it; a model can do no more than cite it. */
export type Ledger = LedgerEntry[];

export function ledgerEntries<Kind extends LedgerEntry["kind"]>(
  ledger: Ledger,
  kind: Kind,
): Extract<LedgerEntry, { kind: Kind }>[] {
  return ledger.filter((entry): entry is Extract<LedgerEntry, { kind: Kind }> => entry.kind === kind);
}
