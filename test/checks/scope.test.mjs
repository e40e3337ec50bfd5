import { expect, test } from "vitest";
import { checkScope, scopeFromChanges } from "../../src/checks/scope";
import { assess } from "../../src/workflow/verify/assess";
import { createRepository } from "../support/repository.mjs";
import { nativeTask, openTask } from "../support/verify.mjs";

const text = (word) => `${word}\n`.repeat(20);

async function scopeOf(fields, base, work, prepare) {
  const repository = createRepository(
    { "tasks/T-1.md": nativeTask({ acceptance: ["Works"], ...fields }), ...base },
    work,
  );
  prepare?.(repository);
  const { checks, changes } = await assess(...(await openTask(repository)));
  return { ...checks[0], places: checks[0].findings.map(({ file, line }) => `${file}:${line}`), changes };
}

test("renames count at both ends, and deletions, binaries and non-ASCII paths count", async () => {
  const { status, places, changes } = await scopeOf(
    { scope: ["src/**"], out_of_scope: ["src/billing/**"] },
    { "lib/in.js": text("in"), "src/out.js": text("out"), "gone.js": "x\n", "src/billing/a.js": "1\n2\n3\n" },
    {
      "lib/in.js": null,
      "src/in.js": text("in"),
      "src/out.js": null,
      "lib/out.js": text("out"),
      "gone.js": null,
      "logo.png": Buffer.from([0, 1, 2]),
      "src/billing/a.js": "1\n2\nthree\n",
      "src/請求 書.js": "// In\n",
      "src/.hidden": "In\n",
      "文書/メモ.md": "Out\n",
    },
  );
  expect(status).toBe("fail");
  expect(places.sort()).toEqual(
    ["gone.js:1", "lib/out.js:1", "logo.png:1", "src/billing/a.js:3", "src/in.js:1", "文書/メモ.md:1"].sort(),
  );
  expect(checkScope({ scope: scopeFromChanges(changes), outOfScope: [] }, changes, []).check.status).toBe("pass");
});

test("a submodule outside the scope is a finding", async () => {
  const library = createRepository({ "a.js": "// A\n" });
  const { findings } = await scopeOf({ scope: ["src/**", ".gitmodules"] }, {}, {}, (repository) => {
    repository.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "vendor");
    repository.commit();
  });
  expect(findings).toMatchObject([{ file: "vendor", message: expect.stringContaining("Submodule") }]);
});

test("a lock file follows a manifest that is in scope, and no other", async () => {
  const work = { "web/package.json": "{}", "pnpm-lock.yaml": "a: 1\n", "Cargo.lock": "# b\n" };
  expect((await scopeOf({ scope: ["web/**"] }, {}, work)).places).toEqual(["Cargo.lock:1"]);
});

test("prose and no scope are skipped, never passed", async () => {
  for (const fields of [{}, { scope: "the export code and its tests" }])
    expect((await scopeOf(fields, {}, { "a.js": "// A\n" })).status).toBe("skipped");
});
