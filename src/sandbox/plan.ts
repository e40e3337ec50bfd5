import { homedir } from "node:os";
import { join } from "node:path";
import { assetPath } from "../domain/assets";
import type { Isolation } from "../domain/execution";
import type { Repository } from "../git/repository";
import type { Dependency } from "./dependencies";
import type { Toolchains } from "./toolchains";

/** What one side's sandbox is made of, whichever program builds it. Paths are the host's. */
export interface Plan {
  isolation: Isolation;
  repository: Repository;
  tree: string;
  gitDirectory: string;
  history: string;
  /** Holds the home and temporary folders and what is written over dependencies. A rebuild empties it. */
  layers: string;
  scratch: string;
  /** The branch's scratch folder, which the base may read. */
  probes: string;
  dependencies: Dependency[];
  toolchains: Toolchains;
  /** Whether folders can be mounted with a writable layer over them. */
  overlays: boolean;
  /** The setup command runs in a sandbox of its own, so what it adds to a cache must outlast that. */
  keepsCaches: boolean;
  readablePaths: string[];
  passEnvironment: string[];
}

/** Paths as commands see them. */
export interface Places {
  directory: string;
  home: string;
  temporary: string;
  scratch: string;
  probes: string;
  dist: string;
}

export function placesOf(plan: Plan): Places {
  if (plan.isolation === "bubblewrap") {
    return {
      directory: plan.repository.root,
      home: homedir().length > 1 ? homedir() : "/home/user",
      temporary: "/tmp",
      scratch: "/tmp/scratch",
      probes: "/run/taskverify/probes",
      dist: "/run/taskverify/dist",
    };
  }
  return {
    directory: plan.tree,
    home: plan.isolation === "none" ? homedir() : join(plan.layers, "home"),
    temporary: join(plan.layers, "tmp"),
    scratch: plan.scratch,
    probes: plan.probes,
    dist: assetPath(),
  };
}

/** The dependencies that are mounted, each with the folder that receives what is written over it. The rest are copied. */
export function overlaidDependencies(plan: Plan): (Dependency & { upper: string })[] {
  return plan.dependencies
    .filter(({ isFolder }) => isFolder && plan.overlays)
    .map((dependency, index) => ({ ...dependency, upper: join(plan.layers, `dependency-${index}`) }));
}
