import Module from "node:module";
import { join } from "node:path";
import { threadId } from "node:worker_threads";
import { quietly, readFileSync, renameSync, writeFileSync } from "./node/quiet";
import type { Project } from "./scripts";

interface Script {
  location: string;
  source: string;
}

interface Probed {
  /** Absent if the script holds no changed code that can be found in it. */
  probed?: string;
  unmapped: string[];
}

/** The changed lines, in the order in which probes number them. */
export function listPlaces({ files }: Project): { path: string; line: number }[] {
  return files.flatMap(({ path, lines }) => lines.map(({ line }) => ({ path, line })));
}

/** Parsing takes as long as a short program, so the processes of a sandbox share the result through `folder`. */
export function probeScript(script: Script, readProject: () => Project, folder: string): Probed {
  const { location, source } = script;
  const file = join(folder, `${location.replace(/\W+/g, "-").slice(-150)}-${source.length}.probed`);
  const kept: (Script & Probed) | undefined = quietly(() => JSON.parse(readFileSync(file, "utf8")));
  if (kept?.location === location && kept.source === source) return kept;
  const result = probeAnew(script, readProject());
  if (result.probed === undefined) return result;
  quietly(() => {
    const draft = `${file}-${process.pid}-${threadId}`;
    writeFileSync(draft, JSON.stringify({ ...script, ...result }));
    renameSync(draft, file);
  });
  return result;
}

function probeAnew(script: Script, project: Project): Probed {
  // Required here, so that a process which finds the work done sets up neither source maps nor a parser.
  const { layOutScript }: typeof import("./scripts") = require("./scripts");
  const { points, unmapped } = layOutScript(script, project);
  if (points.length === 0) return { unmapped };
  const { placeProbes }: typeof import("./placing") = require("./placing");
  const places = new Map(points.map(({ path }) => [path, new Map<number, number>()]));
  for (const [place, { path, line }] of listPlaces(project).entries()) places.get(path)?.set(line, place);
  const numbered = points.map(({ path, line, offset }) => ({ offset, place: places.get(path)?.get(line) ?? -1 }));
  const probed =
    quietly(() => placeProbes(script.source, numbered)) ??
    quietly(() => placeProbes(stripTypes(script.source), numbered));
  return { probed, unmapped: probed ? unmapped : [...unmapped, ...points.map(({ path }) => path)] };
}

/** As Node does before it runs TypeScript, with spaces in their place, and without its warning that this is new. */
function stripTypes(source: string): string {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return Reflect.get(Module, "stripTypeScriptTypes")(source);
  } finally {
    process.emitWarning = emitWarning;
  }
}
