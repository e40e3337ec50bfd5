import { posix } from "node:path";
import { z } from "zod";
import { decodeText } from "../../domain/change";
import { activity } from "../../domain/events";
import type { LinesEntry } from "../../domain/ledger";
import { cut, oneLine, splitLines } from "../../domain/text";
import { relativePath } from "../../gate/citations";
import { defineTool, errorReply, type Tool, type ToolReply } from "../agent";
import { makeExcerpt, type NumberedLine, viewChanges } from "../excerpts";
import { asData } from "../prompt/data";
import type { ReadingContext, ToolContext } from ".";
import { isImagePath, readImage } from "./images";

const REPLY_LIMIT = 40_000;
const MOST_MATCHES = 100;
const MOST_LISTED = 300;
const WITHHELD =
  "is the task's own file. It is withheld so that you judge the work and not the implementer's account of it.";

const ReadFileInput = z.object({
  path: z.string().describe("Relative to the repository's root."),
  start_line: z.number().nullish(),
  end_line: z.number().nullish(),
});

export function readFileTool(context: ReadingContext | ToolContext): Tool {
  const images =
    " It also shows a PNG, JPEG, GIF or WebP image, even one that a command made or put in $SCRATCH. To see an SVG or HTML file drawn, open it in the browser.";
  const description = `Shows a file of the work with line numbers, or lists a folder.${"sandbox" in context ? images : ""}`;
  return defineTool("read_file", description, ReadFileInput, (input) => readFile(input, context));
}

export async function readFile(
  input: z.infer<typeof ReadFileInput>,
  context: ReadingContext | ToolContext,
): Promise<ToolReply> {
  const path = await pathIn(context, input.path);
  context.emit(activity("Reading {0}", oneLine(path, 80)));
  if (context.withheld.includes(path)) return errorReply(`${path} ${WITHHELD}`);
  if ("sandbox" in context && isImagePath(path)) return readImage(path, context);
  const bytes = (await context.work.files.read([path])).get(path);
  if (!bytes) return listFolder(path, context);
  if (bytes.subarray(0, 8000).includes(0)) return errorReply(`${path} is a binary file of ${bytes.length} bytes.`);

  const lines = splitLines(decodeText(bytes));
  const start = Math.max(Math.trunc(input.start_line ?? 1), 1);
  const wanted = lines.slice(start - 1, input.end_line && input.end_line > 0 ? input.end_line : undefined);
  if (wanted.length === 0) return errorReply(`${path} has ${lines.length} lines, and none in that range.`);
  const numbered = wanted.map((text, index): NumberedLine => ({ number: start + index, mark: " ", text }));
  const { text, shown, rest } = makeExcerpt(path, numbered, REPLY_LIMIT);
  const more =
    rest > 0 ? `\nThe file has ${lines.length} lines; go on with start_line ${start + wanted.length - rest}.` : "";
  return showing(asData(path, text) + more, shown, context);
}

export function searchTool(context: ReadingContext): Tool {
  const schema = z.object({
    pattern: z.string().describe("A POSIX extended regular expression."),
    path: z.string().nullish().describe("A folder, file or glob to search in."),
    ignore_case: z.boolean().nullish(),
  });
  return defineTool("search", "Finds matching lines in the files of the work.", schema, async (input) => {
    context.emit(activity("Searching for {0}", oneLine(input.pattern, 80)));
    const path = input.path ? await pathIn(context, input.path) : undefined;
    const query = { pattern: input.pattern, path, ignoreCase: input.ignore_case ?? false, limit: MOST_MATCHES + 1 };
    const found = await context.work.search(query).catch((error: Error) => error);
    if (found instanceof Error) return errorReply(found);
    const matches = found.slice(0, MOST_MATCHES).filter((match) => !context.withheld.includes(match.path));
    const more = found.length > MOST_MATCHES ? "\nThere are more matches; narrow the search." : "";
    if (matches.length === 0) return { text: `No line matches.${more}` };
    const text = matches.map((match) => `${match.path}:${match.line}: ${cut(match.text, 300)}`).join("\n");
    const shown = matches.map(({ path, line }): LinesEntry => ({ kind: "lines", path, start: line, end: line }));
    return showing(asData("search", text) + more, shown, context);
  });
}

export function showDiffTool(context: ReadingContext): Tool {
  const schema = z.object({
    path: z.string().nullish().describe("A changed file or a folder; all changes by default."),
  });
  return defineTool("show_diff", "Shows how the work differs from the base.", schema, async (input) => {
    const path = await pathIn(context, input.path ?? ".");
    context.emit(activity("Reading the diff of {0}", oneLine(path, 80)));
    if (context.withheld.includes(path)) return errorReply(`${path} ${WITHHELD}`);
    const changes = context.work.changes.filter(
      (change) => isUnder(change.path, path) && !context.withheld.includes(change.path),
    );
    const view = await viewChanges(context.work, changes, REPLY_LIMIT);
    if (!view.text && view.incomplete.length === 0) return { text: `No line changed in ${path}.` };
    const more =
      view.incomplete.length > 0
        ? `\n${view.incomplete.length} not shown in full; ask for one file, or use read_file.`
        : "";
    return showing(view.text + more, view.shown, context);
  });
}

async function listFolder(folder: string, { work, withheld }: ReadingContext): Promise<ToolReply> {
  const all = (await work.files.list()).filter((path) => !withheld.includes(path));
  if (all.includes(folder)) return errorReply(`${folder} is a link or a submodule, not a file.`);
  const inside = all.filter((path) => isUnder(path, folder)).map((path) => posix.relative(`/${folder}`, `/${path}`));
  if (inside.length === 0) {
    return errorReply(
      `The work has no file ${folder}. Installed, ignored and generated files can be read only by a command.`,
    );
  }
  const entries = inside.length <= MOST_LISTED ? inside : [...new Set(inside.map((path) => path.replace(/\/.*/, "/")))];
  const more = entries.length > MOST_LISTED ? `\nand ${entries.length - MOST_LISTED} more` : "";
  return { text: asData(`folder ${folder}`, entries.slice(0, MOST_LISTED).join("\n") + more) };
}

function showing(text: string, shown: LinesEntry[], { ledger }: ReadingContext): ToolReply {
  return { text, onDelivered: () => void ledger.push(...shown) };
}

/** Spaces round a path are a slip, unless a file or folder really has that name. */
async function pathIn({ work }: ReadingContext, given: string): Promise<string> {
  const resolve = (path: string): string =>
    relativePath(`${path || "."}/`, work.repository.root).replace(/\/$/, "") || ".";
  const [exact, trimmed] = [resolve(given), resolve(given.trim())];
  return exact !== trimmed && (await work.files.list()).some((path) => isUnder(path, exact)) ? exact : trimmed;
}

function isUnder(path: string, folder: string): boolean {
  return folder === "." || path === folder || path.startsWith(`${folder}/`);
}
