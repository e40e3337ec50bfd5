import { stat } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { glob } from "tinyglobby";
import { digest } from "../domain/hash";
import { environmentFor } from "./environment";
import type { Plan } from "./plan";

/** What changes when a package is installed, removed or replaced, within a folder of dependencies. */
const INSTALLED = ["[^.]*", "@*/*", ".package-lock.json", ".modules.yaml", "{lib/*,Lib}/site-packages/*-info"];
/** These differ from one snapshot folder to the next, and no result depends on them. */
const PLACES = ["HOME", "TMPDIR", "TMP", "TEMP", "SCRATCH", "MAVEN_OPTS"];

/** Identifies what a command's result depends on besides the tree: the variables, programs and installed dependencies. */
export async function fingerprintMachine(plan: Plan, network: boolean): Promise<string> {
  const places = { ...plan.places, directory: plan.repository.root };
  const variables = Object.entries(environmentFor({ ...plan, places }, network)).filter(
    ([name]) => !PLACES.includes(name),
  );
  const packages = await Promise.all(
    plan.dependencies.map(async ({ source, isFolder }) => {
      const names = isFolder
        ? await glob(INSTALLED, { cwd: source, onlyFiles: false, expandDirectories: false })
        : [""];
      return names.sort().map((name) => join(source, name));
    }),
  );
  const paths = [...(process.env.PATH ?? "").split(delimiter), ...plan.readablePaths, ...packages.flat()];
  const times = await Promise.all(
    paths.map((path) =>
      stat(path).then(
        ({ mtimeMs }) => mtimeMs,
        () => 0,
      ),
    ),
  );
  return digest([plan.isolation, variables.sort(), paths, times]);
}
