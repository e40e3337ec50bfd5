import type { Base, Diff } from "../domain/change";
import type { Repository } from "./repository";

/** The work as it stood at one moment. It is read from git objects, so later edits and branch switches cannot change it. */
export interface Work extends Diff {
  repository: Repository;
  /** "" on a detached checkout. */
  branch: string;
  head: string;
  tree: string;
  baseline: Base;
  /** Uncommitted files that are left out because the base ignores them, though the branch does not. Shallowest first. */
  exposed: string[];
  /** The unified diff of each changed path, keyed by `Change.path`, from one git call. */
  patches(paths?: string[]): Promise<Map<string, string>>;
  /** Searches the text files of the work with an extended regular expression. Rejects with git's message on a bad one. */
  search(query: SearchQuery): Promise<SearchMatch[]>;
}

export interface SearchQuery {
  pattern: string;
  /** A folder, file or glob. */
  path?: string;
  ignoreCase?: boolean;
  limit: number;
}

export interface SearchMatch {
  path: string;
  line: number;
  text: string;
}
