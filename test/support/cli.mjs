import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { text } from "node:stream/consumers";

export const CLI = resolve("dist/cli.js");
export const DUMMY_KEY = "sk-dummy-key-for-tests";

/** Starts the built CLI in `directory`. With `model`, it is pointed at that scripted endpoint with a dummy key. */
export function startCli(directory, args, { model, env, input = "" } = {}) {
  const endpoint = model ? { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: DUMMY_KEY } : {};
  const child = spawn(process.execPath, [CLI, ...args], {
    cwd: directory,
    env: { ...process.env, ...endpoint, ...env },
  });
  child.stdin.on("error", () => {}).end(input);
  const ended = Promise.all([once(child, "exit"), text(child.stdout), text(child.stderr)]).then(
    ([[code], stdout, stderr]) => ({
      code,
      stdout,
      stderr,
      json() {
        if (!stdout) throw new Error(`No output (exit ${code}): ${stderr}`);
        return JSON.parse(stdout);
      },
    }),
  );
  return { child, ended };
}

export function cli(directory, args, options) {
  return startCli(directory, args, options).ended;
}
