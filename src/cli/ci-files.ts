import { access, constants, mkdir, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { Command } from "commander";
import type { Batch } from "../domain/batch";
import { errorMessage, UserError } from "../domain/errors";
import { batchAsJunit } from "../reports/junit";
import { batchAsSarif } from "../reports/sarif";
import { batchAsMarkdown } from "../reports/summary";

const FORMATS = { junit: batchAsJunit, sarif: batchAsSarif, summary: batchAsMarkdown };
type Format = keyof typeof FORMATS;

export type CiFlags = Partial<Record<Format, string>>;

export function withCiOptions(command: Command): Command {
  return command
    .option("--junit <file>", "also write JUnit XML")
    .option("--sarif <file>", "also write SARIF")
    .option("--summary <file>", "also write a Markdown summary");
}

/** Finds a bad path before anything is spent. It creates no file, which would count as work if it lay in the repository. */
export async function prepareCiFiles(flags: CiFlags): Promise<void> {
  await forEachFile(flags, async (path) => {
    await mkdir(dirname(path), { recursive: true });
    const existing = await stat(path).catch(() => undefined);
    if (existing?.isDirectory()) throw new Error("it is a folder");
    await access(existing ? path : dirname(path), constants.W_OK);
  });
}

export function writeCiFiles(flags: CiFlags, batch: Batch): Promise<void> {
  return forEachFile(flags, (path, format) => writeFile(path, FORMATS[format](batch)));
}

async function forEachFile(flags: CiFlags, use: (path: string, format: Format) => Promise<void>): Promise<void> {
  for (const format of Object.keys(FORMATS) as Format[]) {
    const path = flags[format];
    if (path === undefined) continue;
    if (!path) throw new UserError("misuse", `--${format} was given an empty path; name a file.`);
    await use(path, format).catch((error: unknown) => {
      throw new UserError(
        "misuse",
        `${path} cannot be written (${errorMessage(error)}); give --${format} another file.`,
      );
    });
  }
}
