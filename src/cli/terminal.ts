import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { styleText } from "node:util";
import { UserError } from "../domain/errors";
import type { Emit } from "../domain/events";
import { count, oneLine, plainText } from "../domain/text";
import type { Paint } from "../reports/terminal";
import { formatCost } from "../reports/words";

/**
 * CI runners obey "##[", "##vso[" or "##teamcity[" anywhere in a line, and "::" at its start. Some compare text in a way
 * that skips invisible characters. The environment is not asked, since a container hides the runner's variables.
 */
const COMMAND_IN_LINE = /#\p{Cf}*#(?=[\w\p{Cf}]*\[)/gu;
const COMMAND_AT_START = /(?:^|[\r\n])(?:[^\S\r\n]|[\u0085\p{Cf}])*:(?=\p{Cf}*:)/gu;

/** All that the CLI prints passes through here. A space takes the meaning out of a log command and leaves it readable. */
function write(stream: NodeJS.WriteStream, text: string): void {
  const inert = text.replace(COMMAND_IN_LINE, "$& ").replace(COMMAND_AT_START, "$& ");
  stream.write(inert.endsWith("\n") ? inert : `${inert}\n`);
}

/** Data goes to stdout. */
export function print(text: string): void {
  write(process.stdout, text);
}

export function printJson(value: unknown): void {
  printJsonText(JSON.stringify(value, null, 2));
}

/** Escapes, in place of changing, what a runner or a terminal would obey, so that it parses to the same values. */
export function printJsonText(json: string): void {
  const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  print(
    json
      .replace(COMMAND_IN_LINE, (marks) => marks.replaceAll("#", escapeUnit))
      .replace(/[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g, escapeUnit),
  );
}

/** Stdout for a library that writes one JSON message at a time. */
export function jsonOutput(): Writable {
  return new Writable({
    write(message, _encoding, done) {
      printJsonText(String(message));
      done();
    },
  });
}

/** Progress, questions and errors go to stderr. */
export function tell(text: string): void {
  write(process.stderr, plainText(text));
}

export const paint: Paint = (tone, text) =>
  process.stdout.isTTY && process.stdout.hasColors() ? styleText(tone, text) : text;

export function showProgress(): Emit {
  let cost = "";
  return (event) => {
    if (event.type === "started") {
      tell(
        `Comparing ${event.branch || "HEAD"} with ${event.base.label} (${event.base.commit.slice(0, 7)}): ${count(event.changedFiles, "changed file")}`,
      );
    } else if (event.type === "payer") {
      const { turns, minutes, usd } = event.limits;
      const money = event.isUnpriced ? "and none on money, as its price is not known" : `$${usd}`;
      tell(`Asking ${event.model}, paid for by ${event.payer}. Limits: ${turns} turns, ${minutes} minutes, ${money}.`);
    } else if (event.type === "usage") cost = ` [${formatCost(event.usage.costUsd)}]`;
    else if (event.type === "activity") tell(`  ${oneLine(event.text)}${cost}`);
    else if (event.type === "notice") tell(oneLine(event.text));
  };
}

let interrupted: AbortSignal | undefined;

/**
 * Aborts on the first interrupt, so that the run can end its processes and report. The second ends the program at once.
 * Every stage of a command gets the same signal, so an interrupt that comes between two is not lost.
 */
export function interruptSignal(): AbortSignal {
  if (interrupted) return interrupted;
  const controller = new AbortController();
  interrupted = controller.signal;
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(name, () => (controller.signal.aborted ? process.exit(2) : controller.abort()));
  }
  return controller.signal;
}

export function isInteractive(): boolean {
  return Boolean(process.stdin.isTTY && process.stderr.isTTY);
}

export async function confirm(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  try {
    return /^y(es)?$/i.test((await Promise.race([terminal.question(`${plainText(question)} [y/N] `), closed])).trim());
  } finally {
    terminal.close();
  }
}

/**
 * Lets an act through only on a person's word: a yes at a terminal or, in CI, the hash of the contract that a reviewer
 * approved. Every report holds that hash, so anywhere else it would be a password that the agent knows.
 */
export async function requirePerson(question: string, hash?: string, expected?: string): Promise<void> {
  if (hash !== undefined && isInCi()) {
    if (hash === expected) return;
    throw new UserError(
      "needs-person",
      "That hash is not this contract's, so the contract has changed since it was approved; review it again.",
    );
  }
  if (!isInteractive())
    throw new UserError("needs-person", "This takes a person: do it in the editor or an interactive terminal.");
  if (!(await confirm(question))) throw new UserError("needs-person", "Nothing was changed.");
}

/** Azure Pipelines and older Jenkins do not set CI. */
function isInCi(): boolean {
  return ["CI", "TF_BUILD", "JENKINS_URL"].some((name) => !/^(|0|false)$/i.test(process.env[name] ?? ""));
}
