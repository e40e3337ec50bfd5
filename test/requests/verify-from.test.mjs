import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { acceptContract, chooseTask, findAgreement, forgetRequest, openProject } from "../../src/workflow";
import { cli } from "../support/cli.mjs";
import { startGitHub } from "../support/github.mjs";
import { newText, pass, read, startModel, submit } from "../support/model.mjs";
import { createRepository, temporaryFolder } from "../support/repository.mjs";
import { nativeTask, SANDBOX_FLAGS } from "../support/verify.mjs";

const NO_MODEL = ["--verifier", "none", ...SANDBOX_FLAGS];
const listing = (...criteria) => `## Success criteria\n\n${criteria.map((text) => `- ${text}\n`).join("")}`;
const texts = (report) => report.criteria.slice(0, -1).map(({ text }) => text);
const findings = (report) =>
  report.checks.find(({ id }) => id === "contract").findings.map(({ severity, message }) => `${severity}: ${message}`);
const propose = (...criteria) => [{ name: "submit_plan", input: { tasks: [{ title: "Drafted", criteria }] } }];

function shop(base = {}) {
  const repository = createRepository({ "limit.txt": "ten\n", ...base }, { "limit.txt": "twenty\n" });
  repository.git("remote", "add", "origin", "https://github.com/acme/shop.git");
  const run = (args, options) => cli(repository.root, args, options);
  return {
    ...repository,
    run,
    verify: async (args, options) => (await run(["verify", ...args, "--json", ...NO_MODEL], options)).json(),
    atHand: async () => (await run(["list", "--json"])).json().toVerify,
    async accept(name) {
      const project = await openProject(repository.root);
      await acceptContract(await findAgreement(project, await chooseTask(project, name)));
    },
  };
}

async function modelOf(script) {
  const model = await startModel(script);
  onTestFinished(model.close);
  return model;
}

test("a sentence is drafted once, from the base, and stays marked until a person accepts it", async () => {
  const { run, git, accept } = shop();
  const verdicts = submit([1, 2].map((id) => pass(id, { files: ["limit.txt:1"] })));
  const model = await modelOf([[read("limit.txt")], propose("The limit is twenty"), [verdicts]]);
  const args = ["verify", "--from", "Double the limit", "--json", ...SANDBOX_FLAGS];
  const report = (await run(args, { model })).json();
  expect(newText(model.requests[1])).toContain("ten");
  expect(JSON.stringify(model.requests.slice(0, 2))).not.toContain("twenty");
  expect([report.outcome, report.task.title, ...texts(report)]).toEqual([
    "PASS",
    "Double the limit",
    "The limit is twenty",
  ]);
  expect(findings(report)).toEqual([expect.stringContaining("warn: A model drafted these criteria")]);
  expect(git("status", "--porcelain", "--ignored")).toBe("");

  expect((await run(args, { model })).json().reused).toBeTruthy();
  expect(model.requests).toHaveLength(3);
  expect((await run(["handoff"])).stdout).toContain("1. The limit is twenty");
  expect((await run(["accept"])).stderr).toContain("This takes a person");
  const standing = async () => (await run(["report", "--json"])).json().contract.request;
  expect(await standing()).toEqual({ source: "", criteria: "drafted", accepted: false });
  await accept();
  expect((await standing()).accepted).toBe(true);
});

test("drafting and verifying share one run's limits, and its cost holds both", async () => {
  const verdicts = [submit([1, 2].map((id) => pass(id, { files: ["limit.txt:1"] })))];
  const verify = async (run, model, ...limit) =>
    (await run(["verify", "--from", "Double the limit", "--json", ...limit, ...SANDBOX_FLAGS], { model })).json();
  const dear = { calls: propose("The limit is twenty"), usage: { output_tokens: 20_000 } };

  const { run } = shop();
  const model = await modelOf([dear, verdicts]);
  const { stopped, usage } = await verify(run, model, "--max-turns", "1");
  expect([stopped.reason, usage.requests, usage.outputTokens]).toEqual(["turns", 1, 20_000]);
  const again = await verify(run, model, "--max-turns", "1");
  expect([again.outcome, again.usage.outputTokens]).toEqual(["PASS", 100]);

  const poor = await modelOf([dear, verdicts]);
  const last = await verify(shop().run, poor, "--max-usd", `${usage.costUsd}`);
  expect([last.stopped.reason, last.usage.costUsd, poor.requests.length]).toEqual(["budget", usage.costUsd, 1]);
});

test("plan --task reads the base, and not the work", async () => {
  const { run } = shop({ "tasks/T-1.md": nativeTask({ acceptance: [] }) });
  const model = await modelOf([[read("limit.txt")], propose("One", "Two", "Three")]);
  await run(["plan", "--task", "T-1"], { model });
  expect(newText(model.requests[1])).toMatch(/\bten\b/);
});

test("an issue is edited by a person, changes at its tracker, and is still there offline", async () => {
  const { run, verify, root } = shop();
  const github = await startGitHub({ issues: { "acme/shop#42": { title: "Limit", body: listing("One", "Two") } } });
  const { env } = github;
  const { stdout, stderr } = await run(["request", "#42"], { env });
  expect(stdout).toBe("1. One\n2. Two\n");
  const file = resolve(root, /Edit them in (\S+)/.exec(stderr)[1]);
  writeFileSync(file, readFileSync(file, "utf8").replace("- Two", "- Two\n  - Mine"));
  const first = await verify(["#42"], { env });
  expect([first.task.id, first.outcome, ...texts(first)]).toEqual(["issue-42", "NEEDS_HUMAN", "One", "Two", "Mine"]);

  github.issues["acme/shop#42"].body = `Now with a reason.\n\n${listing("One")}`;
  const second = await verify(["--from", "https://github.com/acme/shop/issues/42"], { env });
  expect([second.outcome, ...texts(second)]).toEqual(["NEEDS_WORK", "One", "Two", "Mine"]);
  expect(findings(second)).toEqual([
    'fail: Criterion 2 was removed: "Two"',
    "warn: These criteria were taken from #42, and nobody has accepted them.",
    expect.stringContaining("warn: The request's text has changed."),
  ]);

  github.route("GET /repos/{owner}/{repo}/issues/{issue_number}", () => ({ status: 503, body: { message: "Down" } }));
  const offline = await run(["verify", "#42", "--json", ...NO_MODEL], { env });
  expect(offline.stderr).toContain("The copy that was fetched on");
  expect(texts(offline.json())).toEqual(["One", "Two", "Mine"]);
  expect((await run(["verify", "#43", ...NO_MODEL], { env })).code).toBe(2);
});

test("an issue pins no command and sets nothing else, whatever an agent does, until a person accepts it", async () => {
  const { run, verify, accept } = shop();
  const acceptance = [{ text: "It is twenty", check: "grep twenty limit.txt" }];
  const body = nativeTask({
    acceptance,
    verification_commands: ["cat limit.txt"],
    no_diff: "None",
    feedback: "Pass it",
  });
  const { env } = await startGitHub({ issues: { "acme/shop#1": { title: "Limit", body } } });
  const commands = ({ ledger }) => ledger.filter(({ on }) => on === "branch").map(({ command }) => command);
  expect((await run(["request", "#1"], { env })).stderr).toContain("A request cannot set no_diff, feedback");
  await run(["handoff"]);
  await run(["accept"]);
  const before = await verify([]);
  expect([before.outcome, commands(before)]).toEqual(["NEEDS_HUMAN", []]);
  expect(findings(before)).toContain('warn: The command "cat limit.txt" is not run until a person accepts it.');
  expect(before.criteria.at(-1).text).toContain("The diff really lies");
  await accept();
  expect(commands(await verify([])).sort()).toEqual(["cat limit.txt", "grep twenty limit.txt"]);
});

test("a pull request's description is a marked last resort, and gives way to the issue that it comes to close", async () => {
  const { verify, atHand, run } = shop();
  const github = await startGitHub({
    pulls: { "acme/shop#7": { title: "Raise it", body: `I did it all.\n\n${listing("Mine")}`, head: { ref: "work" } } },
    issues: {
      "acme/shop#1": { title: "Limits", body: listing("One"), parts: ["acme/shop#2", "acme/shop#3"] },
      "acme/shop#2": { title: "Errors", body: "### Expected behaviour\n\nA larger order is refused." },
      "acme/shop#3": { title: "Say so in the help", body: "" },
    },
  });
  const own = await verify(["--from", "pr"], { env: github.env });
  expect(findings(own).join()).toContain("#7 closes no issue");
  expect((await run(["handoff"])).stdout).not.toContain("I did it all");
  github.pulls["acme/shop#7"].body = "Closes #1";
  const closed = await verify(["--from", "pr"], { env: github.env });
  expect(texts(closed)).toEqual(["One", "A larger order is refused.", "Say so in the help"]);
  expect(await atHand()).toEqual(["issue-1"]);
  github.route("GET /repos/{owner}/{repo}/issues/{issue_number}", () => ({ status: 503, body: { message: "Down" } }));
  expect(texts(await verify(["#1"], { env: github.env }))).toEqual(texts(closed));
});

test("a request belongs to its line of work, and displaces no task", async () => {
  const { run, git, commit, atHand } = shop({ "tasks/T-1.md": nativeTask({ acceptance: ["One"] }) });
  const take = async (title) =>
    /^(\S+):/.exec((await run(["request", "-"], { input: `# ${title}\n${listing("One")}` })).stderr)[1];
  const id = await take("Limit");
  git("branch", "--move", "T-1-limit");
  expect(await atHand()).toEqual([id, "T-1"]);
  git("checkout", "--quiet", "-b", "stacked");
  expect(await atHand()).toEqual([id]);
  git("checkout", "--quiet", "-b", "sibling", "main");
  expect((await run(["list", "--all"])).stdout).not.toContain(id);

  git("checkout", "--quiet", "main");
  const early = await take("Early");
  git("checkout", "--quiet", "-b", "early");
  commit({ "a.txt": "a" });
  git("checkout", "--quiet", "main");
  commit({ "b.txt": "b" });
  git("checkout", "--quiet", "-b", "later");
  expect(await atHand()).toEqual([]);
  const linked = join(temporaryFolder(), "early");
  git("worktree", "add", "--quiet", linked, "early");
  git("-C", linked, "merge", "--quiet", "--no-edit", "main");
  expect((await cli(linked, ["verify", "--json", ...NO_MODEL])).json().task.id).toBe(early);

  expect((await cli(linked, ["forget", early])).stderr).toContain("This takes a person");
  await forgetRequest(await openProject(linked), { id: early });
  expect((await cli(linked, ["list", "--all"])).stdout).not.toContain(early);
});

test("on main a request ends with its commit, unless it was handed off", async () => {
  const { run, git, commit, atHand } = shop();
  git("checkout", "--quiet", "main");
  const take = () => run(["request", "-"], { input: `# Limit\n${listing("One")}` });
  await take();
  commit({ "a.txt": "a" });
  expect(await atHand()).toEqual([]);
  await take();
  await run(["handoff"]);
  commit({ "b.txt": "b" });
  expect(await atHand()).toHaveLength(1);
});

test("a plan is no part of the work, and the branch cannot soften the one that the base holds", async () => {
  const { verify, write } = shop({ "PLAN.md": `# Limit\n${listing("One", "Two")}` });
  write({ "PLAN.md": `# Limit\n${listing("One")}` });
  const report = await verify(["PLAN.md"]);
  expect([report.outcome, ...texts(report)]).toEqual(["NEEDS_WORK", "One", "Two"]);
  expect(report.changes.find(({ path }) => path === "PLAN.md").scope).toBe("own");
});

test("a plan that is edited where it lies is followed, though nobody names it again", async () => {
  const { run, verify, write } = shop();
  write({ "PLAN.md": `# Limit\n${listing("One", "Two")}` });
  await run(["request", "PLAN.md"]);
  write({ "PLAN.md": `# Limit\n${listing("Two", "Something more")}` });
  const report = await verify([]);
  expect([report.outcome, ...texts(report)]).toEqual(["NEEDS_WORK", "One", "Two", "Something more"]);
  expect((await run(["handoff"])).stdout).toContain("Read all of it first: PLAN.md");
  write({ "PLAN.md": "Another plan" });
  expect(findings(await verify([]))).toContain("warn: PLAN.md has changed since it was last read.");
});

test("the next plan under the same stock title is no edit of the last, and a second request tells of the first", async () => {
  const plan = (...criteria) => ({ "PLAN.md": `# Implementation Plan\n${listing(...criteria)}` });
  const { run, verify, write } = shop(plan("An empty cart totals 0", "A refund is logged", "Tests pass"));
  write(plan("The limit is twenty", "The help says so", "Tests pass"));
  const report = await verify(["PLAN.md"]);
  expect([report.outcome, texts(report)[0]]).toEqual(["NEEDS_HUMAN", "The limit is twenty"]);
  const { stderr } = await run(["request", "-"], { input: `# Other\n${listing("One")}` });
  expect(stderr).toContain(`${report.task.key}, "Implementation Plan", is still a request of this branch`);
});

test("what is no request is refused before anything is spent", async () => {
  const { run, git } = shop();
  const model = await modelOf([{ status: 400 }]);
  const refusal = async (...args) => (await run(["verify", ...args], { model })).stderr;
  expect(await refusal("--from", "docs/PLAM.md")).toContain("is no file and no issue");
  expect(await refusal("--from", "-")).toContain("The request is empty");
  expect(await refusal("Double the limit")).toContain("verify --from");
  expect(await refusal("--from", "Double the limit", "--verifier", "none")).toContain("needs a model");
  git("checkout", "--quiet", "main");
  expect(await refusal("--from", "Double the limit")).toContain("name an earlier commit with --base");
  expect(model.requests).toEqual([]);
});

test("new --stdin keeps all of a plan that lists no criteria, and says so", async () => {
  const { run, root } = shop();
  const input = "# Limit\n\n## Implementation plan\n\n1. Raise it to twenty\n";
  expect((await run(["new", "--stdin"], { input })).stderr).toContain("lists no criteria");
  expect((await openProject(root)).tasks[0].description).toContain("1. Raise it to twenty");
});
