import type { Profiler } from "node:inspector";
import { dirname, isAbsolute, join, posix, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { AnyMap, eachMapping, type TraceMap } from "@jridgewell/trace-mapping";
import { isTestPath } from "../../domain/paths";
import type { Recording } from "../../domain/reach";
import { groupLines, locateLines } from "../../domain/recordings";
import { lineStarts } from "../../domain/text";
import { existsSync, readFileSync } from "./node/quiet";
import { type ChangedScript, findMapAddress, type ScriptRecord, type Wanted } from "./records";

export type Project = Omit<Wanted, "tracked"> & { tracked: Set<string> };
type Script = Omit<ScriptRecord, "id" | "functions">;

/** Where the changed lines lie in a script that runs. */
export interface Layout {
  points: { path: string; line: number; offset: number }[];
  unmapped: string[];
}

/** Jest and Vitest put these before the code that their source maps describe. */
const WRAPPER = /^(\(\{"Object\.<anonymous>":function\([^)]*\)\{|'use strict';async \([^)]*\)=>\{\{)/;
const DEFINITION =
  /\bfunction[\s*]+([\w$]+)|(?<![\w$])([\w$]+)\s*(?:\([^()]*\)\s*\{|[=:]\s*(?:async\s*)?(?:function\b|(?:\([^()]*\)|[\w$]+)\s*=>))/g;
const LINE_BREAK = /\r\n|[\n\r\u2028\u2029]/g;

export function layOutScript(script: Script, project: Project): Layout {
  const location = script.location ?? "";
  const source = script.source ?? readText(location);
  const map = readMap(script.map, source, location);
  const mapped = map && layOutByMap(map, source, project);
  if (mapped && mapped.points.length + mapped.unmapped.length > 0) return mapped;

  const own = project.files.find(({ path }) => path === pathIn(project, location));
  const copies = (own ? [own] : project.files).flatMap((file) => {
    const shift = own && isStripped(source, file.text) ? 0 : source.indexOf(file.text);
    return shift < 0 ? [] : file.lines.map(({ line, offset }) => ({ path: file.path, line, offset: offset + shift }));
  });
  if (copies.length > 0) return { points: copies, unmapped: [] };
  const suspects = own ? [own] : map ? [] : listPossibleSources(script, source, project);
  return { points: [], unmapped: suspects.map(({ path }) => path) };
}

/** A place has run if the innermost range around it was counted. */
export function readCounts({ points, unmapped }: Layout, functions: Profiler.FunctionCoverage[]): Recording {
  const ranges = points.length > 0 ? functions.flatMap((each) => each.ranges) : [];
  // Of two ranges with the same ends, as in a file that is one function, V8 lists the inner one last.
  ranges.reverse().sort((a, b) => a.endOffset - a.startOffset - (b.endOffset - b.startOffset));
  const counted = points.filter(
    ({ offset }) => ranges.find(({ startOffset, endOffset }) => startOffset <= offset && offset < endOffset)?.count,
  );
  return { ran: groupLines(counted), unmapped };
}

function readMap(given: string | undefined, source: string, location: string): TraceMap | undefined {
  const address = findMapAddress(source);
  if (!address) return undefined;
  try {
    if (given) return new AnyMap(given, location);
    if (address.startsWith("data:")) {
      const content = address.slice(address.indexOf(",") + 1);
      const isBase64 = /^[^,]*;base64,/.test(address);
      return new AnyMap(isBase64 ? Buffer.from(content, "base64").toString() : decodeURIComponent(content), location);
    }
    const file = resolve(dirname(location), decodeURIComponent(address));
    return new AnyMap(readText(file), file);
  } catch {
    return undefined;
  }
}

function layOutByMap(map: TraceMap, source: string, project: Project): Layout {
  const layout: Layout = { points: [], unmapped: [] };
  const sources = new Map<string, ChangedScript>();
  for (const [index, name] of map.resolvedSources.entries()) {
    const content = map.sourcesContent?.[index]?.replace(/^\ufeff/, "");
    const path = pathIn(project, name);
    // An address such as webpack://app/./src/a.js tells only how the path ends.
    const file =
      project.files.find((each) => each.path === path) ??
      project.files.find((each) => (content ? each.text === content : !path && endAlike(each.path, name)));
    // A map that holds another text than the file's describes what an earlier step made of it.
    if (file && (!content || content === file.text)) sources.set(name, file);
    else if (file) layout.unmapped.push(file.path);
    else if (path && isBuildOutput(path, project)) layout.unmapped = project.files.map((each) => each.path);
  }
  if (sources.size === 0) return layout;

  const starts = lineStarts(source, LINE_BREAK);
  starts[0] = WRAPPER.exec(source)?.[0].length ?? 0;
  const segments = new Map<string, { column: number; offset: number }[]>();
  eachMapping(map, ({ source: name, originalLine, originalColumn, generatedLine, generatedColumn }) => {
    const file = name === null ? undefined : sources.get(name);
    if (!file) return;
    const key = `${originalLine} ${file.path}`;
    if (!segments.has(key)) segments.set(key, []);
    segments
      .get(key)
      ?.push({ column: originalColumn ?? 0, offset: (starts[generatedLine - 1] ?? 0) + generatedColumn });
  });
  for (const file of new Set(sources.values())) {
    const { path } = file;
    for (const { line, row, before } of locateLines(file, LINE_BREAK)) {
      // A coarse map has one segment for a whole line, which will do for the code that begins the line.
      const onLine = segments.get(`${row} ${path}`) ?? [];
      const candidates = onLine.filter(({ column }) => column >= before.length || !before.trim());
      // Of several, the first is taken: a compiler may repeat a segment for the next line, which lies outside the function.
      const [nearest] = candidates.sort(
        (a, b) => Math.abs(a.column - before.length) - Math.abs(b.column - before.length),
      );
      if (nearest) layout.points.push({ path, line, offset: nearest.offset });
      else if (onLine.length > 0) layout.unmapped.push(path);
    }
  }
  return layout;
}

/** The changed files from which a script with no source map may have been built. */
function listPossibleSources({ location = "", isPage }: Script, source: string, project: Project) {
  const path = pathIn(project, location);
  const name = posix.basename(location.replaceAll("\\", "/").replace(/[?#].*/, ""));
  const isTracked = (): boolean =>
    [...project.tracked].some(
      (each) => posix.basename(each) === name && readText(join(project.root, each)).trim() === source.trim(),
    );
  if (path ? isBuildOutput(path, project) : isPage && /\.[cm]?js$/.test(name) && !isTracked()) return project.files;
  if (path || isTracked()) return [];
  // Outside the project lie the verifier's own probes too, so there a script has to resemble the file.
  const defined = new Set(Array.from(source.matchAll(DEFINITION), ([, declared, other]) => declared ?? other));
  return project.files.filter(({ functions }) => functions.some((each) => defined.has(each)));
}

function isBuildOutput(path: string, { root, tracked }: Project): boolean {
  const isScript = /\.[cm]?js$/.test(path) && !/(^|\/)(node_modules|\.yarn)\//.test(path);
  // The verifier may add tests of its own.
  return isScript && !isTestPath(path) && !tracked.has(path) && existsSync(join(root, path));
}

/** Node runs TypeScript with spaces in the place of its types. */
function isStripped(source: string, text: string): boolean {
  for (let index = 0; index < text.length; index++)
    if (source[index] !== text[index] && !/[\s;\ufeff]/.test(source[index] ?? "")) return false;
  return true;
}

/** Undefined for what lies outside the project, or is no file. */
function pathIn({ root }: Project, location: string): string | undefined {
  const file = location.startsWith("file:") ? fileURLToPath(location) : location;
  const path = relative(root, file).replaceAll("\\", "/");
  return isAbsolute(file) && !path.startsWith("../") && !isAbsolute(path) ? path : undefined;
}

function endAlike(path: string, address: string): boolean {
  const tail = address.replace(/^[\w-]+:\/\/[^/]*/, "").replace(/[?#].*/, "");
  return tail.endsWith(`/${path}`) || (tail.startsWith("/") && path.endsWith(tail));
}

function readText(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}
