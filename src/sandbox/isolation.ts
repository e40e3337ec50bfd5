import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { execa } from "execa";
import type { Isolation } from "../domain/execution";
import { bubblewrapProgram, CONFINEMENT } from "./bubblewrap";

export interface DetectedIsolation {
  isolation: Isolation;
  /** Why there is no sandbox, in one sentence with the fix. */
  problem?: string;
}

const TRIAL = ["--ro-bind", "/", "/", ...CONFINEMENT];

/** The best sandbox of this machine. On Linux it is really tried. */
export async function detectIsolation(): Promise<DetectedIsolation> {
  if (process.platform === "darwin" && existsSync("/usr/bin/sandbox-exec")) return { isolation: "sandbox-runtime" };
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

async function explain(code: string | undefined, complaint = ""): Promise<string> {
  if (code === "ENOENT") {
    return 'The sandbox needs bubblewrap, which is not installed; run "sudo apt install bubblewrap" or your system\'s equivalent.';
  }
  const restriction = await readFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "utf8").catch(() => "");
  if (restriction.trim() === "1") {
    return 'AppArmor keeps bubblewrap from making a sandbox; give bwrap a profile that allows "userns", or run "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0".';
  }
  const said = complaint.trim().split("\n")[0];
  return `Bubblewrap cannot make a sandbox here (${said}); allow user namespaces with "sudo sysctl user.max_user_namespaces=15000", or start the container with --privileged.`;
}
