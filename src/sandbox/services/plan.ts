import { mkdir, stat } from "node:fs/promises";
import { join } from "node:path";
import type { OwnService } from "../../domain/config";
import { digest } from "../../domain/hash";
import { SERVICE_KINDS } from "../../domain/services";
import type { Installed, ServiceKind } from "../../domain/services/kind";
import { cacheFolder } from "../../git/objects";
import type { SandboxOptions } from "../types";
import { findService } from "./find";
import { readEnvWithBlanks, type Variables } from "./variables";

/** The services and variables of a project, which are the same on every side. */
export interface ServicesPlan {
  servers: Server[];
  own: OwnService[];
  files: Variables;
  placeholders: string[];
  config: Variables;
  /** The folder of the servers' empty data folders. */
  templates: string;
  /** The user's own services that start on the base and not on the branch, which is no lack of this machine. */
  brokenByWork: string[];
}

export interface Server {
  kind: ServiceKind;
  installed?: Installed;
  /** Identifies the program and how its empty data folder is made. */
  key: string;
}

export async function planServices(options: SandboxOptions): Promise<ServicesPlan> {
  const { work, services = [], env = {}, passEnvironment = [] } = options;
  const kinds = [...new Set(services)].flatMap((service) => SERVICE_KINDS.filter(({ name }) => name === service));
  const servers = await Promise.all(
    kinds.map(async (kind) => {
      const installed = await findService(kind, work.repository.root);
      const made = installed && [(await stat(installed.server)).mtimeMs, installed, kind.prepare(installed, "")];
      return { kind, installed, key: `${kind.name}-${digest([made]).slice(0, 12)}` };
    }),
  );
  const templates = join(cacheFolder(work.repository), "services");
  if (servers.length > 0) await mkdir(templates, { recursive: true });
  const own = services.filter((service) => typeof service !== "string");
  const { variables, placeholders } = await readEnvWithBlanks(work.baseFiles);
  const files = Object.entries(variables).filter(([name]) => !passEnvironment.includes(name));
  return { servers, own, files: Object.fromEntries(files), placeholders, config: env, templates, brokenByWork: [] };
}
