import { posix } from "node:path";
import { type Change, decodeText } from "../domain/change";
import { isTestPath } from "../domain/paths";
import { splitLines } from "../domain/text";
import type { Work } from "../git";
import { type Excerpt, makeExcerpt } from "./excerpts";
import { asData } from "./prompt/data";

const MOST_IMPORTERS = 10;
const LONGEST_FILE = 6000;
const SCRIPT = /\.[cm]?[jt]sx?$/;

/** The short unchanged files that changed source imports. A verifier would otherwise spend its first turn reading them. */
export async function viewImports(work: Work, changes: Change[], limit: number): Promise<Excerpt> {
  const sources = changes
    .map(({ path }) => path)
    .filter((path) => (SCRIPT.test(path) || path.endsWith(".py")) && !isTestPath(path));
  const importers = await work.files.read(sources.slice(0, MOST_IMPORTERS));
  const changed = new Set(work.changes.map(({ path }) => path));
  const candidates = [...importers]
    .flatMap(([path, bytes]) => (SCRIPT.test(path) ? scriptImports : pythonImports)(path, decodeText(bytes)))
    .filter((path) => !changed.has(path) && !path.startsWith("../"));

  const views: Excerpt[] = [];
  let room = limit;
  for (const [path, bytes] of await work.files.read([...new Set(candidates)])) {
    const lines = splitLines(decodeText(bytes)).map((text, index) => ({ number: index + 1, mark: " " as const, text }));
    const { text, shown, rest } = makeExcerpt(path, lines, Math.min(room, LONGEST_FILE));
    if (rest > 0 || !text) continue;
    views.push({ text: asData(path, text), shown });
    room -= text.length;
  }
  return { text: views.map(({ text }) => text).join("\n\n"), shown: views.flatMap(({ shown }) => shown) };
}

/** Each of these gives the paths that a file's imports may stand for. Most do not exist. */
function scriptImports(importer: string, source: string): string[] {
  return [...source.matchAll(/\b(?:from |import[ (]|require\()["'](\.\.?\/[^"'\n]+)["']/g)].flatMap(([, name = ""]) => {
    const stem = posix.join(posix.dirname(importer), name).replace(SCRIPT, "");
    return ["js", "mjs", "cjs", "jsx", "ts", "tsx"].flatMap((ending) => [
      `${stem}.${ending}`,
      `${stem}/index.${ending}`,
    ]);
  });
}

function pythonImports(importer: string, source: string): string[] {
  const folder = posix.dirname(importer);
  return [...source.matchAll(/^(?:from (\.*)([\w.]*) )?import ([\w., ]*)/gm)].flatMap(
    ([, dots, module = "", names = ""]) => {
      const roots = dots ? [posix.join(folder, "../".repeat(dots.length - 1))] : [".", "src", folder];
      const modules = [module, ...names.split(",").map((name) => `${module}.${name.trim().split(" ")[0]}`)];
      return roots.flatMap((root) => modules.map((name) => `${posix.join(root, ...name.split("."))}.py`));
    },
  );
}
