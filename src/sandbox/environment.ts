import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename, delimiter, dirname, join } from "node:path";
import { locateGradle } from "./caches";
import { isPythonEnvironment } from "./dependencies";
import { isWithin, makePlace } from "./files";
import type { Plan } from "./plan";
import { TOOLCHAIN_VARIABLES, words } from "./toolchains";

const ALLOWED = new Set([
  ...TOOLCHAIN_VARIABLES,
  ...words(`LANG LANGUAGE LC_ALL LC_CTYPE TZ USER LOGNAME CARGO_HOME RUSTUP_TOOLCHAIN PYENV_VERSION RBENV_VERSION GOPATH
    GOMODCACHE GEM_PATH DEVELOPER_DIR SDKROOT NIX_LD NIX_LD_LIBRARY_PATH
    SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERPROFILE USERNAME APPDATA LOCALAPPDATA PROGRAMDATA PROGRAMFILES
    PROGRAMFILES(X86) PROCESSOR_ARCHITECTURE NUMBER_OF_PROCESSORS`),
]);

/** Where packages come from. These pass only with the network, and only if they hold no login. */
const SOURCES = /^((HTTPS?|ALL|NO)_PROXY|NPM_CONFIG_REGISTRY|PIP_INDEX_URL|UV_DEFAULT_INDEX|GOPROXY)$/;

/** Package managers use what is installed at once, rather than trying the network for a minute. */
const OFFLINE = {
  npm_config_fetch_retries: "0",
  pnpm_config_verify_deps_before_run: "false",
  PIP_RETRIES: "0",
  UV_OFFLINE: "1",
  UV_NO_SYNC: "1",
  CARGO_NET_OFFLINE: "true",
  GOPROXY: "off",
};

/** Every variable that commands get. */
export function environmentFor(plan: Plan, network: boolean): Record<string, string> {
  const { places } = plan;
  const { root } = plan.repository;
  const inSnapshot = (path: string): string =>
    path.startsWith(root) && isWithin(root, path) ? places.directory + path.slice(root.length) : path;
  const inherited = (isWanted: (name: string, value: string) => boolean): Record<string, string> =>
    Object.fromEntries(
      Object.entries(process.env).flatMap(([name, value = ""]) =>
        isWanted(name, value) ? [[name, inSnapshot(value)]] : [],
      ),
    );

  const python = plan.dependencies.find(({ path, source }) => !path.includes("/") && isPythonEnvironment(source));
  const activated = python && join(places.directory, python.path);
  const path = (process.env.PATH ?? "").split(delimiter).map(inSnapshot);
  if (activated) path.unshift(join(activated, process.platform === "win32" ? "Scripts" : "bin"));
  return {
    ...inherited((name) => ALLOWED.has(name.toUpperCase())),
    ...(network ? inherited((name, value) => SOURCES.test(name.toUpperCase()) && !value.includes("@")) : {}),
    ...(network || plan.isolation === "none" ? {} : OFFLINE),
    ...(activated ? { VIRTUAL_ENV: activated } : {}),
    // Java asks the system for the home folder, not HOME. Maven would also refuse artifacts of a mirror it does not know.
    ...(/\s/.test(places.home)
      ? {}
      : { MAVEN_OPTS: `-Duser.home=${places.home} -Daether.enhancedLocalRepository.trackingFilename=_taskverify` }),
    ...locateGradle(plan),
    // These make macOS itself answer with our folders when a program asks it for the temporary or the home folder.
    ...(plan.isolation === "sandbox-runtime" && {
      DIRHELPER_USER_DIR_SUFFIX: basename(places.temporary),
      CFFIXED_USER_HOME: places.home,
    }),
    CI: "1",
    TERM: "dumb",
    // Some tools start a command line only through the shell that this names.
    ...(existsSync("/bin/bash") && { SHELL: "/bin/bash" }),
    npm_config_update_notifier: "false",
    ...inherited((name) => plan.passEnvironment.includes(name)),
    PATH: path.join(delimiter),
    HOME: places.home,
    TMPDIR: places.temporary,
    TMP: places.temporary,
    TEMP: places.temporary,
    SCRATCH: places.scratch,
    ELECTRON_RUN_AS_NODE: "1",
  };
}

/** Stands in for the user's hidden settings, where tools cannot do without. */
export async function furnishHome(home: string, network: boolean): Promise<void> {
  const files = {
    ".gitconfig": "[user]\nname = Task Verifier\nemail = taskverify@localhost\n",
    ".m2/settings.xml": `<settings><offline>${!network}</offline></settings>\n`,
  };
  for (const [path, content] of Object.entries(files)) {
    await makePlace(home, path, "file");
    await writeFile(join(home, path), content);
  }
}

/** Bash with `pipefail`. On Windows that is the one that comes with git, as the one on PATH may be WSL's; else cmd. */
export function shellCommand(): string[] {
  const options = ["--noprofile", "--norc", "-o", "pipefail", "-c"];
  if (process.platform !== "win32") return ["bash", ...options];
  const bash = (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => existsSync(join(folder, "git.exe")))
    .flatMap((folder) => [dirname(folder), dirname(dirname(folder))].map((above) => join(above, "bin", "bash.exe")))
    .find((candidate) => existsSync(candidate));
  return bash ? [bash, ...options] : [process.env.COMSPEC ?? "cmd.exe", "/d", "/s", "/c"];
}
