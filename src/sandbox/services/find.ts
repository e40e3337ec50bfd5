import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { type Message, say } from "../../domain/message";
import type { Installed, ServiceKind } from "../../domain/services/kind";
import { isWithin, listEntries } from "../files";
import { words } from "../toolchains";

const HOMEBREW = words("/opt/homebrew /usr/local /home/linuxbrew/.linuxbrew");
const CONDA = words("miniforge3 miniconda3 anaconda3 micromamba .local/share/mamba .conda .pixi");

/** A service's server: the one on PATH, else the newest where packages put it. None comes from the repository at `root`. */
export async function findService(kind: ServiceKind, root: string): Promise<Installed | undefined> {
  const places = [
    ...(process.env.PATH ?? "").split(delimiter),
    ...kind.folders,
    ...HOMEBREW.flatMap((prefix) => kind.schemes.map((name) => `${prefix}/opt/${name}*/bin`)),
    ...CONDA.flatMap((name) => [`${homedir()}/${name}/bin`, `${homedir()}/${name}/envs/*/bin`]),
  ];
  const names = kind.servers.map((name) => (process.platform === "win32" ? `${name}.exe` : name));
  for (const place of places.filter((each) => isAbsolute(each) && !isWithin(root, each))) {
    const files = (await expand(place)).flatMap((folder) => names.map((name) => join(folder, name)));
    const server = files.find((file) => existsSync(file));
    if (!server) continue;
    const realServer = await realpath(server);
    return { server, realServer, prefix: dirname(dirname(realServer)) };
  }
  return undefined;
}

/** One sentence for a service that `findService` did not find. */
export function explainInstall({ title, packages }: ServiceKind): Message {
  const commands: Record<string, string> = {
    darwin: `brew install ${packages.brew}`,
    linux: `sudo apt install ${packages.apt}`,
  };
  const command = commands[process.platform] ?? `conda install -c conda-forge ${packages.conda}`;
  return say('{0} is not installed; run "{1}" or your system\'s equivalent.', title, command);
}

/** A place may have one name that ends in "*". The highest version comes first. */
async function expand(place: string): Promise<string[]> {
  const [, folder, start = "", rest = ""] = /^(.*)\/([^/]*)\*(.*)$/.exec(place) ?? [];
  if (!folder) return [place];
  const names = (await listEntries(folder)).map(({ name }) => name).filter((name) => name.startsWith(start));
  return names.sort((a, b) => b.localeCompare(a, "en", { numeric: true })).map((name) => join(folder, name, rest));
}
