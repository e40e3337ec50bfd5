import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative, resolve, sep } from "node:path";
import type { Side } from "../domain/execution";
import { isTestPath } from "../domain/paths";
import { openStore } from "../git/objects";
import { editTree, listTree, withSubmodules } from "../git/trees";
import { checkoutIn } from "./checkout";
import { findDependencies } from "./dependencies";
import { emptyFolder, isWithin } from "./files";
import { writeHistory } from "./history";
import type { SnapshotParts } from "./layout";
import type { Plan } from "./plan";
import { findToolchains } from "./toolchains";
import type { SandboxOptions } from "./types";

export interface Sides {
  partsOf(side: Side): Promise<SnapshotParts>;
  /** Resolves when nothing more is being written to the snapshot folder. */
  settled: Promise<unknown>;
}

/** Works out what each side of a snapshot folder is made of. The history is packed meanwhile. */
export async function planSides(snapshots: string, options: SandboxOptions): Promise<Sides> {
  const { work, isolation } = options;
  const { repository } = work;
  const { root } = repository;
  const store = await openStore(repository, options.signal);
  const [base, branch] = await Promise.all([
    withSubmodules(store, repository, work.baseline.commit),
    withSubmodules(store, repository, work.tree),
  ]);
  const history = writeHistory(store, join(snapshots, "history"), { base, branch });
  const granted = (options.readablePaths ?? [])
    .map((path) => resolve(root, path.replace(/^~(?=$|[\\/])/, homedir)))
    .filter((path) => existsSync(path));
  const grantedInside = granted
    .filter((path) => isWithin(root, path))
    .map((path) => relative(root, path).replaceAll(sep, "/"));
  let first: Plan | undefined;

  async function partsOf(side: Side): Promise<SnapshotParts> {
    const tests = work.changes.filter(({ path, blob, kind }) => blob && kind !== "submodule" && isTestPath(path));
    const tree = side === "branch" ? branch : tests.length > 0 ? await editTree(store, base, tests) : base;
    const files = await listTree(store, tree);
    const dependencies = await findDependencies(root, files, grantedInside);
    const checkout = checkoutIn(join(snapshots, side), store);
    const plan: Plan = {
      isolation,
      repository,
      tree: checkout.tree,
      gitDirectory: join(checkout.folder, "git"),
      history: join(snapshots, "history"),
      layers: join(runFolder(snapshots), side),
      copies: join(checkout.folder, "copies"),
      scratch: join(runFolder(snapshots), `${side}-scratch`),
      probes: join(runFolder(snapshots), "branch-scratch"),
      dependencies,
      toolchains: first?.toolchains ?? (await findToolchains(root, dependencies)),
      overlays: first?.overlays ?? isolation === "bubblewrap",
      keepsCaches: !!options.setup,
      readablePaths: granted.filter((path) => !isWithin(root, path)),
      passEnvironment: options.passEnvironment ?? [],
    };
    first ??= plan;
    await emptyFolder(plan.scratch);
    const largeFileStores = [repository.commonDirectory, store.directory].map((folder) =>
      join(folder, "lfs", "objects"),
    );
    return { side, plan, checkout, tree, files, history, largeFileStores };
  }

  return { partsOf, settled: history.catch(() => {}) };
}

/** The part of a snapshot folder that no later run may see. */
export function runFolder(snapshots: string): string {
  return join(snapshots, "run");
}
