import { posix } from "node:path";
import { quote } from "shell-quote";
import type { Declarations, Package } from "./declarations";

/** One part of a setup command, with the file that speaks for it. */
export interface Preparation {
  command: string;
  file: string;
}

const RUNS_BUILD = /\b(?:npm run|pnpm(?: run)?|yarn(?: run)?) (build[\w:-]*)/g;
const BUILT_FILE = /(?<![\w/-])(?:\.\/)?((?:dist|build|out|lib)\/[\w./-]*)/g;
const MIGRATES = /migrat|\bdb[: ](push|setup|create|seed|schema|upgrade|init)\b|alembic upgrade|^psql .*_URL/;
const MIGRATION_SCRIPT = /^(db:)?migrat(e|ions?)(:(test|up|latest|deploy|run))?$/;

/** What has to happen in a fresh snapshot before the project's tests and programs can start. */
export function findPreparation(declared: Declarations, hasDatabase: boolean): Preparation[] {
  const steps = [...listEnvFiles(declared), ...listBuilds(declared), ...(hasDatabase ? listMigrations(declared) : [])];
  return [...new Map(steps.map((step) => [step.command, step])).values()];
}

/** Node refuses to start without the file that --env-file names, and the person's own is never copied. */
function listEnvFiles({ packages, paths }: Declarations): Preparation[] {
  return packages.flatMap(({ scripts, folder, file }) => {
    const named = [
      ...Object.values(scripts)
        .join("\n")
        .matchAll(/--env-file[= ](\.env[\w.]*)/g),
    ];
    const lacking = named.map(([, name = ""]) => posix.join(folder, name)).filter((path) => !paths.includes(path));
    return lacking.map((path) => ({ command: quote(["touch", path]), file }));
  });
}

function listBuilds(declared: Declarations): Preparation[] {
  const { packages, paths } = declared;
  const steps: Preparation[] = [];
  const visited = new Set<Package>();
  // A package is built after those that it uses.
  const visit = (each: Package): void => {
    if (visited.has(each)) return;
    visited.add(each);
    const { scripts, dependencies, devDependencies, main, bin, exports, folder } = each;
    for (const used of packages) if (used.name in { ...dependencies, ...devDependencies }) visit(used);
    // What an install builds is in the person's folder, and in no snapshot.
    const atInstall = [...`${scripts.postinstall} ${scripts.prepare}`.matchAll(RUNS_BUILD)].map(
      ([, name = ""]) => name,
    );
    const isUsed = packages.some((user) => each.name in { ...user.dependencies, ...user.devDependencies });
    const started = JSON.stringify([scripts.test, scripts.start, bin, isUsed && [main, exports]]);
    const startsBuilt = [...started.matchAll(BUILT_FILE)].some(([, path = ""]) => {
      const [top] = path.split("/");
      return !paths.some((tracked) => tracked.startsWith(posix.join(folder, `${top}/`)));
    });
    const buildsItself = /build|\btsc\b/.test(
      `${scripts.pretest} ${scripts.test} ${scripts.prestart} ${scripts.start}`,
    );
    const names = [...atInstall, ...(startsBuilt && (isUsed || !buildsItself) ? ["build"] : [])];
    steps.push(...names.filter((name) => name in scripts).map((name) => runScript(each, name, declared)));
  };
  packages.forEach(visit);
  return steps;
}

/** CI knows best, even where it runs none. Without it, a script is known by its name. */
function listMigrations(declared: Declarations): Preparation[] {
  const { jobs, packages, paths } = declared;
  const job = jobs.find(({ images }) => images.length > 0);
  if (job) {
    const steps = job.preparation.filter(
      ({ command, folder }) =>
        MIGRATES.test(command) && !/^(#|echo\b)|\$\{\{|--check|\bdocker\b/.test(command + folder),
    );
    // The project's Python environment is active already.
    const bare = (command: string): string => command.replace(/^(poetry|pipenv|pdm) run /, "");
    return steps.map(({ command, folder }) => ({ command: within(folder, bare(command)), file: job.file }));
  }
  const scripted = packages.flatMap((each) => {
    const name = Object.keys(each.scripts).find((script) => MIGRATION_SCRIPT.test(script));
    return name && !MIGRATES.test(`${each.scripts.pretest} ${each.scripts.test}`)
      ? runScript(each, name, declared)
      : [];
  });
  const alembic = paths
    .filter((path) => /^([^/]+\/)?alembic\.ini$/.test(path))
    .map((file) => ({ command: within(posix.dirname(file), "alembic upgrade head"), file }));
  // A script at the root most often calls that of a package.
  return [...scripted, ...alembic].slice(0, 1);
}

function runScript({ folder, file }: Package, name: string, { paths }: Declarations): Preparation {
  return { command: within(folder, `${paths.includes(".yarnrc.yml") ? "yarn" : "npm"} run ${name}`), file };
}

function within(folder: string, command: string): string {
  return /^\.\/?$/.test(folder) ? command : `(cd ${quote([folder])} && ${command})`;
}
