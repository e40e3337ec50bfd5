import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative, resolve, sep } from "node:path";
import type { Side } from "../domain/execution";
import { isTestPath } from "../domain/paths";
import { openStore } from "../git/objects";
import { editTree, listTree, withSubmodules } from "../git/trees";
import type { BenchOptions } from "./bench-types";
import { checkoutIn } from "./checkout";
import { findDependencies } from "./dependencies";
import { emptyFolder, isWithin } from "./files";
import { writeHistory } from "./history";
import type { BoxParts } from "./layout";
import type { Plan } from "./plan";
import { findToolchains } from "./toolchains";

export interface Sides {
  partsOf(side: Side): Promise<BoxParts>;
  /** Resolves when nothing more is being written to the slot. */
  settled: Promise<unknown>;
}

/** Works out what each side of a slot is made of. The history is packed meanwhile. */
export async function planSides(slot: string, options: BenchOptions): Promise<Sides> {
  const { work, isolation } = options;
  const { repository } = work;
  const { root } = repository;
  const store = await openStore(repository, options.signal);
  const [base, branch] = await Promise.all([
    withSubmodules(store, repository, work.baseline.commit),
    withSubmodules(store, repository, work.tree),
  ]);
  const history = writeHistory(store, join(slot, "history"), { base, branch });
  const granted = (options.readablePaths ?? [])
    .map((path) => resolve(root, path.replace(/^~(?=$|[\\/])/, homedir)))
    .filter((path) => existsSync(path));
  const grantedInside = granted
    .filter((path) => isWithin(root, path))
    .map((path) => relative(root, path).replaceAll(sep, "/"));
  let first: Plan | undefined;

  async function partsOf(side: Side): Promise<BoxParts> {
    const tests = work.changes.filter(({ path, blob, kind }) => blob && kind !== "submodule" && isTestPath(path));
    const tree = side === "branch" ? branch : tests.length > 0 ? await editTree(store, base, tests) : base;
    const files = await listTree(store, tree);
    const dependencies = await findDependencies(root, files, grantedInside);
    const checkout = checkoutIn(join(slot, side), store);
    const plan: Plan = {
      isolation,
      repository,
      tree: checkout.tree,
      gitDirectory: join(checkout.folder, "git"),
      history: join(slot, "history"),
      layers: join(runFolder(slot), side),
      copies: join(checkout.folder, "copies"),
      scratch: join(runFolder(slot), `${side}-scratch`),
      probes: join(runFolder(slot), "branch-scratch"),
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

/** The part of a slot that no later run may see. */
export function runFolder(slot: string): string {
  return join(slot, "run");
}
