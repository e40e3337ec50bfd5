import { existsSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { createRepository } from "../../support/repository.mjs";
import { nativeTask, verifyWith } from "../../support/verify.mjs";

// Version managers keep their programs in the home folder, which tests do not have.
process.env.PATH = [dirname(process.execPath), "/usr/bin", "/bin"].join(":");

export const NODE_RUNNERS = join(process.env.TASKVERIFY_TEST_TOOLS ?? "", "runners", "node_modules");

export function needs(context, path) {
  if (!existsSync(path)) context.skip(`${path} is missing; .ci/run installs it.`);
}

export const manifest = (test, more) => JSON.stringify({ name: "p", scripts: { test, ...more } });

/** Task T-1, whose one check is red on the base and green on the branch, so that only the old tests can hold a PASS back. */
export function project(base, work, fields) {
  const acceptance = [{ text: "Adds the feature", check: "grep -q yes feature.txt" }];
  const repository = createRepository(
    { "tasks/T-1.md": nativeTask({ acceptance, ...fields }), ".gitignore": "node_modules\ntarget\n", ...base },
    { "feature.txt": "yes\n", ...work },
  );
  if (existsSync(NODE_RUNNERS) && base["package.json"]?.match(/jest|mocha|vitest|\bava\b/))
    symlinkSync(NODE_RUNNERS, join(repository.root, "node_modules"));
  return repository;
}

export async function verifyRegressions(repository, script, options) {
  const result = await verifyWith(repository, script, options);
  const [check, commands] = ["regressions", "commands"].map((id) =>
    result.report.checks.find((each) => each.id === id),
  );
  const found = check.findings.map(({ rule, file, line }) => `${rule} ${file}:${line}`);
  return { ...result, check, commands, found, outcome: result.report.outcome };
}
