import { posix } from "node:path";

const MANIFESTS = new Map([
  ...["package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb"].map(
    (lock): [string, string[]] => [lock, ["package.json"]],
  ),
  ...["uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"].map((lock): [string, string[]] => [
    lock,
    ["pyproject.toml"],
  ]),
  ["Pipfile.lock", ["Pipfile"]],
  ["Cargo.lock", ["Cargo.toml"]],
  ["go.sum", ["go.mod"]],
  ["Gemfile.lock", ["Gemfile"]],
  ["composer.lock", ["composer.json"]],
  ["deno.lock", ["deno.json", "deno.jsonc"]],
  ["gradle.lockfile", ["build.gradle", "build.gradle.kts"]],
  ["mix.lock", ["mix.exs"]],
  ["pubspec.lock", ["pubspec.yaml"]],
  ["Package.resolved", ["Package.swift"]],
  ["flake.lock", ["flake.nix"]],
]);

/** The names of the manifests that a lock file is generated from; none if the path is no lock file. */
export function lockedManifests(path: string): string[] {
  return MANIFESTS.get(posix.basename(path)) ?? [];
}
