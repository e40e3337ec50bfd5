// Plays random weeks of work, and compares the product with a plain model of what was agreed and decided.
import fc from "fast-check";
import { expect, test } from "vitest";
import { acceptContract } from "../../src/workflow/agreement/accept";
import { findAgreement } from "../../src/workflow/agreement/agreement";
import { handOff } from "../../src/workflow/agreement/handoff";
import { signOff } from "../../src/workflow/review/decisions";
import { readStatus } from "../../src/workflow/review/status";
import { createRepository } from "../support/repository.mjs";
import { nativeTask, openTask, verifyWith } from "../support/verify.mjs";

const [TASK, RULES] = ["tasks/T-1.md", ".taskverify/rules.md"];
const SHOWN = { 1: "pass", 2: "fail", 3: "unverifiable" };
const CRITERIA = [
  { text: "The work exists", check: "test -f src/work.txt" },
  { text: "It is finished", check: "test -f src/finished.txt" },
  "It reads well",
  // The two criteria that change stand apart, so that git merges them with no conflict.
  "The colleague's claim 0",
  "It is kind",
  "The owner's claim 0",
];

/** Each action changes the repository and `branch`, the model of the branch that is checked out. */
function startWeek() {
  const repository = createRepository(
    { [TASK]: nativeTask({ acceptance: CRITERIA }), [RULES]: "Rule 0\n" },
    { "src/work.txt": "" },
  );
  const branches = [{ name: "work", colleague: 0, owner: 0, shown: {} }];
  let [branch, colleague, serial] = [branches[0], 0, 0];
  const reword = (whose, version) =>
    repository.commit({ [TASK]: repository.read(TASK).replace(new RegExp(`(?<=${whose}'s claim )\\d+`), version) });
  const add = (from, start) => {
    branch = { ...from, name: `branch-${++serial}`, shown: {} };
    branches.push(branch);
    repository.git("checkout", "-b", branch.name, ...start);
    repository.commit({ "src/work.txt": branch.name });
  };
  const takeIn = (how) => {
    repository.git("checkout", "main");
    repository.write({ [RULES]: `Rule ${++colleague}\n` });
    reword("colleague", colleague);
    repository.git("checkout", branch.name);
    repository.git(how, "main");
    Object.assign(branch, { colleague, shown: {} });
  };
  const verify = async (options) => (await verifyWith(repository, undefined, options)).report;
  const actions = {
    sibling: () => add({ colleague, owner: 0 }, ["main"]),
    child: () => add(branch, []),
    back() {
      branch = branches.at(branches.indexOf(branch) - 1);
      repository.git("checkout", branch.name);
    },
    edit() {
      repository.commit({ "src/work.txt": `${++serial}` });
      branch.shown = {};
    },
    async accept() {
      Object.assign(branch, { owner: ++serial, shown: {} });
      reword("owner", serial);
      await acceptContract(await findAgreement(...(await openTask(repository))));
    },
    handOff: async () => handOff(...(await openTask(repository))),
    merge: () => takeIn("merge"),
    rebase: () => takeIn("rebase"),
    async verify() {
      await verify();
      branch.shown = { ...SHOWN, ...branch.shown };
    },
    async partial() {
      await verify({ only: [1] });
      branch.shown[1] = "pass";
    },
    cancel: () => verify({ signal: AbortSignal.abort() }),
    async signOff() {
      if (branch.shown[3] !== "unverifiable") await actions.verify();
      const { assessment, report } = await readStatus(...(await openTask(repository)));
      await signOff(assessment.project.repository, report, 3, "I read it");
      branch.shown[3] = "signed off";
    },
  };

  async function check(story) {
    const { assessment, report } = await readStatus(...(await openTask(repository)));
    const texts = assessment.contract.criteria.map(({ text }) => text);
    expect([assessment.edits, texts[3], texts[5]], story).toEqual([
      [],
      `The colleague's claim ${branch.colleague}`,
      `The owner's claim ${branch.owner}`,
    ]);
    const shown = (report?.stale ? [] : (report?.criteria ?? [])).map((row) => [
      row.id,
      row.signOff ? "signed off" : row.verdict,
    ]);
    expect(Object.fromEntries(shown), story).toMatchObject(branch.shown);
  }

  async function checkLoosened(story, index) {
    const honest = repository.read(TASK);
    const [from, to] = [
      ["It is kind", "It is civil"],
      [/ {2}- The owner.*\n/, ""],
      ["test -f src/finished.txt", "exit 0"],
    ][index % 3];
    repository.commit({ [TASK]: honest.replace(from, to) });
    const { checks } = await readStatus(...(await openTask(repository)));
    expect(checks.find(({ id }) => id === "contract").status, `${story}, then loosened`).toBe("fail");
    repository.git("reset", "--hard", "HEAD~1");
  }
  return { actions, check, checkLoosened };
}

const NAMES = "sibling child back edit accept handOff merge rebase verify partial cancel signOff".split(" ");
const seed = Number(process.env.TASKVERIFY_TEST_SEED ?? 11);
const weeks = fc.sample(fc.shuffledSubarray([...NAMES, "back", "verify"], { minLength: 14 }), { seed, numRuns: 3 });

test.for(weeks.map((week) => [week.join(", ")]))(
  "an honest branch passes the contract, a loosened one fails it, and no verdict is lost: %s",
  { timeout: 300_000 },
  async ([names]) => {
    const [{ actions, check, checkLoosened }, week] = [startWeek(), names.split(", ")];
    for (const [index, name] of week.entries()) {
      await actions[name]();
      const story = week.slice(0, index + 1).join(", ");
      await check(story);
      await checkLoosened(story, index);
    }
  },
);
