import type { Mark, Routine } from "../model";
import type { Claim } from "../reading/claim";
import type { Syntax } from "../syntax/node";
import type { Grammar, Parsed } from "../syntax/parse";

/** A test or helper as a language declares it. Its body is read by code that all languages share. */
export interface Declaration extends Pick<Routine, "kind" | "name" | "suite" | "hasUnreadRows"> {
  node: Syntax;
  body: Syntax | undefined;
  /** Its own marks and those of its suites and file. */
  marks: Mark[];
  /** Expressions that give its cases, and cases that stand alone. */
  tables?: Syntax[];
  rows?: Syntax[];
  /** What its attributes assert, such as `#[should_panic]`. */
  claims?: { at: Syntax; claim: Claim }[];
}

/** Whether the usual runners, left at their defaults, look for tests in a file. */
export type Discovery = "all" | "some" | "none";

export interface Language {
  name: string;
  extensions: RegExp;
  grammar(path: string): Grammar;
  discovery(path: string): Discovery;
  /** Tells a source file that holds tests, in a language that keeps them beside the code. */
  inlineTests?: RegExp;
  declarations(parsed: Parsed, path: string): Declaration[];
}
