import { expect, test, vi } from "vitest";
import { benchFor, needsBubblewrap } from "../sandbox/support.mjs";
import { createRepository } from "../support/repository.mjs";
import { needsServices } from "./support.mjs";

// A test cannot mount a volume, so renames out of a sandbox's temporary folder fail as they would from one.
vi.mock("node:fs/promises", async (original) => {
  const real = await original();
  const leavesVolume = (path) => /\/tmp\/[^/]+$/.test(path);
  const rename = (from, to) => (leavesVolume(from) ? Promise.reject(new Error("EXDEV")) : real.rename(from, to));
  return { ...real, rename };
});

test("a server starts when the temporary folder and the cache lie on different volumes", async (context) => {
  needsBubblewrap(context);
  await needsServices(context, "postgres");
  const options = { isolation: "sandbox-runtime", services: ["postgres"] };
  const bench = await benchFor(createRepository({ a: "1" }, { a: "2" }), options);
  expect((await bench.sh('psql -Atc "SELECT 7"')).output).toBe("7\n");
});
