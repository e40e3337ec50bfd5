// The fixture is a repository's history, and all that format version 1 stored for it. It must never be made again.
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { beforeAll, expect, test } from "vitest";
import { openRepository } from "../../src/git";
import { readPlans } from "../../src/store/plans";
import { readRecipes } from "../../src/store/recipes";
import { readCitedCopy, readRun } from "../../src/store/runs";
import { cli } from "../support/cli.mjs";
import { createRepository } from "../support/repository.mjs";

const FIXTURE = "test/fixtures/version-1";
const stored = (name) => JSON.parse(readFileSync(globSync(`${FIXTURE}/records/${name}`)[0], "utf8"));
let root;

beforeAll(() => {
  const repository = createRepository();
  root = repository.root;
  execFileSync("git", ["fast-import", "--quiet"], { cwd: root, input: readFileSync(`${FIXTURE}/history.txt`) });
  repository.git("checkout", "--force", "work");
  cpSync(`${FIXTURE}/records`, join(root, ".git/taskverify"), { recursive: true });
});

test("a run opens whole, with its cited file", async () => {
  const [repository, report] = [await openRepository(root), stored("tasks/*/runs/*/report.json")];
  expect(await readRun(repository, report)).toMatchObject(report);
  expect(String(await readCitedCopy(repository, report, { path: "src/greet.sh" }))).toBe('echo "Hello, $1"\n');
});

test("it is not stale, and its contract, sign-off, overrule and waiver still hold", async () => {
  const result = await cli(root, ["report", "T-1", "--json"]);
  const { stale, subject, contract, criteria, checks } = result.json();
  expect([result.code, stale, subject.baseHow, contract.source]).toEqual([0, undefined, "pinned", "handoff"]);
  expect(contract.acceptances).toMatchObject([{ edits: [{ before: "Refuses an empty name" }] }]);
  expect(criteria.map(({ signOff }) => signOff?.reason)).toEqual([undefined, "It names nobody", "Heard it", undefined]);
  expect(checks[0].findings).toMatchObject([{ file: "notes.txt", waiver: { reason: "Agreed in review" } }]);
});

test("loops, plans and recipes open", async () => {
  const repository = await openRepository(root);
  const { rounds, ...loop } = stored("tasks/*/loops/*/loop.json");
  const expected = { ...loop, rounds: rounds.map(({ folder: _, ...round }) => round) };
  expect((await cli(root, ["rounds", "T-1", "--json"])).json()).toMatchObject(expected);
  expect(await readPlans(repository)).toMatchObject([stored("plans/*.json")]);
  expect(await readRecipes(repository)).toEqual(["sh src/greet.sh Ada | grep Ada"]);
});
