import { createReadStream, statSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, extname, isAbsolute, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { digest } from "../../domain/hash";
import type { TaskList } from "../../domain/task";
import type { Unit } from "../../tasks/formats";
import type { UnitCache } from "../../tasks/read";

type Entry = [path: string, signature: string, result: TaskList];
type Entries = Map<string, Entry>;

/** File times are coarse, so a file that changed this recently could change again and keep its signature. */
const SETTLE_MILLISECONDS = 50;
const ROOTS_REMEMBERED = 16;
const remembered = new Map<string, Entries>();

/** A cache that cannot be read or written only costs time, so its failures are not reported. */
export async function openTaskCache(root: string, folder?: string): Promise<UnitCache & { save(): Promise<void> }> {
  // Another build may read the same file differently. The editor's and the CLI's each keep their own cache.
  const program = fileURLToPath(import.meta.url);
  const file = folder && join(folder, `tasks-${digest([root, extname(program)])}.jsonl`);
  const version = fileSignature(program, 0) ?? "";
  const previous = remembered.get(root) ?? (file ? await load(file, version) : new Map<string, Entry>());
  const current: Entries = new Map();
  const signatures = new Map<Unit, string>();
  let hasNewEntries = false;

  return {
    get(unit) {
      const parts = unit.files.map((path) =>
        fileSignature(isAbsolute(path) ? path : `${root}/${path}`, SETTLE_MILLISECONDS),
      );
      if (parts.includes(undefined)) return undefined;
      const signature = `${unit.isInTaskFolder} ${unit.files.length > 1 ? unit.files : ""} ${parts}`;
      const entry = previous.get(unit.path);
      if (entry?.[1] !== signature) {
        signatures.set(unit, signature);
        return undefined;
      }
      current.set(unit.path, entry);
      return entry[2];
    },
    set(unit, result) {
      const signature = signatures.get(unit);
      if (!signature) return;
      current.set(unit.path, [unit.path, signature, result]);
      hasNewEntries = true;
    },
    async save() {
      remembered.delete(root);
      remembered.set(root, current);
      if (remembered.size > ROOTS_REMEMBERED) remembered.delete(remembered.keys().next().value ?? "");
      if (file && (hasNewEntries || current.size !== previous.size)) await store(file, version, current);
    },
  };
}

function fileSignature(path: string, settleMilliseconds: number): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return "absent";
    if (Math.abs(Date.now() - stats.ctimeMs) < settleMilliseconds) return undefined;
    return `${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}`;
  } catch {
    return undefined;
  }
}

/** Each line holds a few hundred entries, so that neither reading nor writing holds up the event loop. */
async function load(file: string, version: string): Promise<Entries> {
  const entries: Entries = new Map();
  const input = createReadStream(file, { highWaterMark: 256 * 1024 });
  try {
    for await (const line of createInterface({ input })) {
      const page = JSON.parse(line) as { version: string; entries: Entry[] };
      if (page.version !== version) break;
      for (const entry of page.entries) entries.set(entry[0], entry);
    }
  } catch {
    entries.clear();
  } finally {
    input.destroy();
  }
  return entries;
}

async function store(file: string, version: string, entries: Entries): Promise<void> {
  const draft = `${file}.${crypto.randomUUID()}`;
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(draft, splitPages(version, [...entries.values()]));
    await rename(draft, file);
  } catch {
    await rm(draft, { force: true }).catch(() => {});
  }
}

function* splitPages(version: string, entries: Entry[]): Generator<string> {
  for (let start = 0; start < entries.length; start += 200) {
    yield `${JSON.stringify({ version, entries: entries.slice(start, start + 200) })}\n`;
  }
}
