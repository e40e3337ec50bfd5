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
  /** Set where it compares with `true` or `false` itself, so that a merely truthy value fails. */
  strict?: boolean;
  /** Why it cannot fail, as the end of a sentence. */
  inert?: string;
  /** The conditions that must hold for it to run. */
  guards: string[];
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
  stubs: Stub[];
  /** The names that it can reach a call of. */
  calls: Set<string>;
}

export interface TestFile extends Omit<Parsed, "root"> {
  path: string;
  routines: Routine[];
}

/** A condition that whoever runs the tests can set, as a CI system does. */
export const ENVIRONMENT = /\b(env|_?ENV|environ|[gG]etenv|LookupEnv|getProperty|GetEnvironmentVariable)\b/;

/** The same for two assertions that say the same thing in the same variables, whatever their library or message. */
export function assertionKey({ form, relation, subject, expected, tolerance }: Assertion): string {
  return JSON.stringify([form, relation, subject, expected, tolerance]);
}

/** The same for two assertions that say the same thing of values computed in the same way. */
export function resolvedKey(assertion: Assertion): string {
  return `resolved ${assertionKey({ ...assertion, ...assertion.resolved })}`;
}
