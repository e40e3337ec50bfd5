// What recorders leave in the recording folder for the supervisor. Node's recorder and the browser's driver share it.

import type { Profiler } from "node:inspector";
import { join } from "node:path";
import type { CodeLine } from "../../domain/reach";
import { renameSync, writeFileSync } from "./node/quiet";

/** What every recorded process reads as it starts, so it does not grow with the change. */
export interface Outline {
  root: string;
  /** How many changed lines probes can count. */
  places: number;
  /** The tracked scripts that hold no changed code. */
  unchanged: string[];
}

/** What a process reads when it has to place probes itself. */
export interface Wanted {
  root: string;
  files: ChangedScript[];
  /** Every tracked script. */
  tracked: string[];
}

/** A changed file in JavaScript or TypeScript. */
export interface ChangedScript {
  path: string;
  text: string;
  lines: Pick<CodeLine, "line" | "offset">[];
  /** The names of its changed functions, without their classes. */
  functions: string[];
}

/** What V8 has counted in one script since its last record. */
export interface ScriptRecord {
  /** Unique within a sandbox. Only a script's first record says what the script is. */
  id: string;
  /** An absolute path, or else an address. */
  location?: string;
  /** Left out where it is what the file at `location` holds. */
  source?: string;
  /** The source map that a page's script names. */
  map?: string;
  isPage?: boolean;
  functions: Profiler.FunctionCoverage[];
}

export interface Records {
  scripts: ScriptRecord[];
  /** The places that probes have counted since the last record. */
  counted?: number[];
  /** Changed files whose code may be in a script that got no probes for it. */
  unmapped?: string[];
  /** Scripts ran that could not be recorded. */
  isIncomplete?: boolean;
  /** So much code ran that counting it took a noticeable time. */
  wasSlowed?: boolean;
}

/** Asks a running program to bring its records up to date. Programs that do not listen for this signal ignore it. */
export const ASK = "SIGURG";

/** Names the recording folder to the browser's driver. */
export const FOLDER_VARIABLE = "TASKVERIFY_RECORDINGS";

let written = 0;

/** The names of one writer's files sort in the order of writing, and none is seen half written. */
export function writeRecords(folder: string, writer: string, records: Records): void {
  const file = join(folder, `${writer}-${String(written++).padStart(8, "0")}`);
  writeFileSync(file, JSON.stringify(records));
  renameSync(file, `${file}.scripts`);
}

/** The address of a script's source map: the last such comment, as the code may well mention another. */
export function findMapAddress(source: string): string | undefined {
  const start = source.lastIndexOf("//# sourceMappingURL=");
  // In a bundle of strings for `eval`, it belongs to the last of those.
  return start < 0 || source.endsWith("\\n", start) ? undefined : /=([^\s"'`]+)/.exec(source.slice(start))?.[1];
}
