import { posix } from "node:path";

const TEST_FOLDER =
  /(^|\/)(tests?|__tests__|specs?(?!.*\.md$)|e2e|(integration|functional|android)[-_]?tests?|test[-_]?(utils?|helpers?)|testdata|__snapshots__|__fixtures__|__mocks__)\//i;
/** .NET keeps tests in a project of their own, such as Shop.UnitTests. */
const TEST_PROJECT = /\.\w*Tests?\//;
const TEST_NAME =
  /(^|\/)(test[_-][^/]+|tests?\.\w+|conftest\.py|[^/]+[._-](test|tests|spec(?!\.(json|ya?ml)$))\.\w+|[^/]+\.(cy|test-d)\.[jt]sx?|test(Utils?|Helpers?|utils?)\.\w+|[^/]+[a-z0-9](Tests?|IT|Spec)\.(java|kt|cs|scala|swift|php))$/;
/** Maven and Gradle keep no tests here, though a class may well be called TypeSpec. */
const MAIN_SOURCES = /(^|\/)src\/main\/(java|kotlin|scala)\//;
const EXPECTED_OUTPUT =
  /\.(snap|golden|ambr|expected|(approved|verified|golden|expected)\.(txt|json|xml|html|ya?ml|csv|out|png))$|(^|\/)(__snapshots__|goldens?)\/[^.]*(\.(txt|json|xml|html|ya?ml|csv|out|png|svg|md))?$/;
const OUTPUT_AMONG_TESTS = /(^|[/._-])(expected|snapshots?|goldens?)[/._-]|\.(out|stdout|stderr)$/;
export const SOURCE_FILE = /\.([cm]?[jt]sx?|py|go|rs|java|kt|cs|rb|php)$/;

/** Whether a path holds recorded output that a test compares with. */
export function isExpectedOutput(path: string): boolean {
  return (
    EXPECTED_OUTPUT.test(path) || (TEST_FOLDER.test(path) && OUTPUT_AMONG_TESTS.test(path) && !SOURCE_FILE.test(path))
  );
}

/** Whether a path is named as a test, or as a helper or fixture among tests. For a changed file, ask `testFinder`. */
export function isTestPath(path: string): boolean {
  if (TEST_PROJECT.test(path) || EXPECTED_OUTPUT.test(path)) return true;
  return TEST_FOLDER.test(path) || (TEST_NAME.test(path) && !MAIN_SOURCES.test(path));
}

/** The folder of a project's own committed settings for us. Nothing in it counts as work. */
export const SETTINGS_FOLDER = ".taskverify";

/** Nearest first, ending with ".". */
export function foldersAbove(path: string): string[] {
  const folder = posix.dirname(path);
  return folder === "." ? ["."] : [folder, ...foldersAbove(folder)];
}

/** The lock files that are generated from each manifest. */
const LOCK_FILES = Object.entries({
  "package.json": ["package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb"],
  "pyproject.toml": ["uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"],
  Pipfile: ["Pipfile.lock"],
  "Cargo.toml": ["Cargo.lock"],
  "go.mod": ["go.sum"],
  Gemfile: ["Gemfile.lock"],
  "composer.json": ["composer.lock"],
  "deno.json": ["deno.lock"],
  "deno.jsonc": ["deno.lock"],
  "build.gradle": ["gradle.lockfile"],
  "build.gradle.kts": ["gradle.lockfile"],
  "mix.exs": ["mix.lock"],
  "pubspec.yaml": ["pubspec.lock"],
  "Package.swift": ["Package.resolved"],
  "flake.nix": ["flake.lock"],
});

/** The names of the manifests that a lock file is generated from; none if the path is no lock file. */
export function lockedManifests(path: string): string[] {
  const name = posix.basename(path);
  return LOCK_FILES.filter(([, locks]) => locks.includes(name)).map(([manifest]) => manifest);
}
