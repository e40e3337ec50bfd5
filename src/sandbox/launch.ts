import { existsSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import type { Isolation } from "../domain/execution";
import { bubblewrapArguments, bubblewrapProgram, CONFINEMENT } from "./bubblewrap";
import type { Launch } from "./connection";
import { environmentFor, furnishHome, shellCommand } from "./environment";
import type { Plan } from "./plan";
import { wrapInRuntime } from "./sandbox-runtime";
import type { Settings } from "./supervisor/protocol";

/** How to start the supervisor for a plan. Call it only while no sandbox of that plan is running. */
export async function launchFor(plan: Plan, network: boolean): Promise<Launch> {
  const { places } = plan;
  for (const name of ["home", "tmp"]) await mkdir(join(plan.layers, name), { recursive: true });
  await furnishHome(join(plan.layers, "home"), network);

  const contained = plan.isolation === "bubblewrap";
  const settings: Settings = { contained, shell: shellCommand(), temporary: contained ? "/dev/shm" : places.temporary };
  const supervisor = [process.execPath, join(places.dist, "supervisor.js"), JSON.stringify(settings)];
  const environment = environmentFor(plan, network);
  if (plan.isolation === "none") return { argv: supervisor, directory: plan.checkout.tree, environment };
  const argv = contained
    ? [bubblewrapProgram(), ...(await bubblewrapArguments(plan, network)), "--", ...supervisor]
    : await wrapInRuntime(plan, network, supervisor);
  return { argv, directory: plan.layers, environment };
}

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
