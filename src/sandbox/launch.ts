import { mkdir } from "node:fs/promises";
import { homedir } from "node:os";
import { join, relative } from "node:path";
import { quote } from "shell-quote";
import { SERVICE_KINDS } from "../domain/services";
import { bubblewrapArguments, bubblewrapProgram } from "./bubblewrap";
import { linkGradles, listShownCaches } from "./caches";
import type { Launch } from "./connection";
import { environmentFor, furnishHome, shellCommand } from "./environment";
import { isWithin, placeLink } from "./files";
import { capProcesses, readLimits } from "./limits";
import type { Plan } from "./plan";
import { wrapInRuntime } from "./runtime";
import type { Settings } from "./supervisor/protocol";
import { listOwnFolders, makeOwnFolders } from "./temporary";

/** How to start the supervisor for a plan. Call it only while no sandbox of that plan is running. */
export async function launchFor(plan: Plan, network: boolean): Promise<Launch> {
  const { places } = plan;
  if (plan.isolation === "sandbox-runtime") await makeOwnFolders(plan.layers);
  for (const name of ["home", "tmp"]) await mkdir(join(plan.layers, name), { recursive: true });
  await furnishHome(join(plan.layers, "home"), network);
  await linkGradles(plan);

  const contained = plan.isolation === "bubblewrap";
  const settings: Settings = {
    contained,
    shell: shellCommand(),
    temporary: contained ? "/dev/shm" : places.temporary,
    limits: readLimits(),
  };
  const supervisor = [process.execPath, join(places.dist, "supervisor.js"), JSON.stringify(settings)];
  const environment = environmentFor(plan, network);
  if (plan.isolation === "none") return { argv: supervisor, directory: plan.checkout.tree, environment };
  const argv = contained
    ? [
        bubblewrapProgram(),
        ...(await bubblewrapArguments(plan, network)),
        "--",
        ...capProcesses(supervisor, settings.limits),
      ]
    : await confineInRuntime(plan, network, supervisor);
  return { argv, directory: plan.layers, environment };
}

async function confineInRuntime(plan: Plan, network: boolean, argv: string[]): Promise<string[]> {
  const { places, repository, checkout } = plan;
  const tools = [...plan.toolchains.programs, ...listShownCaches(plan, network), ...plan.readablePaths];
  // Tools look for their installations and caches under HOME, which is a throwaway folder here.
  const inHome = tools.filter((path) => isWithin(homedir(), path));
  for (const path of inHome.filter((each) => !inHome.some((outer) => outer !== each && isWithin(outer, each))))
    await placeLink(places.home, relative(homedir(), path), path);

  return wrapInRuntime(`cd ${quote([checkout.tree])} && TMPDIR=${quote([places.temporary])} exec ${quote(argv)}`, {
    network,
    writable: [checkout.tree, plan.scratch, places.home, ...listOwnFolders(plan.layers)],
    readable: [...tools, plan.gitDirectory, plan.historyFolder, plan.probes, places.dist],
    hidden: [repository.root, repository.commonDirectory],
    sharedMemory: plan.services.servers.length + plan.services.own.length > 0,
    closedPorts: listClosedPorts(plan, network),
  });
}

/** What listens at a service's usual port is the user's own server, unless it is one that the config starts by hand. */
function listClosedPorts({ services: { servers, own } }: Plan, network: boolean): number[] {
  const kinds = network || own.length > 0 ? servers.map(({ kind }) => kind) : SERVICE_KINDS;
  return kinds.map(({ port }) => port);
}
