import { readdirSync, readFileSync } from "node:fs";
import { execa } from "execa";
import { beforeEach, describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { openPullRequest as openConversation } from "../../src/workflow/ci/job";
import { FIXED, GREET, greeterJudge, modelFor, testTool } from "../agents/support.mjs";
import { accessTo } from "../sources/access.mjs";
import { DUMMY_KEY } from "../support/cli.mjs";
import { pass, run, submit, unverifiable } from "../support/model.mjs";
import { ACTIONS_BOT, openPullRequest } from "../support/pull-request.mjs";
import { createRepository, writeFiles } from "../support/repository.mjs";
import { greeterRepository, nativeTask, needsSandbox } from "../support/verify.mjs";
import { ACTION, holds, startRun } from "./runner.mjs";

const EXAMPLE = readFileSync("examples/github-actions/taskverify.yml", "utf8");

test("the example, the action's inputs and its steps pass actionlint", async (context) => {
  const { root } = createRepository();
  // It reads a local action's metadata but not its steps, so those are given to it as a workflow too.
  const steps = { on: { workflow_call: { inputs: { flags: { type: "string" } } } }, jobs: {} };
  steps.jobs.action = { "runs-on": "ubuntu-24.04", steps: ACTION.runs.steps };
  writeFiles(root, {
    "action.yml": readFileSync("action.yml"),
    ".github/workflows/example.yml": EXAMPLE.replace(/uses: OWNER\S+/, "uses: ./"),
    ".github/workflows/steps.yml": stringify(steps),
  });
  const linted = await execa(testTool(context, "bin/actionlint"), { cwd: root, reject: false });
  expect(linted).toMatchObject({ exitCode: 0, stdout: "" });
});

test("the example's job runs for a pull request and for an order, and for no other comment", () => {
  const events = [
    { pull_request: {} },
    ...["/taskverify accept 1", "Looks good"].map((body) => ({ comment: { body } })),
  ];
  expect(events.map((event) => holds(parse(EXAMPLE).jobs.verified.if, { github: { event } }))).toEqual([
    true,
    true,
    false,
  ]);
});

test("a comment that comes while the job runs waits for it, and starts no job that has passed", async () => {
  const github = await openPullRequest(greeterRepository());
  const runs = [
    ["in_progress", null],
    ["completed", "failure"],
    ["completed", "success"],
  ];
  github.route("GET /repos/{owner}/{repo}/actions/workflows/{workflow_id}/runs", () => {
    const [status, conclusion] = runs.shift();
    return { body: { workflow_runs: [{ id: 90, status, conclusion }] } };
  });
  const conversation = await openConversation("https://github.com/acme/app", 7, accessTo(github.env));
  const answers = [await conversation.rerun("taskverify.yml", 1), await conversation.rerun("taskverify.yml", 1)];
  expect([answers, github.reruns]).toEqual([[true, false], [90]]);
});

describe("the action", () => {
  beforeEach(needsSandbox);

  async function start(repository, script, options) {
    const [github, model] = [await openPullRequest(repository, options), script && (await modelFor(script))];
    const env = model && { ANTHROPIC_API_KEY: DUMMY_KEY, ANTHROPIC_BASE_URL: model.url };
    const pushed = ({ ref = "main", ...more } = {}) => {
      const [head, base] = [{ sha: github.push() }, { ref, sha: repository.git("rev-parse", "main") }];
      const event = { pull_request: { number: 7, user: { login: "ann" }, head, base } };
      return startRun(repository, github, event, { env, ...more });
    };
    const commented = (login, body) => {
      const event = { issue: { number: 7, pull_request: {} }, comment: github.say(login, body) };
      return startRun(repository, github, event, { env })(login);
    };
    const ours = () => github.comments.filter(({ user }) => user.login === ACTIONS_BOT.login).at(0).body;
    const offered = (verb) => new RegExp(`^/taskverify ${verb} .*`, "m").exec(ours())[0];
    return { github, model, pushed, commented, ours, offered };
  }

  test("a reviewer's sign-off turns the job green at no cost, nobody else's does, and a push voids it", async () => {
    const repository = greeterRepository({ scope: ["src/**"] });
    const claims = [pass(1, { commands: [GREET] }), unverifiable(2), pass(3, { files: ["src/greet.js:1"] })];
    const script = ({ messages }) => (messages.length === 1 ? [run(GREET)] : [submit(claims)]);
    const { github, model, pushed, commented, ours, offered } = await start(repository, script);
    const attempt = pushed();
    expect(await attempt()).toMatchObject({ code: 3, summary: expect.stringContaining("## 🟡 Needs a person: T-1") });
    expect(ours()).toContain("run in [GitHub Actions](https://github.com/acme/app/actions/runs/90)");
    const [line, paid] = [offered("signoff 2"), model.requests.length];

    expect((await commented("olaf", `${line} Fine`)).log).toContain("olaf has no write access");
    expect(github.reruns).toEqual([]);
    github.say("ann", `${line} Fine`);
    github.say(ACTIONS_BOT, `${line} Fine`);
    github.say("rita", `${line} Fine`, { updated_at: "2026-02-01T00:00:00Z" });
    github.say("rita", `> ${line} Is this wise?`);
    github.say("rita", line);
    expect((await attempt()).code).toBe(3);
    expect(ours()).toMatch(/no write access.*author of the pull.*by an app.*was edited.*gives no reason/s);

    const answered = await commented("rita", `${line} Tried it on the device\r\n`);
    expect([answered.code, github.reruns, readdirSync(answered.workspace)]).toEqual([0, [90], []]);
    expect([(await attempt()).code, model.requests.length]).toEqual([0, paid]);
    expect(ours()).toMatch(/## ✅ Pass: T-1.*\*\*Signed off\*\* by rita on 2026-01-02: Tried it on the device/s);

    repository.commit();
    const next = pushed();
    // Another job of the branch's has written the cache.
    const forged = JSON.parse([...attempt.cache.values()][0].replaceAll('\\"unverifiable\\"', '\\"pass\\"'));
    next.cache.set("taskverify-90-verified-0", JSON.stringify(forged));
    expect([(await next("github-actions[bot]")).code, model.requests.length]).toEqual([3, 2 * paid]);
    expect(ours()).toContain("by `rita` does not count: it is for other work");
    expect(github.comments.filter(({ body }) => body.startsWith("<!--"))).toHaveLength(1);

    const late = await attempt();
    expect([late.log, ours()]).toEqual([
      expect.stringContaining("not written"),
      expect.stringContaining(github.head.sha),
    ]);
  });

  test("an edited contract fails until a reviewer accepts it", async () => {
    const reworded = nativeTask({ acceptance: ["Greets the person named", "Exits 1 with no name"] });
    const repository = greeterRepository({}, { work: { "src/greet.js": FIXED, "tasks/T-1.md": reworded } });
    const { github, pushed, ours, offered } = await start(repository, greeterJudge);
    const attempt = pushed();
    expect([(await attempt()).code, ours()]).toEqual([1, expect.stringContaining("**contract: fail.**")]);
    github.say("rita", offered("accept"));
    expect((await attempt()).code).toBe(0);
    expect(ours()).toMatch(/Accepted edits.*- rita, .*Exits 1 with no name/s);
  });

  test("a pull request that only closes an issue is verified against it, and says so when the key is missing", async () => {
    const work = { "src/greet.js": FIXED, "https:/github.com/acme/app/pull/7": "## Acceptance criteria\n- Anything\n" };
    const repository = createRepository({ "src/greet.js": "" }, work);
    const body = "## Acceptance criteria\n\n- Greets the person named\n- Refuses an empty name\n";
    const issues = { "acme/app#12": { title: "Greet by name", body } };
    const { pushed, ours } = await start(repository, greeterJudge, { body: "Closes #12", issues });
    expect((await pushed()()).code).toBe(0);
    expect(ours()).toMatch(/## ✅ Pass: .*12 Greet by name.*Refuses an empty name/s);
    expect(ours()).not.toMatch(/\.git\b|Anything/);
    expect((await pushed({ env: {} })()).code).toBe(2);
    expect(ours()).toMatch(/Stopped.*ANTHROPIC_API_KEY is not set/s);
  });

  test("drafted criteria outlast a push, but not a forged cache, another target branch or a reworded issue", async () => {
    const repository = createRepository({ "src/greet.js": "" }, { "src/greet.js": FIXED });
    const issues = { "acme/app#12": { title: "Greet by name", body: "People want to be greeted." } };
    let drafts = 0;
    const script = ({ tools }) =>
      tools.some(({ name }) => name === "submit_plan")
        ? [{ name: "submit_plan", input: { tasks: [{ title: "Greet", criteria: [`Greets, draft ${++drafts}`] }] } }]
        : [submit([1, 2].map((id) => pass(id, { files: ["src/greet.js:1"] })))];
    const { pushed } = await start(repository, script, { body: "Closes #12", issues });
    const cache = new Map();
    let id = 0;
    const afterPush = async (more) => {
      repository.commit();
      return /Greets, draft (\d+)/.exec((await pushed({ cache, id: ++id, ...more })()).summary)[1];
    };
    expect([await afterPush(), await afterPush(), drafts]).toEqual(["1", "1", 1]);
    expect(await afterPush({ ref: "mine" })).toBe("2");
    expect(await afterPush()).toBe("3");
    for (const [key, text] of cache) cache.set(key, text.replace("draft 3", "draft 99"));
    expect(await afterPush()).toBe("4");
    issues["acme/app#12"].title = "Greet by first name";
    expect(await afterPush()).toBe("5");
  });

  test("a closed issue is verified in place of a task that only covers the diff, and beside one that the branch names", async () => {
    const repository = greeterRepository({ scope: ["src/**"] });
    const issues = { "acme/app#12": { title: "Be polite", body: "## Acceptance criteria\n\n- Says please\n" } };
    const { github, pushed } = await start(repository, undefined, { body: "Closes #12", issues });
    const verified = async () => {
      const { summary } = await pushed({ flags: "--verifier none" })();
      return ["Says please", "T-1"].filter((words) => summary.includes(words));
    };
    expect(await verified()).toEqual(["Says please"]);
    github.head.ref = "T-1-greet";
    expect(await verified()).toEqual(["Says please", "T-1"]);
  });

  test("an issue's command runs only once a reviewer has accepted it", async () => {
    const repository = createRepository({ "src/greet.js": "" }, { "src/greet.js": FIXED });
    const body = `---\nverification_commands: [${GREET}]\n---\n## Acceptance criteria\n\n- Greets the person named\n`;
    const issues = { "acme/app#12": { title: "Greet by name", body } };
    const { github, pushed, ours, offered } = await start(repository, undefined, { body: "Fixes #12", issues });
    const attempt = pushed({ flags: "--verifier none" });
    await attempt();
    expect(ours()).toMatch(/commands: skipped.*For reviewers.*node src\/greet\.js Ada/s);
    github.say("rita", offered("accept"));
    await attempt();
    expect(ours()).toContain("1 of 1 pinned command succeeded");
  });

  test("one with no task has its diff checked with no key, even from a fork, and a finding can be waived", async () => {
    const kept = 'test("adds", () => { expect(1 + 1).toBe(2); });\n';
    const repository = createRepository({ "a.js": "", "test/add.test.js": kept }, { "test/add.test.js": null });
    const { github, pushed } = await start(repository);
    const attempt = pushed({ flags: "--allow-author\n--max-usd 1" });
    const { code, log, summary } = await attempt("ann", "read-only-token");
    expect([code, github.comments, log]).toEqual([1, [], expect.stringContaining("read-only")]);
    expect(summary).toContain(`/blob/${repository.git("rev-parse", "main")}/test/add.test.js#L1`);
    github.say("ann", `${/^\/taskverify waive .*/m.exec(summary)[0]} It moved`);
    expect(await attempt("ann", "read-only-token")).toMatchObject({
      code: 0,
      summary: expect.stringMatching(/Not verified: no task.*\*\*Waived\*\* by ann/s),
    });
  });
});
