// The config says how the project runs, whatever the task. So what a person accepts of our offer is kept for the repository.
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Steering } from "../../contract/contract";
import { CONFIG_FILE } from "../../domain/config";
import type { Acceptance } from "../../domain/contract";
import { parseJsonFile } from "../../domain/json-file";
import { type Repository, userName } from "../../git";
import { addAcceptedConfig, readAcceptedConfigs } from "../../store/configs";

/** Accepts exactly this edit, for every branch whose agreed config is `before`. The caller must have asked a person. */
export async function acceptConfig(repository: Repository, edit: { before?: string; after: string }): Promise<void> {
  const by = await userName(repository);
  await addAcceptedConfig(repository, { formatVersion: 1, at: new Date().toISOString(), by, ...edit });
}

/**
 * The agreed steering files with the accepted edits of the config. `now` is the work's config: a branch that does not
 * hold the file, or holds the agreed one, is left as it is.
 */
export async function withAcceptedConfig(
  repository: Repository,
  agreed: Steering,
  now: string | undefined,
): Promise<{ steering: Steering; acceptances: Acceptance[] }> {
  const steering = { ...agreed };
  const acceptances: Acceptance[] = [];
  const isAgreed = (text: string | undefined): boolean => isSameConfig(steering[CONFIG_FILE], text);
  if (now === undefined || isAgreed(now)) return { steering, acceptances };
  const records = await readAcceptedConfigs(repository);
  while (!isAgreed(now)) {
    const following = records.filter(({ before }) => isAgreed(before));
    const record = following.find(({ after }) => isSameConfig(after, now)) ?? following.at(-1);
    if (!record) break;
    records.splice(records.indexOf(record), 1);
    const { at, by, before = "", after } = record;
    steering[CONFIG_FILE] = after;
    const edit = { kind: "steering" as const, subject: CONFIG_FILE, before, after, file: CONFIG_FILE, line: 1 };
    acceptances.push({ at, by, edits: [edit] });
  }
  return { steering, acceptances };
}

export function isSameConfig(...texts: [string | undefined, string | undefined]): boolean {
  const [first, second] = texts.map((text) => text && (parseJsonFile(CONFIG_FILE, text, z.json()).value ?? text));
  return isDeepStrictEqual(first, second);
}
