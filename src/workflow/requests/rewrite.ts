// A stored request is a file that people write in, and its source may change under it.
import { isDeepStrictEqual } from "node:util";
import { diffArrays } from "diff";
import { toContract } from "../../contract/contract";
import { withChanges } from "../../contract/edits";
import type { Contract } from "../../domain/contract";
import { type Message, say } from "../../domain/message";
import type { Task } from "../../domain/task";
import type { Repository } from "../../git";
import { type StoredRequest, saveRequestCopy } from "../../store/requests";
import { renderNativeTask } from "../../tasks";
import { toTaskPath } from "../project/discover";
import { readRequestFile } from "../project/requests";

/** The file of `task`, now `text`, with the source's change. Comments and notes stay unless it would then read wrong. */
export async function rewriteRequest(task: Task, text: string, before: Contract, after: Contract): Promise<string> {
  const wording = toContract(task, {});
  const plain = renderNativeTask({ ...withChanges(wording, before, after), id: task.id });
  const base = toLines(renderNativeTask({ ...wording, id: task.id }));
  const [own, sources] = [alignWith(base, text), alignWith(base, plain)];
  const wanted = await readBack(task.file, plain);
  // A line that both changed cannot stand twice. The lines that the person added can stay even so.
  for (const replaced of [own.replaced, undefined]) {
    const lines = [...base, undefined].flatMap((line, at) => [
      ...(sources.added.get(at) ?? []),
      ...(own.added.get(at) ?? []),
      ...(sources.replaced.get(at) ?? replaced?.get(at) ?? (line === undefined ? [] : [line])),
    ]);
    const merged = `${lines.join("\n")}\n`;
    if (isDeepStrictEqual(await readBack(task.file, merged), wanted)) return merged;
  }
  return plain;
}

/** If `after` lacks a line that a person wrote in the file of `earlier`, that file is copied beside the one of `heir`. */
export async function rescueEdits(
  repository: Repository,
  { earlier, heir }: { earlier: StoredRequest; heir: StoredRequest },
  { before, after }: { before: string; after: string },
): Promise<Message[]> {
  const generated = renderNativeTask({ ...earlier.read, id: earlier.id });
  const safe = new Set([generated, after].flatMap(toLines).map((line) => line.trim()));
  if (toLines(before).every((line) => !line.trim() || safe.has(line.trim()))) return [];
  const copy = toTaskPath(repository.root, await saveRequestCopy(repository, heir, before));
  return [say("Not all that you wrote in {0} could be kept; its file as it was is in {1}.", earlier.id, copy)];
}

function toLines(text: string): string[] {
  return text.trimEnd().split(/\r\n?|\n/);
}

/** By the number of a line of `base`: what `text` adds before it, and what it has in its place. */
function alignWith(base: string[], text: string): Record<"added" | "replaced", Map<number, string[]>> {
  const [added, replaced] = [new Map<number, string[]>(), new Map<number, string[]>()];
  let at = 0;
  for (const part of diffArrays(base, toLines(text))) {
    if (part.added && replaced.has(at - 1)) replaced.set(at - 1, part.value);
    else if (part.added) added.set(at, part.value);
    else if (part.removed) for (const _ of part.value) replaced.set(at++, []);
    else at += part.value.length;
  }
  return { added, replaced };
}

async function readBack(file: string, text: string): Promise<[contracts: Contract[], problems: number]> {
  const { tasks, problems } = await readRequestFile(file, Buffer.from(text));
  return [tasks.map((task) => toContract(task, {})), problems.length];
}
