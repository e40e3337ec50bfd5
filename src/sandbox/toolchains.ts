import { existsSync } from "node:fs";
import { readFile, realpath } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join } from "node:path";
import type { Dependency } from "./dependencies";
import { isWithin, listEntries } from "./files";

/** What commands may see of the host besides the system's folders. */
export interface Toolchains {
  programs: string[];
  /** Package caches, which tools expect to be able to write. */
  caches: string[];
}

export const SYSTEM_FOLDERS = words(`/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /snap /sys /nix/store
  /gnu/store /run/current-system /var/cache/fontconfig /home/linuxbrew/.linuxbrew`);

/** Variables that name where a toolchain is installed. */
export const TOOLCHAIN_VARIABLES = words(`JAVA_HOME M2_HOME MAVEN_HOME GRADLE_HOME GOROOT RUSTUP_HOME PYENV_ROOT
  RBENV_ROOT NVM_DIR VOLTA_HOME ASDF_DIR ASDF_DATA_DIR DOTNET_ROOT ANDROID_HOME GEM_HOME CONDA_PREFIX VIRTUAL_ENV
  COREPACK_HOME PLAYWRIGHT_BROWSERS_PATH SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE`);

const HOME_PROGRAMS = words(`.nvm .volta .fnm .pyenv .rbenv .rustup .asdf .sdkman/candidates .jdks .bun/bin .deno/bin
  .local/lib .local/share/fnm .local/share/mise .local/share/uv/python .local/share/uv/tools .local/share/pipx
  .local/share/pnpm/.tools .local/share/virtualenvs .local/share/gem .local/pipx .cache/ms-playwright .cache/puppeteer
  .cache/Cypress .cache/pypoetry/virtualenvs Library/Caches/ms-playwright Library/Caches/pypoetry/virtualenvs
  Library/Python Library/Java .tool-versions .python-version .nvmrc`);

const HOME_CACHES = words(`.npm/_cacache .npm/_npx .cache/node/corepack .cache/yarn .yarn/berry/cache .cache/pip
  .local/share/pnpm/store .bun/install/cache .cache/uv .cache/deno .m2/repository .m2/wrapper .gradle/caches
  .gradle/wrapper .nuget/packages .pub-cache/hosted Library/pnpm/store`);

const CREDENTIALS = words(".ssh .gnupg .aws .azure .kube .docker .password-store");
const SECRET = /token|password|secret|credential|\[env\]|:\/\/[^/\s]*@/i;

/** Finds the programs on PATH with the installations that they belong to, and the usual version managers and caches. */
export async function findToolchains(
  root: string,
  dependencies: Dependency[],
  further: string[] = [],
): Promise<Toolchains> {
  const home = homedir();
  const { env } = process;
  const cargo = env.CARGO_HOME ?? join(home, ".cargo");
  // WSL appends the PATH of Windows, whose programs cannot run in the sandbox.
  const onPath = (env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder) && !/^\/mnt\/.\//.test(folder));
  const environments = [...dependencies.map(({ source }) => source), ...(env.VIRTUAL_ENV ? [env.VIRTUAL_ENV] : [])];
  const folders = [
    ...onPath,
    ...further,
    dirname(process.execPath),
    ...(await Promise.all(environments.map(interpreterFolder))).flat(),
  ];
  const linked = await Promise.all(folders.filter((folder) => !/^(\/usr)?\/s?bin$/.test(folder)).map(linkTargets));
  const cargoSettings = join(cargo, "config.toml");

  const programs = [
    ...folders.map((folder) => findInstallation(folder) ?? folder),
    ...linked
      .flat()
      .map((file) => /^.*?\/node_modules(?=\/)/.exec(file)?.[0] ?? findInstallation(dirname(file)) ?? file),
    ...TOOLCHAIN_VARIABLES.flatMap((name) => env[name] ?? []),
    ...HOME_PROGRAMS.map((path) => join(home, path)),
    // Cargo files its cache under the name of the mirror that this file sets.
    ...(SECRET.test(await readFile(cargoSettings, "utf8").catch(() => "")) ? [] : [cargoSettings]),
  ];
  const caches = [
    ...HOME_CACHES.map((path) => join(home, path)),
    join(cargo, "registry"),
    join(cargo, "git"),
    env.GOMODCACHE ?? join(env.GOPATH ?? join(home, "go"), "pkg/mod"),
  ];
  const mayShow = (path: string): boolean =>
    isAbsolute(path) &&
    existsSync(path) &&
    !isWithin(root, path) &&
    ![home, root, tmpdir(), "/run", "/var/run", join(home, ".config")].some((kept) => isWithin(path, kept)) &&
    !CREDENTIALS.some((folder) => isWithin(join(home, folder), path));
  const present = [...new Set(programs)].filter(mayShow);
  const real = await Promise.all(present.map((path) => realpath(path)));
  const safe = present.flatMap((path, index) => (mayShow(real[index] ?? "") ? [path, real[index] ?? ""] : []));
  return { programs: outermost(safe), caches: caches.filter(mayShow) };
}

/** The folder above a `bin`, if it looks like one program's own and not like a project or a shared place. */
function findInstallation(folder: string): string | undefined {
  const prefix = dirname(folder);
  const has = (name: string): boolean => existsSync(join(prefix, name));
  // A version manager such as pyenv is a git clone, and need not be in this user's home.
  if (basename(folder) === "shims" && has("libexec") && has("versions")) return prefix;
  if (!/^(s?bin|condabin)$/.test(basename(folder)) || [homedir(), join(homedir(), ".local")].includes(prefix)) return;
  return (has("lib") || has("libexec")) && !has(".git") && !has(".env") ? prefix : undefined;
}

async function linkTargets(folder: string): Promise<string[]> {
  const links = (await listEntries(folder)).filter((entry) => entry.isSymbolicLink());
  return (await Promise.all(links.map(({ name }) => realpath(join(folder, name)).catch(() => [])))).flat();
}

/** A virtual environment holds only a link to its Python. */
async function interpreterFolder(environment: string): Promise<string[]> {
  const settings = await readFile(join(environment, "pyvenv.cfg"), "utf8").catch(() => "");
  const folder = /^home\s*=\s*(.*\S)/m.exec(settings)?.[1];
  return folder ? [folder] : [];
}

function outermost(paths: string[]): string[] {
  const kept: string[] = [];
  for (const path of [...new Set(paths)].sort((first, second) => first.length - second.length)) {
    if (![...SYSTEM_FOLDERS, ...kept].some((outer) => isWithin(outer, path)) || isWithin(homedir(), path))
      kept.push(path);
  }
  return kept.filter((path) => !kept.some((outer) => outer !== path && isWithin(outer, path)));
}

export function words(text: string): string[] {
  return text.trim().split(/\s+/);
}
