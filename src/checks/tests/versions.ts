import { type Change, type Diff, decodeText } from "../../domain/change";

/** A changed file with its text on each side; a side that lacks the file has none. */
export interface Versions {
  change: Change;
  basePath: string;
  base: string | undefined;
  work: string | undefined;
}

/** Files longer than this many characters are not parsed, since the check runs on every save. */
export const LONGEST_FILE = 500_000;
export const TOO_LONG = `it is longer than ${LONGEST_FILE.toLocaleString("en")} characters`;

export function isTooLong({ base = "", work = "" }: Versions): boolean {
  return Math.max(base.length, work.length) > LONGEST_FILE;
}

/** Reads both sides of some changes, with byte-order marks dropped and every line ending made "\n". */
export async function readVersions(diff: Diff, changes: Change[]): Promise<Versions[]> {
  if (changes.length === 0) return [];
  const basePaths = changes.filter(({ status }) => status !== "added").map(pathAtBase);
  const workPaths = changes.filter(({ status }) => status !== "deleted").map(({ path }) => path);
  const [base, work] = await Promise.all([diff.baseFiles.read(basePaths), diff.files.read(workPaths)]);
  const text = (bytes: Buffer | undefined): string | undefined => bytes && decodeText(bytes).replace(/\r\n?/g, "\n");
  return changes.map((change) => ({
    change,
    basePath: pathAtBase(change),
    base: change.status === "added" ? undefined : text(base.get(pathAtBase(change))),
    work: change.status === "deleted" ? undefined : text(work.get(change.path)),
  }));
}

export function pathAtBase(change: Change): string {
  return change.oldPath ?? change.path;
}
