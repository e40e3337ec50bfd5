import { z } from "zod";

/** One path that differs between the base and the work. */
export const Change = z.object({
  path: z.string(),
  status: z.enum(["added", "modified", "deleted", "renamed"]),
  /** Where a renamed file was at the base. */
  oldPath: z.string().optional(),
  kind: z.enum(["text", "binary", "symlink", "submodule"]),
  /** The git mode and object id in the work; both are "" for a deleted file. */
  mode: z.string(),
  blob: z.string(),
  additions: z.number(),
  deletions: z.number(),
});
export type Change = z.infer<typeof Change>;

/** The files of one git tree, or of a folder. Paths use "/" and are relative to its root. */
export interface FileSource {
  list(): Promise<string[]>;
  /** Leaves out the paths that hold no regular file. Links are never followed out of a git tree. */
  read(paths: string[]): Promise<Map<string, Buffer>>;
}

/** What the checks are handed: the changes, and both sides to read them from. */
export interface Diff {
  changes: Change[];
  baseFiles: FileSource;
  files: FileSource;
}

export const Base = z.object({
  commit: z.string(),
  /** How a person would name it, such as "main" or "HEAD~1". */
  label: z.string(),
  /** "head" means that only uncommitted work is compared; "unpushed" that the work is on the target branch itself. */
  how: z.enum(["explicit", "pinned", "merge-base", "unpushed", "head"]),
  /** Other people's commits that came on top of the work's pushed ones, so that no base can leave them out. Oldest first. */
  pulled: z.array(z.string()).optional(),
});
export type Base = z.infer<typeof Base>;

/** Text as people save it: UTF-8, with any byte-order mark dropped. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}
