import { posix } from "node:path";
import type { Contract } from "../domain/contract";

/**
 * The task's own files that the verifier must not read, because the implementer writes its account there. A file that
 * a criterion asks for by name is the deliverable, and stays readable.
 */
export function withheldFiles(ownFiles: string[], contract: Contract): string[] {
  const asked = [...contract.criteria.map(({ text }) => text), contract.noDiff ?? ""].join("\n");
  return [...new Set(ownFiles)].filter((path) => {
    const { base, name } = posix.parse(path);
    // People write README and CHANGELOG without their ending.
    return !asked.includes(base) && !(/^[A-Z]{5,}$/.test(name) && asked.includes(name));
  });
}
