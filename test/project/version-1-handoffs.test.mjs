// The fixture is a hand-off and an acceptance in progress, as format version 1 stored them. It must never be made again.
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { contractHash } from "../../src/contract/contract";
import { findAgreement } from "../../src/workflow/agreement/agreement";
import { readStatus } from "../../src/workflow/review/status";
import { createRepository } from "../support/repository.mjs";
import { openTask } from "../support/verify.mjs";

const FIXTURE = "test/fixtures/version-1-handoffs";
const agreementOn = async (repository, id) => findAgreement(...(await openTask(repository, id)));

function restore() {
  const repository = createRepository();
  const input = readFileSync(`${FIXTURE}/history.txt`);
  execFileSync("git", ["fast-import", "--quiet"], { cwd: repository.root, input });
  repository.git("checkout", "--force", "work");
  cpSync(`${FIXTURE}/records`, join(repository.root, ".git/taskverify"), { recursive: true });
  return repository;
}

test("its run is not stale, and the hash that was approved is still the contract's", async () => {
  const repository = restore();
  const { report } = await readStatus(...(await openTask(repository)));
  expect([report.stale, report.contract.source, report.contract.pendingEdits]).toEqual([undefined, "handoff", []]);
  const { source, edits, proposed } = await agreementOn(repository, "T-2");
  expect([source, edits, contractHash(proposed)]).toEqual(["accepted", [], "d2cfa095a4d313d17d3c"]);
});

test("they bind a later branch too, and take in what main changes", async () => {
  const repository = restore();
  repository.git("checkout", "main");
  repository.commit({ ".taskverify/rules.md": "Use bash.\n" });
  repository.git("checkout", "-b", "next", "work");
  repository.git("merge", "main");
  expect((await agreementOn(repository, "T-1")).edits).toEqual([]);
  repository.git("checkout", "main", "--", "tasks");
  expect((await agreementOn(repository, "T-1")).edits).toMatchObject([{ kind: "removed", before: "Takes a bow" }]);
  expect((await agreementOn(repository, "T-2")).edits).toMatchObject([{ kind: "reworded", before: "Waves once" }]);
});
