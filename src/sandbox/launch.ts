import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { bubblewrapArguments, bubblewrapProgram } from "./bubblewrap";
import type { Launch } from "./connection";
import { environmentFor, furnishHome, shellCommand } from "./environment";
import { locatePlaces, type Plan } from "./plan";
import { wrapInRuntime } from "./sandbox-runtime";
import type { Settings } from "./supervisor/protocol";

/** How to start the supervisor for a plan. Call it only while no sandbox of that plan is running. */
export async function launchFor(plan: Plan, network: boolean): Promise<Launch> {
  const places = locatePlaces(plan);
  for (const name of ["home", "tmp"]) await mkdir(join(plan.layers, name), { recursive: true });
  await furnishHome(join(plan.layers, "home"), network);

  const contained = plan.isolation === "bubblewrap";
  const settings: Settings = { contained, shell: shellCommand(), temporary: contained ? "/dev/shm" : places.temporary };
  const supervisor = [process.execPath, join(places.dist, "supervisor.js"), JSON.stringify(settings)];
  const environment = environmentFor(plan, places, network);
  if (plan.isolation === "none") return { argv: supervisor, directory: plan.tree, environment };
  const argv = contained
    ? [bubblewrapProgram(), ...(await bubblewrapArguments(plan, places, network)), "--", ...supervisor]
    : await wrapInRuntime(plan, places, network, supervisor);
  return { argv, directory: plan.layers, environment };
}
