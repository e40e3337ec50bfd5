// What a job hands to a later one, so that no model is paid twice: its verdicts, and the criteria drafted for an issue.
import { createHmac } from "node:crypto";
import { readFile } from "node:fs/promises";
import { writeWhole } from "../../store/write";
import type { DraftShelf } from "../requests/take";

/** The branch's other jobs can write the cache that holds the file, so it is sealed with a secret that they lack. */
export interface Carrier {
  file: string;
  secret: string;
}

export async function writeCarried(carrier: Carrier, subject: string, value: unknown): Promise<void> {
  const text = JSON.stringify(value);
  await writeWhole(carrier.file, JSON.stringify({ seal: seal(carrier, subject, text), text }));
}

/** Undefined unless this is what we wrote for this subject, such as a commit. */
export async function readCarried<Value>(carrier: Carrier, subject: string): Promise<Value | undefined> {
  const held = await readFile(carrier.file, "utf8")
    .then(JSON.parse)
    .catch(() => undefined);
  const isOurs = typeof held?.text === "string" && held.seal === seal(carrier, subject, held.text);
  return isOurs ? JSON.parse(held.text) : undefined;
}

/** A draft is made from the base, so one made while the pull request aimed at a branch of its author's must not last. */
export function carryDrafts({ file, secret }: Carrier, url: string, baseBranch: string): DraftShelf {
  const carrier = { file: `${file}.draft`, secret };
  const subject = (hash: string): string => `draft ${url} ${baseBranch} ${hash}`;
  return {
    find: (hash) => readCarried(carrier, subject(hash)),
    keep: (hash, draft) => writeCarried(carrier, subject(hash), draft),
  };
}

function seal({ secret }: Carrier, subject: string, text: string): string {
  return createHmac("sha256", secret).update(`taskverify ${subject}\n${text}`).digest("hex");
}
