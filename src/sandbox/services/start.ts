import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { cp, mkdir, rename } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { sharesPorts } from "../../domain/execution";
import { say } from "../../domain/message";
import { portVariable } from "../../domain/services";
import { HOST, type Installed } from "../../domain/services/kind";
import type { ServiceLack } from "../../domain/services/lack";
import { quoteLog } from "../../domain/text";
import type { Connection } from "../connection";
import { listEntries, removeFolder } from "../files";
import type { Plan } from "../plan";
import type { ServicePlace } from "../supervisor/protocol";
import { locateTemporary } from "../temporary";
import { explainInstall } from "./find";
import type { Server } from "./plan";
import { type Address, combineVariables, expand, type Variables } from "./variables";

/** The services of one supervisor, with which they end. */
export interface Services {
  addresses: Address[];
  /** What commands get. */
  variables: Variables;
  /** The services that did not start. */
  failures: ServiceLack[];
  /** Starts the user's own, which may need what the setup command builds. */
  startOwn(): Promise<void>;
  /** Stops the servers, and leaves their data for the next supervisor of this plan. */
  handOver(): Promise<void>;
}

/** In the temporary folder, which the host and the next supervisor see too. */
const HANDED_OVER = ".taskverify-handed-over";
const TEMPLATE = ".taskverify-template";

/** Starts the servers, and gives later commands the project's variables. Call it before any of those has run. */
export async function startServices(connection: Connection, plan: Plan, network: boolean): Promise<Services> {
  const { servers, own, config } = plan.services;
  const isShared = sharesPorts(plan.isolation, network);
  const failures: ServiceLack[] = [];
  const addresses: Address[] = [];

  async function start(server: Server, port: number): Promise<void> {
    const { kind, installed } = server;
    if (!installed) return void failures.push({ name: kind.title, ...explainInstall(kind) });
    const place = placeFor(plan, installed);
    const problem = (await prepare(connection, plan, server, installed, place)) ?? (await launch(installed));
    if (problem !== null) failures.push(describeFailure(kind.title, problem));

    function launch(program: Installed): Promise<string | null> {
      const isHandedOver = existsSync(join(plan.layers, "tmp", HANDED_OVER, kind.name));
      const from = isHandedOver
        ? join(plan.places.temporary, HANDED_OVER, kind.name)
        : join(plan.services.templates, server.key);
      const { name, files, journal, ready, stop, quit } = kind;
      const argv = [program.server, ...kind.start(program, place.data, port)];
      return connection.call("startServer", { ...place, name, files, journal, ready, stop, quit, argv, from });
    }
  }

  if (servers.length > 0 && chooseDisguise(plan) === "user") {
    // The user nobody cannot enter root's cache. Like that, this folder is cleared when the sandbox closes.
    await removeFolder(locateTemporary(plan.layers));
    await mkdir(locateTemporary(plan.layers), { mode: 0o711 });
  }
  const ports = await findFreePorts(own.length + (isShared ? servers.length : 0));
  await Promise.all(
    servers.map((server, index) => {
      const port = ports[own.length + index] ?? server.kind.port;
      addresses.push({ kind: server.kind, port });
      return start(server, port);
    }),
  );
  await removeFolder(join(plan.layers, "tmp", HANDED_OVER));

  const ownPorts = Object.fromEntries(own.map((service, index) => [portVariable(service), `${ports[index]}`]));
  const variables = combineVariables({ ...plan.services, own: ownPorts, config }, addresses, isShared);
  const programs = servers.flatMap(({ installed }) => (installed ? [join(installed.prefix, "bin")] : []));
  await connection.call("furnish", { variables: { ...variables, TASKVERIFY_THROWAWAY_DATA: "1" }, programs });

  return {
    addresses,
    variables,
    failures,
    async startOwn() {
      for (const [index, { name, start, ready, ready_timeout_s }] of own.entries()) {
        const data = dataFolder(plan);
        const environment = { SERVICE_PORT: `${ports[index]}`, SERVICE_DATA: data };
        const problem = await connection.call("startOwnService", {
          data,
          environment,
          start,
          ready: /^https?:/.test(ready)
            ? expand(ready.replace(/\$(\w+)/g, "$${$1}"), { ...variables, ...environment })
            : ready,
          sharesPorts: isShared,
          timeoutMs: ready_timeout_s * 1000,
        });
        if (problem !== null) failures.push(describeFailure(name, problem));
      }
    },
    handOver: () => connection.call("saveServers", { to: join(plan.places.temporary, HANDED_OVER) }),
  };
}

/** Makes the empty data folder that later runs copy, unless it is there. Resolves to what went wrong, or null. */
async function prepare(
  connection: Connection,
  plan: Plan,
  { kind, key }: Server,
  installed: Installed,
  place: ServicePlace,
): Promise<string | null> {
  const { templates } = plan.services;
  if (existsSync(join(templates, key))) return null;
  const name = `${TEMPLATE}-${kind.name}`;
  const steps = kind.prepare(installed, place.data);
  const problem = await connection.call("prepareServer", { ...place, steps, to: join(plan.places.temporary, name) });
  if (problem !== null) return problem;
  for (const { name: old } of await listEntries(templates))
    if (old.startsWith(`${kind.name}-`) && old !== key) await removeFolder(join(templates, old));
  // The temporary folder may lie on another volume than the cache, and a template has to appear whole.
  const [made, inCache] = [join(plan.layers, "tmp", name), join(plan.layers, name)];
  await rename(made, inCache).catch(() => cp(made, inCache, { recursive: true }).then(() => removeFolder(made)));
  // Another run may have made it meanwhile.
  await rename(inCache, join(templates, key)).catch(() => removeFolder(inCache));
  return null;
}

function chooseDisguise({ isolation }: Plan): ServicePlace["disguise"] {
  if (process.getuid?.() !== 0) return undefined;
  return isolation === "none" ? "user" : "namespace";
}

/** A server gets none of the project's variables or programs. */
function placeFor(plan: Plan, { server }: Installed): ServicePlace {
  const disguise = chooseDisguise(plan);
  const data = dataFolder(plan, disguise === "user" ? locateTemporary(plan.layers) : undefined);
  const environment = {
    PATH: [dirname(server), "/usr/bin", "/bin"].join(delimiter),
    LC_ALL: process.platform === "linux" ? "C.UTF-8" : "en_US.UTF-8",
    TMPDIR: disguise === "user" ? "/tmp" : dirname(data),
    SYSTEMROOT: process.env.SYSTEMROOT,
  };
  return { data, disguise, environment };
}

/** With bubblewrap it lies in the sandbox's own memory, which the kernel frees however the run ends. */
function dataFolder(plan: Plan, parent = plan.isolation === "bubblewrap" ? "/dev/shm" : plan.places.temporary): string {
  // MySQL overlooks a folder whose name begins with a dot.
  return join(parent, `taskverify-data-${randomUUID().slice(0, 8)}`);
}

async function findFreePorts(count: number): Promise<number[]> {
  const listeners = Array.from({ length: count }, () => createServer().listen(0, HOST));
  await Promise.all(listeners.map((listener) => once(listener, "listening")));
  const ports = listeners.map((listener) => (listener.address() as AddressInfo).port);
  await Promise.all(listeners.map((listener) => once(listener.close(), "close")));
  return ports;
}

function describeFailure(name: string, output: string): ServiceLack {
  return { name, ...say("The service {0} did not start: {1}", name, quoteLog(output)) };
}
