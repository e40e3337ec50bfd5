import { rm, writeFile } from "node:fs/promises";
import { basename, join, posix } from "node:path";
import type { Side } from "../domain/execution";
import { type Checkout, fillLargeFiles, resetCheckout } from "./checkout";
import { relocateDependency } from "./dependencies";
import { emptyFolder, listEntries, makePlace, removeFolder } from "./files";
import { type History, writeGitDirectory } from "./history";
import { mountedDependencies, type Plan } from "./plan";
import { copyAnew, refreshCopy } from "./warm-copy";

export interface SnapshotParts {
  side: Side;
  plan: Plan;
  checkout: Checkout;
  /** The id of the tree that the side stands on, and its paths. */
  tree: string;
  files: string[];
  history: Promise<History>;
  /** The folders that may hold the content of LFS files. */
  largeFileStores: string[];
}

/** Puts a clean snapshot on disk, with its history and dependencies. No sandbox may be running on it. */
export async function layOut({ plan, checkout, side, ...parts }: SnapshotParts, signal: AbortSignal): Promise<void> {
  const isMounted = plan.isolation === "bubblewrap";
  const mounted = mountedDependencies(plan);
  const mountPoints = mounted.map(({ path }) => path);
  await emptyFolder(plan.layers);
  await resetCheckout(checkout, parts.tree, isMounted ? [".git", ...mountPoints] : []);
  await writeGitDirectory(plan.gitDirectory, await parts.history, side, checkout.index);
  await fillLargeFiles(checkout, parts.largeFileStores, join(plan.gitDirectory, "index"));
  if (!isMounted) {
    await rm(join(plan.tree, ".git"), { recursive: true, force: true });
    await writeFile(join(plan.tree, ".git"), `gitdir: ${plan.gitDirectory}\n`);
  }
  for (const { name } of await listEntries(plan.copies)) {
    const path = join(plan.copies, name);
    if (!mounted.some(({ layer }) => name.startsWith(basename(layer)))) await removeFolder(path);
  }
  if (!plan.overlays) for (const { source, layer } of mounted) await refreshCopy(source, layer, signal);
  for (const dependency of plan.dependencies.filter(({ path }) => !mountPoints.includes(path))) {
    await makePlace(plan.tree, posix.dirname(dependency.path), "folder");
    await copyAnew(dependency.source, join(plan.tree, dependency.path), signal);
    if (!isMounted) await relocateDependency(dependency, plan.repository.root, plan.tree);
  }
}
