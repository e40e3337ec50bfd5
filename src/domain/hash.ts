import { createHash } from "node:crypto";

/** A short content hash of a JSON value. Key order matters, so build the value in a fixed order. */
export function digest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 20);
}
