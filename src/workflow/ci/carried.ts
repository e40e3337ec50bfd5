// A job that is started again for a reviewer's decision takes its verdicts from the attempt before, and pays no model.
import { createHmac } from "node:crypto";
import { readFile } from "node:fs/promises";
import { writeWhole } from "../../store/write";

/** The branch's other jobs can write the cache that holds the file, so it is sealed with a secret that they lack. */
export interface Carrier {
  file: string;
  secret: string;
}

export async function writeCarried(carrier: Carrier, commit: string, value: unknown): Promise<void> {
  const text = JSON.stringify(value);
  await writeWhole(carrier.file, JSON.stringify({ seal: seal(carrier, commit, text), text }));
}

/** Undefined unless this is what we wrote for this commit. */
export async function readCarried<Value>(carrier: Carrier, commit: string): Promise<Value | undefined> {
  const held = await readFile(carrier.file, "utf8")
    .then(JSON.parse)
    .catch(() => undefined);
  const isOurs = typeof held?.text === "string" && held.seal === seal(carrier, commit, held.text);
  return isOurs ? JSON.parse(held.text) : undefined;
}

function seal({ secret }: Carrier, commit: string, text: string): string {
  return createHmac("sha256", secret).update(`taskverify ${commit}\n${text}`).digest("hex");
}
