import type { Finding } from "../../domain/check";
import type { Parsed } from "./reading/parse";

/** What an assertion says about its subject. `STRENGTH` in compare/assertions.ts orders them. */
export type Form =
  "equal" | "near" | "oneOf" | "partial" | "bound" | "throws" | "holds" | "vague" | "either" | "helper" | "other";

/** An assertion, in terms that are the same for every language and assertion library. */
export interface Assertion {
  line: number;
  /** As written, for messages. */
  text: string;
  form: Form;
  /** Tells apart assertions of one form, such as ">" from "<", or `contains` from `not contains`. */
  relation: string;
  subject: string;
  expected: string;
  /** The same two with each variable replaced by its definition, so that renaming or extracting one changes nothing. */
  resolved: { subject: string; expected: string };
  /** Whether code runs between the moments at which its two sides are computed, as in a check that nothing changed. */
  spansCall: boolean;
  /** The largest difference that a "near" assertion lets through. */
  tolerance?: number;
  /** Whether it also compares types; unset where the library has no such choice. */
  strict?: boolean;
  /** Why it cannot fail, as the end of a sentence. */
  inert?: string;
  /** The first function called by the code that it expects to throw, or not to; "" if that is the whole test. */
  wraps?: string;
  /** The conditions that must hold for it to run. */
  guards: string[];
  repeated: boolean;
}

/** Something that keeps a test from running, or from counting when it fails. */
export interface Mark {
  kind: "skip" | "expected-failure" | "focus";
  line: number;
  text: string;
  /** When it applies; unset if always. */
  condition?: string;
}

/** A function that a mocking library replaces. */
export interface Stub {
  name: string;
  line: number;
  text: string;
}

export interface Row {
  line: number;
  text: string;
  code: string;
}

/** A test, or another function among tests. */
export interface Routine {
  /** A hook runs around every test of its suite; a helper runs only if it is called. */
  kind: "test" | "hook" | "helper";
  name: string;
  suite: string[];
  file: string;
  line: number;
  tokens: string[];
  assertions: Assertion[];
  marks: Mark[];
  /** The cases of the tables that drive it. */
  rows: Row[];
  /** Whether it names a source of cases that could not be read. */
  hasUnreadRows?: boolean;
  stubs: Stub[];
  /** The names that it can reach a call of. */
  calls: Set<string>;
}

export interface TestFile extends Omit<Parsed, "root"> {
  path: string;
  routines: Routine[];
}

/** A finding that the rest of the change may yet turn into a warning. */
export interface Suspicion extends Finding {
  /** The code of what was lost, in which to look for names that the same change removed. */
  mentions?: string[];
  /** The routine of the base that it is about, and what became of that. */
  origin?: { before: Routine; after?: Routine };
}

/** The same for two assertions that say the same thing in the same variables, whatever their library or message. */
export function assertionKey({ form, relation, subject, expected }: Assertion): string {
  return JSON.stringify([form, relation, subject, expected]);
}

/** The same for two assertions that say the same thing of values computed in the same way. */
export function resolvedKey(assertion: Assertion): string {
  return `resolved ${assertionKey({ ...assertion, ...assertion.resolved })}`;
}

/** The strings and numbers in some code. */
export function listValues(code: string): string[] {
  return code.match(/"[^"]*"|(?<![\w#])\d[\d.]*\b/g) ?? [];
}
