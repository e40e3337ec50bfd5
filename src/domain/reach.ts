import { z } from "zod";

/** What one command or page did with the changed code. */
export const Recording = z.object({
  /** The changed lines that ran, by file. */
  ran: z.record(z.string(), z.array(z.number())),
  /** Changed files that may have run in a form that cannot be mapped to their lines, such as a bundle with no source map. */
  unmapped: z.array(z.string()),
});
export type Recording = z.infer<typeof Recording>;

/** Lines of the work. Both ends are included. */
export const Span = z.object({ path: z.string(), line: z.number(), endLine: z.number() });
export type Span = z.infer<typeof Span>;

const Place = z.object({ path: z.string(), line: z.number(), name: z.string().optional() });

/** How much of the changed code a whole run executed. Tests, comments, types and settings are not counted as code. */
export const Reach = z.object({
  ran: z.array(Span),
  unrun: z.array(Span),
  /** The changed functions of which no changed line ran. */
  unrunFunctions: z.array(Place),
  /** The changed functions, or else a script's changed calls, if no successful command or page ran a line of any. */
  missed: z.array(Place),
  /**
   * Changed code of which we cannot say that it did not run: its "language" has no recorder, it ran "unmapped", or the
   * commands depend on it though no recorder saw it run ("unrecorded").
   */
  unmeasured: z.array(z.object({ path: z.string(), why: z.enum(["language", "unmapped", "unrecorded"]) })),
});
export type Reach = z.infer<typeof Reach>;

/** A changed line that holds code. */
export interface CodeLine {
  line: number;
  /** The line has run when the code at this offset of the file's text has. */
  offset: number;
  /** Outside functions a line is a "call", or else a "declaration", such as a constant. Loading runs both. */
  kind: "function" | "call" | "declaration";
  /** The innermost function around it. */
  owner?: { name: string; line: number };
  /** The statement, or the bare body of a function, that it belongs to. */
  statement: { start: number; end: number; isExpression: boolean };
}

/** A changed file whose lines can be recorded. */
export interface CodeFile {
  path: string;
  language: "javascript" | "python";
  text: string;
  lines: CodeLine[];
}

export interface ChangedCode {
  files: CodeFile[];
  /** Changed source files that no recorder can follow. */
  foreign: string[];
}
