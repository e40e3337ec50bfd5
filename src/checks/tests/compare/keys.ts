import type { Assertion } from "../model";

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
