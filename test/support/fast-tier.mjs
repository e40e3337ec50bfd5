import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { globSync } from "tinyglobby";

const STARTS_PROGRAMS = /^(node:child_process|execa|playwright-core)$|\/src\/(sandbox|workflow)(\/|$)/;

/** The test files that start no other program, such as git, a sandbox, the CLI or an editor. Their imports tell. */
export function fastTests(patterns) {
  return globSync(patterns).filter((file) => !startsPrograms(file));
}

function startsPrograms(file, seen = new Set()) {
  if (seen.has(file)) return false;
  seen.add(file);
  const imports = [...readFileSync(file, "utf8").matchAll(/^(?:import .*|\}) from "(.+)";$/gm)].map(([, name]) => name);
  const helpers = imports.filter((name) => /^\..*\.mjs$/.test(name)).map((name) => join(dirname(file), name));
  return imports.some((name) => STARTS_PROGRAMS.test(name)) || helpers.some((helper) => startsPrograms(helper, seen));
}
