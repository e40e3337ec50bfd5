// What a repository tells its coding agents. It is background, so editing it is no edit of a contract.
import { posix } from "node:path";
import { decodeText, type FileSource } from "../domain/change";
import { matcherFor } from "../domain/scope";
import { cut } from "../domain/text";

export interface Instructions {
  path: string;
  text: string;
}

const AT_ROOT = ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", ".github/copilot-instructions.md"];
const IN_FOLDER = /^(.+\/)(AGENTS|CLAUDE)\.md$/;
const BY_GLOB = /^\.github\/instructions\/.+\.instructions\.md$/;
const MOST_FILES = 20;
/** Backlog.md writes a manual of its own commands there. */
const TOOL_MANUAL =
  /<!-- BACKLOG\.MD (?:MCP )?GUIDELINES START -->[\s\S]*?(?:<!-- BACKLOG\.MD (?:MCP )?GUIDELINES END -->|$)/g;

/** The instructions for the whole repository and for the `changed` files, with the Markdown that they import by `@path`. */
export async function readInstructions(files: FileSource, changed: string[]): Promise<Instructions[]> {
  const all = await files.list();
  const read = async (paths: string[]): Promise<Instructions[]> =>
    [...(await files.read(paths))].map(([path, bytes]) => ({
      path,
      text: decodeText(bytes).replaceAll("\r\n", "\n").replace(TOOL_MANUAL, "").trim(),
    }));
  const isAboveChange = (path: string): boolean => {
    const folder = IN_FOLDER.exec(path)?.[1];
    return !!folder && changed.some((each) => each.startsWith(folder));
  };
  const own = await read([...AT_ROOT, ...all.filter(isAboveChange)]);
  const imported = own.flatMap(({ path, text }) =>
    [...text.matchAll(/(?<!\S)@([\w./-]+\.md)\b/g)].map(([, name = ""]) => posix.join(posix.dirname(path), name)),
  );
  const byGlob = (await read(all.filter((path) => BY_GLOB.test(path)))).filter(({ text }) => appliesTo(text, changed));
  const found = [...own, ...(await read(imported)), ...byGlob];
  // One file is often a copy of another.
  const distinct = found.filter(({ text }, index) => text && found.findIndex((each) => each.text === text) === index);
  return distinct.slice(0, MOST_FILES);
}

function appliesTo(text: string, changed: string[]): boolean {
  const listed = /^applyTo:(.*)$/m.exec(text)?.[1] ?? "";
  const globs = listed.match(/(?:\{[^{}]*\}|[^\s,"'[\]{}])+/g) ?? [];
  return changed.some(matcherFor(globs));
}

/** Cuts the longest texts until all of them together fit in `room` characters. */
export function fitInstructions(all: Instructions[], room: number): Instructions[] {
  const lengths = all.map(({ text }) => text.length).sort((a, b) => a - b);
  let left = room;
  let share = room;
  for (const [index, length] of lengths.entries()) {
    share = Math.floor(left / (lengths.length - index));
    if (length > share) break;
    left -= length;
  }
  return all.map(({ path, text }) => ({
    path,
    text: text.length > share ? `${cut(text, share)}\n[The rest of this file is left out.]` : text,
  }));
}
