import { type GitContext, git } from "./run";
import type { SearchMatch, SearchQuery } from "./work";

const MOST_BYTES = 16_000_000;

export async function searchTree(store: GitContext, tree: string, query: SearchQuery): Promise<SearchMatch[]> {
  const options = ["-z", "-I", "--line-number", "--extended-regexp", ...(query.ignoreCase ? ["--ignore-case"] : [])];
  const args = ["grep", ...options, "-e", query.pattern, tree, "--", ...pathspecs(query.path)];
  const output = await git(store, args, { answers: [1], maxBytes: MOST_BYTES });
  const matches: SearchMatch[] = [];
  for (const [, path = "", line, text = ""] of output.matchAll(/\w+:([^\0]+)\0(\d+)\0([^\n]*)/g)) {
    if (matches.length >= query.limit) break;
    matches.push({ path, line: Number(line), text: text.replace(/^\uFEFF|\r$/g, "") });
  }
  return matches;
}

/** A name such as `app/[id]` is both a path and a glob, and a glob with no folder is meant for every folder. */
function pathspecs(given = ""): string[] {
  const path = given.replace(/^\.(\/|$)/, "");
  if (!path) return [];
  return [`:(literal)${path}`, `:(glob)${path.includes("*") && !path.includes("/") ? "**/" : ""}${path}`];
}
