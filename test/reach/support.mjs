import { resolve } from "node:path";
import { findChangedCode } from "../../src/checks/reach/changed-code";
import { capture } from "../git/support.mjs";
import { benchFor, detected } from "../sandbox/support.mjs";

/** A sandbox that records the changed code. `ran(command)` gives the lines that a successful command ran, by file. */
export async function recording(repository, options) {
  const work = await capture(repository.root);
  const { files } = await findChangedCode(work, work.changes);
  const sandbox = await benchFor(repository, { isolation: detected.isolation, watched: files, ...options });
  const record = async (command, request) => {
    const result = await sandbox.sh(command, { recorded: true, timeoutMs: 100_000, ...request });
    if (result.exitCode !== 0 && !request?.background) throw new Error(`${command}\n${result.output}`);
    return result;
  };
  return { ...sandbox, record, ran: async (command, request) => (await record(command, request)).reach.ran };
}

export const lines = (...each) => `${each.join("\n")}\n`;

/** Our own packages, which lend the test projects a bundler, a compiler and a test runner. */
export const TOOLS = resolve("node_modules");
