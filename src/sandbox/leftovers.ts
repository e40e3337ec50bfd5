import { existsSync } from "node:fs";
import { lstat } from "node:fs/promises";
import { join, resolve, sep } from "node:path";
import { foldersAbove, isTestPath } from "../domain/paths";
import type { LeftFile } from "../domain/probe";
import type { Connection } from "./connection";
import { isWithin } from "./files";
import type { Plan } from "./plan";

/** What commands write beside the work, so that a probe can be stored with what it needs. */
export interface Leftovers {
  /** The folders outside the snapshot in which this command may leave something. */
  listFolders(command: string): string[];
  /** `changed` are paths on the host. With `isSpoiled` the command cannot be repeated, so all its texts are stored. */
  collect(changed: string[], command: string, output: string, isSpoiled: boolean): Promise<LeftFile[]>;
  /** For a rebuild, which removes files that no command removed. */
  forget(): void;
}

/** A folder with more files than this counts as one, as a build's output or a copy of the project does. */
const MOST_IN_A_FOLDER = 20;
const MOST_LEFT = 100;
const LARGEST_SCRIPT = 100_000;
/** A program's short answer, such as a name, may well stand in the command that asked for it. */
const SHORTEST_SCRIPT = 20;
const TOOL_CACHE = /(^|\/)(\.git|\.\w*_?cache|__pycache__|\.coverage|\.nyc_output|\.taskverify-[\w-]+)(\/|$)/;

export function watchLeftovers(plan: Plan, connection: () => Connection | undefined): Leftovers {
  const { places, checkout } = plan;
  const temporary = plan.isolation === "bubblewrap" ? join(plan.layers, "tmp") : places.temporary;
  const folders = [
    { prefix: "", onHost: checkout.tree, inside: places.directory },
    { prefix: "$SCRATCH/", onHost: plan.scratch, inside: places.scratch },
    { prefix: "/tmp/", onHost: temporary, inside: places.temporary },
    { prefix: "/tmp/", onHost: "/tmp", inside: "/tmp" },
  ];
  /** What was told before, so that its removal is noticed. */
  const known = new Set<string>();

  async function readText(path: string): Promise<string | undefined> {
    const running = connection();
    const content = running?.isAlive() ? await running.call("read", { path, maxBytes: LARGEST_SCRIPT + 1 }) : null;
    const bytes = Buffer.from(content ?? "", "base64");
    const text = bytes.toString();
    return content === null || bytes.length > LARGEST_SCRIPT || /[\0\ufffd]/.test(text) ? undefined : text;
  }

  return {
    forget: () => known.clear(),
    listFolders(command) {
      // With no sandbox /tmp is the machine's, of which only what the command names is its own.
      const named = plan.isolation === "none" ? (command.match(/(?<![\w.])\/tmp\/[\w-][\w.-]*/g) ?? []) : [];
      return [plan.scratch, temporary, ...named.filter((path) => !isWithin(path, checkout.tree))];
    },
    async collect(changed, command, output, isSpoiled) {
      const removed = [...known].filter((file) => !existsSync(file));
      const groups = new Map<string, { file: string; path: string; inside: string }[]>();
      for (const file of new Set([...changed, ...removed])) {
        const folder = folders.find(({ onHost }) => file === onHost || file.startsWith(onHost + sep));
        const name = file.slice((folder?.onHost.length ?? 0) + 1).replaceAll(sep, "/");
        const [top = ""] = name.split("/");
        if (!folder || !name || TOOL_CACHE.test(name)) continue;
        // Runtimes and test runners keep files of their own in /tmp.
        if (folder.prefix === "/tmp/" && !`${command}\n${output}`.includes(top) && !known.has(file)) continue;
        const group = groups.get(folder.prefix + top) ?? [];
        group.push({ file, path: folder.prefix + name, inside: resolve(folder.inside, name) });
        groups.set(folder.prefix + top, group);
      }

      const left: LeftFile[] = [];
      for (const [top, group] of [...groups].slice(0, MOST_LEFT)) {
        if (group.length > MOST_IN_A_FOLDER) {
          left.push({ path: top });
          continue;
        }
        const parents = new Set(group.flatMap(({ path }) => foldersAbove(path.replace(/^\//, ""))));
        for (const { file, path, inside } of group) {
          const found = await lstat(file).catch(() => undefined);
          const isOldFolder = found?.isDirectory() && (known.has(file) || parents.has(path.replace(/^\//, "")));
          if (found) known.add(file);
          else known.delete(file);
          if (isOldFolder) continue;
          const mayBeScript =
            found?.isFile() && found.size <= LARGEST_SCRIPT && (/^[$/]/.test(path) || isTestPath(path));
          const text = mayBeScript ? await readText(inside) : undefined;
          const isSpelledOut = text && text.trim().length >= SHORTEST_SCRIPT && command.includes(text.trim());
          left.push(text !== undefined && (isSpelledOut || isSpoiled) ? { path, text } : { path });
        }
      }
      return left.slice(0, MOST_LEFT);
    },
  };
}
