import { homedir } from "node:os";
import { join } from "node:path";
import { assetPath } from "../domain/assets";
import type { Isolation } from "../domain/execution";
import { digest } from "../domain/hash";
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
  /** Holds the copies of dependencies, from run to run, where there are no overlays. */
  copies: string;
  scratch: string;
  /** The branch's scratch folder, which the base may read. */
  probes: string;
  dependencies: Dependency[];
  toolchains: Toolchains;
  /** Whether folders are mounted with a writable layer over them. It is turned off once that has failed. */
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

export function locatePlaces(plan: Plan): Places {
  if (plan.isolation === "bubblewrap") {
    return {
      directory: plan.repository.root,
      home: homedir().length > 1 ? homedir() : "/home/user",
      temporary: "/tmp",
      scratch: "/tmp/taskverify-scratch",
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

/**
 * The dependencies that are mounted, each with the folder that receives what commands write: a layer over the user's
 * folder, or else a whole copy of it. The rest are copied into the snapshot.
 */
export function mountedDependencies(plan: Plan): (Dependency & { layer: string })[] {
  return plan.dependencies
    .filter(({ isFolder }) => isFolder && plan.isolation === "bubblewrap")
    .map((each) => ({ ...each, layer: join(plan.overlays ? plan.layers : plan.copies, digest(each)) }));
}
