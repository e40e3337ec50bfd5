import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, relative, resolve, sep } from "node:path";
import { assetPath } from "../domain/assets";
import type { FileSource } from "../domain/change";
import type { Isolation, Side } from "../domain/execution";
import { digest } from "../domain/hash";
import { testFinder } from "../domain/test-files";
import { openStore } from "../git/objects";
import { git, type Repository } from "../git/repository";
import { commitSource, editTree, rewriteTree, withSubmodules } from "../git/trees";
import { type Checkout, checkoutIn, type History, writeHistory } from "./checkout";
import { type Dependency, findDependencies } from "./dependencies";
import { isWithin } from "./files";
import { planServices, type ServicesPlan } from "./services/plan";
import { locateTemporary } from "./temporary";
import { findToolchains, type Toolchains } from "./toolchains";
import type { SandboxOptions } from "./types";

/** What one side's sandbox is made of, whichever program builds it. Paths are the host's. */
export interface Plan {
  side: Side;
  isolation: Isolation;
  repository: Repository;
  /** The tree that the side stands on, with its paths. */
  treeId: string;
  source: FileSource;
  files: string[];
  checkout: Checkout;
  gitDirectory: string;
  historyFolder: string;
  history: Promise<History>;
  places: Places;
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
  services: ServicesPlan;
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

/**
 * The dependencies that are mounted, each with the folder that receives what commands write: a layer over the user's
 * folder, or else a whole copy of it. The rest are copied into the snapshot.
 */
export function mountedDependencies(plan: Plan): (Dependency & { layer: string })[] {
  return plan.dependencies
    .filter(({ isFolder }) => isFolder && plan.isolation === "bubblewrap")
    .map((each) => ({ ...each, layer: join(plan.overlays ? plan.layers : plan.copies, digest(each)) }));
}

interface Sides {
  planSide(side: Side): Promise<Plan>;
  /** See `Sandbox.openCopy`. */
  planCopy(side: Side, edits?: Map<string, string | null>): Promise<Plan>;
  baseTree: string;
  settled: Promise<unknown>;
}

/** Works out what each side of a snapshot folder is made of. The history is packed meanwhile, until `settled`. */
export async function planSides(snapshots: string, options: SandboxOptions): Promise<Sides> {
  const { work, isolation } = options;
  const { repository } = work;
  const { root } = repository;
  const store = await openStore(repository, options.signal);
  const [base, branch, plainBase] = await Promise.all([
    withSubmodules(store, repository, work.baseline.commit),
    withSubmodules(store, repository, work.tree),
    git(store, ["rev-parse", `${work.baseline.commit}^{tree}`]),
  ]);
  const listed = new Map([
    [plainBase, work.baseFiles],
    [work.tree, work.files],
  ]);
  const historyFolder = join(snapshots, "history");
  const history = writeHistory(store, historyFolder, { base, branch });
  const granted = (options.readablePaths ?? [])
    .map((path) => resolve(root, path.replace(/^~(?=$|[\\/])/, homedir)))
    .filter((path) => existsSync(path));
  const grantedInside = granted
    .filter((path) => isWithin(root, path))
    .map((path) => relative(root, path).replaceAll(sep, "/"));
  const services = await planServices(options);
  const servers = services.servers.flatMap(({ installed }) =>
    installed ? [installed.server, installed.realServer] : [],
  );
  if (servers.length > 0) granted.push(services.templates);
  let first: Plan | undefined;

  async function planSide(side: Side): Promise<Plan> {
    const isTest = await testFinder(work);
    const tests = work.changes.filter(({ path, blob, kind }) => blob && kind !== "submodule" && isTest(path));
    const treeId = side === "branch" ? branch : tests.length > 0 ? await editTree(store, base, tests) : base;
    return planTree(side, side, treeId);
  }

  async function planCopy(side: Side, edits?: Map<string, string | null>): Promise<Plan> {
    const treeId = side === "base" ? base : edits ? await rewriteTree(store, branch, base, edits) : branch;
    return planTree("copy", side, treeId);
  }

  async function planTree(name: string, side: Side, treeId: string): Promise<Plan> {
    const source = listed.get(treeId) ?? commitSource(repository, treeId);
    const files = await source.list();
    const dependencies = await findDependencies(root, files, grantedInside);
    const checkout = checkoutIn(join(snapshots, name), store);
    const layers = join(runFolder(snapshots), name);
    const [scratch, probes] = [`${layers}-scratch`, join(runFolder(snapshots), "branch-scratch")];
    const plan: Plan = {
      side,
      isolation,
      repository,
      treeId,
      source,
      files,
      checkout,
      history,
      places: locatePlaces({ isolation, repository, checkout, layers, scratch, probes }),
      gitDirectory: join(checkout.folder, "git"),
      historyFolder,
      layers,
      copies: join(checkout.folder, "copies"),
      scratch,
      probes,
      dependencies,
      toolchains: first?.toolchains ?? (await findToolchains(root, dependencies, servers.map(dirname))),
      overlays: first?.overlays ?? isolation === "bubblewrap",
      keepsCaches: !!options.setup,
      readablePaths: granted.filter((path) => !isWithin(root, path)),
      passEnvironment: options.passEnvironment ?? [],
      services,
    };
    first ??= plan;
    await mkdir(scratch, { recursive: true });
    return plan;
  }

  return { planSide, planCopy, baseTree: base, settled: history.catch(() => {}) };
}

export function locatePlaces(
  plan: Pick<Plan, "isolation" | "repository" | "checkout" | "layers" | "scratch" | "probes">,
): Places {
  const { isolation, repository, checkout, layers, scratch, probes } = plan;
  if (isolation !== "bubblewrap") {
    const home = isolation === "none" ? homedir() : join(layers, "home");
    const temporary = isolation === "none" ? join(layers, "tmp") : locateTemporary(layers);
    // On Windows a backslash would be an escape, both to bash and in the scripts that commands spell out.
    return {
      directory: checkout.tree,
      home,
      temporary,
      scratch: scratch.replaceAll(sep, "/"),
      probes,
      dist: assetPath(),
    };
  }
  return {
    directory: repository.root,
    home: homedir().length > 1 ? homedir() : "/home/user",
    temporary: "/tmp",
    scratch: "/tmp/taskverify-scratch",
    probes: "/run/taskverify/probes",
    dist: "/run/taskverify/dist",
  };
}

/** The part of a snapshot folder that no later run may see. */
export function runFolder(snapshots: string): string {
  return join(snapshots, "run");
}
