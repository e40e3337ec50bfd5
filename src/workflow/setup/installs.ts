import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { findTestCommands } from "../../checks/regressions/suites";
import type { Config } from "../../domain/config";
import { say } from "../../domain/message";
import { listSome } from "../../domain/text";
import type { Work } from "../../git";
import { findDependencies, findMissing, isPythonEnvironment, listRequirements } from "../../sandbox/dependencies";
import { askProgram } from "../../sandbox/user-program";
import type { Declarations } from "./declarations";
import type { Need } from "./needs";

const PYTHON = process.platform === "win32" ? "python" : "python3";
/** It takes the project's folder off the path first, so that none of the project's code runs. */
const LIST_UNINSTALLED = `import sys; sys.path[:] = filter(None, sys.path)
from importlib.metadata import distributions
print(*[name for name in sys.argv[1:] if not list(distributions(name=name))])`;

/** What the person has yet to install: packages, and the programs that run the tests. */
export async function findUninstalled(work: Work, declared: Declarations, config: Config): Promise<Need[]> {
  const { root } = work.repository;
  const installed = await findDependencies(root, declared.paths, []);
  const hasPython = installed.some(({ source }) => isPythonEnvironment(source));
  const commands = config.test === undefined ? await findTestCommands(work) : [config.test || ""];
  const programs = commands.flatMap((command) => command.match(/\b(go|cargo|mvn|npm|yarn|python3?)(?= )/g) ?? []);
  const needs = [...new Set(programs)]
    .filter((program) => !isOnPath(program) && !(hasPython && program.startsWith("python")))
    .map((program) => toNeed(say("The tests run with {0}, which is not installed.", program), commands.length === 1));
  if (/\b(install|ci|sync)\b/.test(config.setup ?? "")) return needs;

  const paths = [...declared.packages.map(({ file }) => file), ...work.changes.map(({ path }) => path)];
  const hasNodeOnly = !installed.length && !declared.manifests.size;
  const cannotStart = hasNodeOnly && declared.packages.some(({ dependencies }) => Object.keys(dependencies).length > 0);
  for (const { message } of await findMissing(work, declared.paths, installed, paths))
    needs.push(toNeed({ message }, cannotStart));
  if (hasPython || !isOnPath(PYTHON)) return needs;

  const names = [...(await listRequirements(work)).values()].flat();
  if (commands.some((command) => command.includes("pytest"))) names.push("pytest");
  if (names.length === 0) return needs;
  const wanted = [...new Set(names)];
  const { stdout } = await askProgram(PYTHON, ["-c", LIST_UNINSTALLED, ...wanted], { cwd: root, env: process.env });
  const lacking = stdout.split(/\s+/).filter(Boolean);
  if (lacking.length === 0) return needs;
  const why = say(
    "{0} lacks packages that the project needs ({1}); install them into a .venv in the project, or activate the environment that has them.",
    PYTHON,
    listSome(lacking),
  );
  return [...needs, toNeed(why, lacking.length > wanted.length / 2 && declared.packages.length === 0)];
}

function toNeed(said: Pick<Need, "message" | "phrase">, isCertain: boolean): Need {
  return { subject: "install", isCertain, ...said };
}

function isOnPath(program: string): boolean {
  const files = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, program));
  return files.some((file) => ["", ".exe", ".cmd"].some((ending) => existsSync(file + ending)));
}
