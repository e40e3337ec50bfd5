import { posix } from "node:path";
import { decodeText } from "../domain/change";
import { splitLines } from "../domain/text";
import { asRecords, gitRecords } from "./run";
import type { Work } from "./work";

/**
 * Of files that are on the disk and not in the work, those that the branch itself kept out of git: behind a link or a
 * submodule of its making, or by an ignore rule that the base does not have.
 */
export async function hiddenByBranch(work: Work, paths: string[]): Promise<string[]> {
  const isBehindChange = (path: string): boolean => work.changes.some((change) => path.startsWith(`${change.path}/`));
  const others = paths.filter((path) => !isBehindChange(path));
  if (others.length === 0) return paths;
  // Git refuses a path beyond a link, and such a link is the base's.
  const options = { input: asRecords(others.map((path) => `./${path}`)), answers: [1, 128] };
  const records = await gitRecords(
    { directory: work.repository.root },
    ["check-ignore", "-z", "--verbose", "--stdin", "--no-index"],
    options,
  );
  const hidden = paths.filter(isBehindChange);
  for (let start = 0; start < records.length; start += 4) {
    const [source = "", , pattern = "", path = ""] = records.slice(start, start + 4);
    // The user's own lists are .git/info/exclude and a global file, which git names by its whole path.
    if (posix.basename(source) !== ".gitignore" || /^(\/|\w:)/.test(source)) continue;
    const atBase = (await work.baseFiles.read([source])).get(source);
    const rules = atBase ? splitLines(decodeText(atBase)) : [];
    if (!rules.some((rule) => rule.trim() === pattern.trim())) hidden.push(posix.normalize(path));
  }
  return hidden;
}
