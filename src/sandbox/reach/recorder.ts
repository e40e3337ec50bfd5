// The supervisor's part in recording reach: it hands recorders to commands, and reads what they leave.

import { existsSync, realpathSync } from "node:fs";
import { copyFile, mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { basename, delimiter, join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { quote } from "shell-quote";
import { assetPath } from "../../domain/assets";
import type { CodeFile, Recording } from "../../domain/reach";
import { groupLines, joinRecordings, locateLines } from "../../domain/recordings";
import { listPlaces, probeScript } from "./probed-scripts";
import { ASK, type ChangedScript, type Outline, type Records, type Wanted } from "./records";
import { type Layout, layOutScript, type Project, readCounts } from "./scripts";

export interface Watched {
  files: CodeFile[];
  /** Every tracked script. */
  tracked: string[];
}

export interface Recorder {
  /** The variables that a recorded command gets. */
  prepare(): Promise<Record<string, string>>;
  /** What ran since the last call, in processes that have ended and in those that still run. */
  collect(): Promise<{ reach: Recording; wasSlowed: boolean }>;
}

/** How a language's recorder gets into its programs. */
interface Hook {
  files: string[];
  variable: string;
  value: string;
  separator: string;
  programs: string[];
}

/** Under node_modules, the project's own coverage tool leaves it out of its figures. */
const NODE_RECORDER = "node_modules/taskverify-recorder.cjs";
const ANSWER_WAIT_MS = 3000;

export function createRecorder(folder: string, { files, tracked }: Watched): Recorder {
  const root = realpathSync(".");
  const scripts = files.filter(({ language }) => language === "javascript").map(describeForNode);
  const modules = files.filter(({ language }) => language === "python");
  const project: Project = { root, files: scripts, tracked: new Set(tracked) };
  const places = listPlaces(project);
  const layouts = new Map<string, Layout>();
  const node: Hook = {
    files: [NODE_RECORDER],
    variable: "NODE_OPTIONS",
    value: `--require ${JSON.stringify(join(folder, NODE_RECORDER))}`,
    separator: " ",
    programs: ["node"],
  };
  const python: Hook = {
    files: ["sitecustomize.py", "_taskverify_recorder.py"],
    variable: "PYTHONPATH",
    value: folder,
    separator: delimiter,
    programs: ["python", "python3", "pytest"],
  };
  const hooks = [...(scripts.length > 0 ? [node] : []), ...(modules.length > 0 ? [python] : [])];
  const launchers = join(folder, "bin");

  async function install(): Promise<void> {
    for (const name of ["bin", "node_modules"]) await mkdir(join(folder, name), { recursive: true });
    for (const hook of hooks) {
      for (const name of hook.files) await copyFile(assetPath("recorders", basename(name)), join(folder, name));
      if (process.platform !== "win32") await writeLaunchers(hook, launchers);
    }
    await writeFile(join(folder, "_taskverify_watched.py"), describeForPython(modules, root));
    for (const { path, text } of scripts.filter(({ path }) => /\.[cm]?js$/.test(path)))
      probeScript({ location: join(root, path), source: text }, () => project, folder);
    const changed = new Set(scripts.map(({ path }) => path));
    const outline: Outline = { root, places: places.length, unchanged: tracked.filter((path) => !changed.has(path)) };
    await writeFile(join(folder, "outline.json"), JSON.stringify(outline));
    const wanted: Wanted = { root, files: scripts, tracked };
    await writeFile(join(folder, "wanted.json"), JSON.stringify(wanted));
  }

  function readScripts(text: string): Recording[] {
    const records: Records = JSON.parse(text);
    const recordings = records.scripts.flatMap((script) => {
      if (script.location !== undefined) layouts.set(script.id, layOutScript(script, project));
      const layout = layouts.get(script.id);
      return layout ? [readCounts(layout, script.functions)] : [];
    });
    const counted = (records.counted ?? []).flatMap((place) => places[place] ?? []);
    recordings.push({ ran: groupLines(counted), unmapped: records.unmapped ?? [] });
    wasSlowed ||= !!records.wasSlowed;
    return records.isIncomplete ? [...recordings, unmapped(scripts)] : recordings;
  }

  function readLines(text: string): Recording[] {
    const written = Array.from(text.matchAll(/^(\w+) (.+)$/gm), ([, line, file = ""]) => ({
      path: relative(root, file).replaceAll("\\", "/"),
      line: Number(line),
      isUnmapped: line === "unmapped",
    }));
    const ran = groupLines(written.filter(({ isUnmapped }) => !isUnmapped));
    return [{ ran, unmapped: written.filter(({ isUnmapped }) => isUnmapped).map(({ path }) => path) }];
  }

  let wasSlowed = false;
  return {
    async prepare() {
      // A command may have emptied the temporary folder.
      if (!existsSync(join(folder, "wanted.json"))) await install();
      const variables = hooks.map(({ variable, value, separator }) => [
        variable,
        [value, process.env[variable]].filter(Boolean).join(separator),
      ]);
      return { ...Object.fromEntries(variables), PATH: `${launchers}${delimiter}${process.env.PATH}` };
    },
    async collect() {
      const list = async (ending: string): Promise<string[]> =>
        (await readdir(folder).catch(() => [])).filter((name) => name.endsWith(ending)).sort();
      await Promise.all((await list(".running")).map((name) => askToSave(folder, name)));
      wasSlowed = false;
      const recordings: Recording[] = [];
      for (const name of [...(await list(".scripts")), ...(await list(".lines"))]) {
        const isPython = name.endsWith(".lines");
        try {
          // Python goes on appending, so its file is moved aside before it is read.
          const taken = join(folder, "taken");
          await rename(join(folder, name), taken);
          if (isPython) signal(name);
          recordings.push(...(isPython ? readLines : readScripts)(await readFile(taken, "utf8")));
        } catch {
          recordings.push(unmapped(isPython ? modules : scripts));
        }
      }
      return { reach: joinRecordings(recordings), wasSlowed };
    },
  };
}

function unmapped(files: { path: string }[]): Recording {
  return { ran: {}, unmapped: files.map(({ path }) => path) };
}

/** Scripts often set the variable themselves, as in `PYTHONPATH=src pytest`, so a launcher on PATH puts our part back. */
async function writeLaunchers({ variable, value, separator, programs }: Hook, launchers: string): Promise<void> {
  const folders = (process.env.PATH ?? "").split(delimiter);
  for (const name of programs) {
    const program = folders.map((folder) => join(folder, name)).find((file) => existsSync(file));
    if (!program) continue;
    const ours = quote([value]);
    const lines = [
      "#!/bin/sh",
      `case "$${variable}" in ${ours}*) ;; *) export ${variable}=${ours}"\${${variable}:+${separator}$${variable}}" ;; esac`,
      // A version manager's shim may look for the system's program on PATH, and would find this one for ever.
      `here=${quote([`${launchers}:`])}`,
      `case "$TASKVERIFY_LAUNCHED $PATH" in "$$ "*"$here"* | "$PPID "*"$here"*) PATH=\${PATH%%"$here"*}\${PATH#*"$here"} ;; esac`,
      "export TASKVERIFY_LAUNCHED=$$",
      `exec ${quote([program])} "$@"`,
    ];
    await writeFile(join(launchers, name), `${lines.join("\n")}\n`, { mode: 0o755 });
  }
}

function describeForNode({ path, text, lines }: CodeFile): ChangedScript {
  const functions = new Set(lines.flatMap(({ owner }) => owner?.name.replace(/.*\./, "") ?? []));
  return { path, text, lines: lines.map(({ line, offset }) => ({ line, offset })), functions: [...functions] };
}

function describeForPython(files: CodeFile[], root: string): string {
  const entries = files.map((file) => [
    join(root, file.path),
    locateLines(file)
      .map(({ line, row, before }) => [line, row, Buffer.byteLength(before)].join())
      .join(" "),
  ]);
  return `WATCHED = ${JSON.stringify(Object.fromEntries(entries))}\n`;
}

/** A Node process answers by making its file again. One that is too busy to answer is asked no more until it has. */
async function askToSave(folder: string, name: string): Promise<void> {
  const file = join(folder, name);
  await rm(file, { force: true });
  const deadline = Date.now() + ANSWER_WAIT_MS;
  let isAlive = signal(name);
  while (isAlive && !existsSync(file) && Date.now() < deadline) {
    await sleep(3);
    isAlive = signal(name, 0);
  }
}

/** Signals the process that a file is named after, and tells whether it is still there. */
function signal(name: string, kind: typeof ASK | 0 = ASK): boolean {
  const pid = Number.parseInt(name, 10);
  try {
    return pid > 1 && process.kill(pid, kind);
  } catch {
    return false;
  }
}
