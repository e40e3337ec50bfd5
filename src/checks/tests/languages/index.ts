import type { Mark, Routine } from "../model";
import type { Claim } from "../reading/claims";
import type { Grammar, Parsed } from "../reading/parse";
import type { Syntax } from "../reading/syntax";
import { csharp } from "./csharp";
import { go } from "./go";
import { java } from "./java";
import { javascript } from "./javascript";
import { php } from "./php";
import { python } from "./python";
import { ruby } from "./ruby";
import { rust } from "./rust";

const LANGUAGES = [javascript, python, go, rust, java, csharp, ruby, php];

export function findLanguage(path: string): Language | undefined {
  return LANGUAGES.find(({ extensions }) => extensions.test(path));
}

/** A test or helper as a language declares it. Its body is read by code that all languages share. */
export interface Declaration extends Pick<Routine, "kind" | "name" | "suite"> {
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

export interface Language {
  extensions: RegExp;
  grammar(path: string): Grammar;
  /** Whether the usual runners, left at their defaults, look for tests in a file. */
  discovery(path: string): "all" | "some" | "none";
  /** Tells a source file that holds tests, in a language that keeps them beside the code. */
  inlineTests?: RegExp;
  declarations(parsed: Parsed, path: string): Declaration[];
}
