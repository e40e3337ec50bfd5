import { randomInt } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { detectIsolation, openSandbox } from "../../src/sandbox";
import { capture } from "../git/support.mjs";

export const detected = await detectIsolation();

export function needsBubblewrap(context) {
  if (detected.isolation !== "bubblewrap") context.skip(detected.problem ?? "needs bubblewrap");
}

/** A sandbox that closes with the test, with `sh(command, request)` as a short form of `run`. */
export async function benchFor({ root }, options = {}) {
  const sandbox = await openSandbox({
    work: await capture(root),
    isolation: "bubblewrap",
    sideEffects: "workspace",
    generated: [],
    signal: new AbortController().signal,
    ...options,
  });
  onTestFinished(() => sandbox.close());
  return {
    ...sandbox,
    sh: (command, request) => sandbox.run({ command, on: "branch", timeoutMs: 30_000, ...request }),
  };
}

/** A command that sleeps, and a count of the processes on the machine that run it. */
export function sleeper() {
  const seconds = `120.${randomInt(1e9)}`;
  const isIt = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8") === `sleep\0${seconds}\0`;
    } catch {
      return false;
    }
  };
  return { command: `sleep ${seconds}`, count: () => readdirSync("/proc").filter(isIt).length };
}
