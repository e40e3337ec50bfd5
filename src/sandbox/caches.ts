// Without overlays, the user's package caches can only be shown read-only, which some tools cannot live with.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { glob } from "tinyglobby";
import { placeLink } from "./files";
import type { Plan } from "./plan";
import { words } from "./toolchains";

/** uv locks its cache at every start, and needs nothing of it to run an environment that is installed. */
const ALWAYS_WRITTEN = [".cache/uv"];
/** These serve only installs, which write to them whenever they download. */
const WRITTEN_BY_DOWNLOADS = words(
  ".npm/_cacache .cache/yarn .cache/pip .local/share/pnpm/store Library/pnpm/store .bun/install/cache",
);
const OWN_GRADLE = ".gradle-throwaway";

/** The caches that commands see. For one that is left out, the tool makes a new one in the throwaway home folder. */
export function listShownCaches({ overlays, toolchains }: Plan, network: boolean): string[] {
  const leftOut = overlays ? [] : [...ALWAYS_WRITTEN, ...(network ? WRITTEN_BY_DOWNLOADS : [])];
  return toolchains.caches.filter((cache) => !leftOut.some((path) => cache === join(homedir(), path)));
}

/** Gradle writes at every start too, but can take its dependencies from a second, read-only cache. */
export function locateGradle({ overlays, isolation, places }: Plan): Record<string, string> {
  if (isolation === "none") return {};
  const caches = join(homedir(), ".gradle/caches");
  return {
    GRADLE_USER_HOME: join(places.home, overlays ? ".gradle" : OWN_GRADLE),
    ...(!overlays && existsSync(join(caches, "modules-2")) && { GRADLE_RO_DEP_CACHE: caches }),
  };
}

/** `gradlew` takes a lock beside each Gradle that it has unpacked, so those are linked into folders that it can write. */
export async function linkGradles({ overlays, isolation, layers }: Plan): Promise<void> {
  if (overlays || isolation === "none") return;
  const cwd = join(homedir(), ".gradle");
  const options = { cwd, onlyFiles: false, expandDirectories: false, ignore: ["**/*.{lck,part}"] };
  for (const found of await glob("wrapper/dists/*/*/*", options))
    await placeLink(join(layers, "home"), join(OWN_GRADLE, found), join(cwd, found));
}
