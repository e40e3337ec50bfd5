import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { applyEdits, type JSONPath, modify } from "jsonc-parser";
import { z } from "zod";
import { decodeText } from "../../domain/change";
import { UserError } from "../../domain/errors";
import { parseJsonFile } from "../../domain/json-file";
import { ask, type Repository } from "../../git/repository";
import { ifMissing } from "../../store/records";
import { type FileToWrite, writeTogether } from "../../store/write";

/** The command holds paths of this machine, so for Claude Code it goes into the file that is not shared. */
export const HOOK_FILES = { "claude-code": ".claude/settings.local.json", codex: ".codex/hooks.json" };
export type HookedAgent = keyof typeof HOOK_FILES;

/** Shown while the hook runs. It is also how we know our own entry. */
const STATUS = "Task Verifier is checking the work";

const Settings = z.object({
  hooks: z
    .object({ Stop: z.array(z.object({ hooks: z.array(z.looseObject({})).default([]) })).default([]) })
    .default({ Stop: [] }),
});

export interface HookChange {
  file: string;
  hasChanged: boolean;
  /** The change then shows in the diff, until it is committed to the base. */
  isTracked: boolean;
}

/** Adds our Stop hook, replaces it, or with no `hook` removes it. All else in the file stays as it was written. */
export async function setStopHook(
  repository: Repository,
  agent: HookedAgent,
  hook?: { command: string; timeout: number },
): Promise<HookChange> {
  const file = HOOK_FILES[agent];
  const path = join(repository.root, file);
  const bytes = await readFile(path).catch(ifMissing(Buffer.alloc(0)));
  if (!isUtf8(bytes)) throw new UserError("bad-file", `${file}:1: Not UTF-8; save it as that and try again.`);
  const before = decodeText(bytes);
  const after = withStopHook(file, before, hook && { type: "command", ...hook, statusMessage: STATUS });
  const isTracked = (await ask(repository, ["ls-files", "--", file])) !== "";
  await writeTogether([
    ...(hook && !isTracked ? await keepOutOfDiff(repository, file) : []),
    ...(after === before ? [] : [{ path, content: after }]),
  ]);
  return { file, hasChanged: after !== before, isTracked };
}

function withStopHook(file: string, text: string, entry: object | undefined): string {
  const { value, problem } = parseJsonFile(file, text, Settings);
  if (!value) throw new UserError("bad-file", `${file}:${problem.line}: ${problem.message}; correct it and try again.`);
  const indent = /^[ \t]+/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length };
  const edited = (path: JSONPath, to: unknown): string => {
    const start = text.trim() ? text : "{}\n";
    return applyEdits(start, modify(start, ["hooks", "Stop", ...path], to, { formattingOptions }));
  };
  for (const [group, { hooks }] of value.hooks.Stop.entries()) {
    const index = hooks.findIndex(({ statusMessage }) => statusMessage === STATUS);
    if (index >= 0) return edited(entry || hooks.length > 1 ? [group, "hooks", index] : [group], entry);
  }
  return entry ? edited([value.hooks.Stop.length], { hooks: [entry] }) : text;
}

/** An untracked file counts as work, and this one would fail every task's scope. */
async function keepOutOfDiff(repository: Repository, file: string): Promise<FileToWrite[]> {
  if (await ask(repository, ["check-ignore", "--", file])) return [];
  const path = join(repository.commonDirectory, "info", "exclude");
  const rules = await readFile(path).catch(ifMissing(Buffer.alloc(0)));
  return [{ path, content: Buffer.concat([rules, Buffer.from(`\n/${file}\n`)]) }];
}
