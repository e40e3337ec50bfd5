import { readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { execa } from "execa";
import { quote } from "shell-quote";
import { errorMessage } from "../domain/errors";
import type { Isolation } from "../domain/execution";
import { oneLine } from "../domain/text";
import { bubblewrapProgram, CONFINEMENT } from "./bubblewrap";
import { wrapInRuntime } from "./runtime";

export interface DetectedIsolation {
  isolation: Isolation;
  /** Why there is no sandbox, in one sentence with the fix. */
  problem?: string;
}

const TRIAL = ["--ro-bind", "/", "/", ...CONFINEMENT];

/** The best sandbox of this machine. It is really tried. */
export async function detectIsolation(): Promise<DetectedIsolation> {
  if (process.platform === "darwin") return tryRuntime();
  if (process.platform === "win32") {
    return {
      isolation: "none",
      problem: "Native Windows has no sandbox; open the project in WSL 2 and install bubblewrap there.",
    };
  }
  if (process.platform !== "linux") {
    return { isolation: "none", problem: "This system has no supported sandbox; use Linux with bubblewrap, or macOS." };
  }
  const trial = await execa(bubblewrapProgram(), [...TRIAL, "true"], { reject: false, timeout: 10_000 });
  if (!trial.failed) return { isolation: "bubblewrap" };
  return { isolation: "none", problem: await explain(trial.code, trial.stderr) };
}

/** Starts our own Node under the profile, as every run will. */
async function tryRuntime(): Promise<DetectedIsolation> {
  try {
    const access = { network: false, writable: [], readable: [dirname(dirname(process.execPath))], hidden: [] };
    const [program = "", ...args] = await wrapInRuntime(quote([process.execPath, "-e", "0"]), access);
    const env = { PATH: process.env.PATH, ELECTRON_RUN_AS_NODE: "1" };
    const trial = await execa(program, args, { cwd: "/", env, extendEnv: false, reject: false, timeout: 30_000 });
    if (trial.failed) throw new Error(trial.stderr || `it ended with ${trial.signal ?? trial.exitCode ?? trial.code}`);
    return { isolation: "sandbox-runtime" };
  } catch (error) {
    const problem = `The sandbox of macOS does not start (${oneLine(errorMessage(error), 200)}); it cannot start inside another, such as a coding agent's, so try from a plain terminal.`;
    return { isolation: "none", problem };
  }
}

async function explain(code: string | undefined, complaint = ""): Promise<string> {
  if (code === "ENOENT") {
    return 'The sandbox needs bubblewrap, which is not installed; run "sudo apt install bubblewrap" or your system\'s equivalent.';
  }
  const restriction = await readFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "utf8").catch(() => "");
  // A container shows its host's setting, but is refused earlier and in other words, by its own filter.
  if (restriction.trim() === "1" && /uid map|RTM_NEWADDR/.test(complaint)) {
    return 'AppArmor keeps bubblewrap from making a sandbox; give bwrap a profile that allows "userns", or run "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0".';
  }
  const said = complaint.trim().split("\n")[0];
  return `Bubblewrap cannot make a sandbox here (${said}); allow user namespaces with "sudo sysctl user.max_user_namespaces=15000", or start the container with --privileged.`;
}
