import { access, constants, mkdir, stat } from "node:fs/promises";
import { dirname } from "node:path";
import type { Command } from "commander";
import type { Batch } from "../domain/batch";
import { errorMessage, UserError } from "../domain/errors";
import { batchAsJunit } from "../reports/junit";
import { batchAsSarif } from "../reports/sarif";
import { batchAsMarkdown } from "../reports/summary";
import { type FileToWrite, forOthers, openRepository, writeOutputs } from "../workflow";
import { readPlace } from "./options";
import { print, printJsonText, tell } from "./terminal";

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
  for (const { format, path } of askedFiles(flags)) {
    if (!path) throw new UserError("misuse", `--${format} was given an empty path; name a file.`);
    try {
      await mkdir(dirname(path), { recursive: true });
      const existing = await stat(path).catch(() => undefined);
      if (existing?.isDirectory()) throw new Error("it is a folder");
      await access(existing ? path : dirname(path), constants.W_OK);
    } catch (error) {
      throw new UserError(
        "misuse",
        `${path} cannot be written (${errorMessage(error)}); give --${format} another file.`,
      );
    }
  }
}

export async function writeCiFiles(command: Command, batch: Batch): Promise<void> {
  const files: FileToWrite[] = [];
  for (const { format, path } of askedFiles(command.opts())) {
    const content = FORMATS[format](forOthers(batch, await openRepository(readPlace(command).directory)));
    // Our own output is the runner's log, where log commands must not get through.
    if (/^\/dev\/(stdout|fd\/1)$/.test(path)) (format === "sarif" ? printJsonText : print)(content);
    else if (/^\/dev\/(stderr|fd\/2)$/.test(path)) tell(content);
    else files.push({ path, content });
  }
  await writeOutputs(files);
}

function askedFiles(flags: CiFlags): { format: Format; path: string }[] {
  return (Object.keys(FORMATS) as Format[]).flatMap((format) => {
    const path = flags[format];
    return path === undefined ? [] : [{ format, path }];
  });
}
