// What the parts of Node's recorder share within one thread.

import { dirname, isAbsolute, join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { threadId } from "node:worker_threads";
import { type Outline, type Records, type Wanted, writeRecords } from "../records";
import type { Project } from "../scripts";
import { readFileSync } from "./quiet";

export const FOLDER = dirname(__dirname);
export const writer = `${process.pid}-${threadId}-${Date.now()}`;
const FOREIGN = /^$|^node:|^internal\/|^\[(eval|stdin)|[\\/]node_modules[\\/]|\.(json|wasm|node)$/;

type ReadOutline = Omit<Outline, "unchanged"> & { unchanged: Set<string> };

let outline: ReadOutline | undefined;
let project: Project | undefined;

export function readOutline(): ReadOutline {
  if (outline) return outline;
  const stored: Outline = JSON.parse(readFileSync(join(FOLDER, "outline.json"), "utf8"));
  outline = { ...stored, unchanged: new Set(stored.unchanged) };
  return outline;
}

export function readProject(): Project {
  if (project) return project;
  const wanted: Wanted = JSON.parse(readFileSync(join(FOLDER, "wanted.json"), "utf8"));
  project = { ...wanted, tracked: new Set(wanted.tracked) };
  return project;
}

/** The path or address of a script, unless it cannot hold changed code. */
export function locate(url: string): string | undefined {
  const location = url.startsWith("file:") ? fileURLToPath(url) : url;
  if (FOREIGN.test(location)) return undefined;
  const { root, unchanged } = readOutline();
  const path = isAbsolute(location) ? relative(root, location).replace(/\\/g, "/") : "";
  return unchanged.has(path) ? undefined : location;
}

export function report(records: Partial<Records>): void {
  writeRecords(FOLDER, writer, { scripts: [], ...records });
}
