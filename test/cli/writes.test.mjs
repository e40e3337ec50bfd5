import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { cli } from "../support/cli.mjs";
import { onSmallDisk } from "../support/disk.mjs";
import { pass, run, startModel, submit, unverifiable } from "../support/model.mjs";
import { createRepository, temporaryFolder } from "../support/repository.mjs";

const NOTES = "A note that is nowhere else.\n".repeat(400);
const TASK = `# Greet\n\n## Acceptance criteria\n\n- [ ] Greets\n- [ ] Is polite\n\n## Notes\n\n${NOTES}`;
const SETTINGS = JSON.stringify({ permissions: { allow: NOTES.split("\n") } }, null, 2);
const NO_MODEL = "--verifier none --no-sandbox";
const DRAFT = { title: "Say bye", why: "Manners", scope: ["src/**"], criteria: ["Says bye", "Exits 0", "Is quiet"] };

let repository;
let template;
let placeholders;
let env;

/** T-1 has a pass and an unverifiable criterion, T-2 has passed, T-3 has a finding, and a hook is installed. */
beforeAll(async () => {
  repository = createRepository(
    {
      "tasks/T-1.md": TASK,
      "tasks/T-2.md": "---\nid: T-2\ntitle: Speak\nacceptance: [Speaks]\n---\n",
      "tasks/T-3.md": "---\nid: T-3\ntitle: Explain\nscope: [docs/**]\nacceptance: [Explains]\n---\n",
      ".gitignore": "out\n",
    },
    { "src/greet.js": 'console.log("Hello");\n' },
  );
  repository.write({ ".claude/settings.local.json": SETTINGS, "out/junit.xml": NOTES, "out/summary.md": NOTES });
  repository.write({ ".git/info/exclude": `# ${NOTES.replaceAll("\n", "")}\n.claude\n` });
  env = { CI: "1", XDG_CONFIG_HOME: join(repository.root, ".git/config-home") };
  const proof = { commands: ["node src/greet.js"], output: "Hello" };
  const model = await startModel([
    [run(proof.commands[0])],
    [submit([pass(1, proof), unverifiable(2), pass(3, proof)])],
    [run(proof.commands[0])],
    [submit([pass(1, proof), pass(2, proof)])],
  ]);
  const succeed = async (line) => {
    const result = await cli(repository.root, line.split(" "), { env, model });
    expect(result.code, result.stderr).not.toBe(2);
    return result;
  };
  await succeed("verify T-1 --no-sandbox");
  await succeed("verify T-2 --no-sandbox");
  const [first, third] = [(await succeed("check T-1 --json")).json(), (await succeed("check T-3 --json")).json()];
  placeholders = {
    HASH: first.contract.proposedHash,
    THIRD_HASH: third.contract.proposedHash,
    FINDING: third.checks[0].findings[0].id,
  };
  model.close();
  await succeed("hook install claude-code --verifier none");
  template = temporaryFolder("template");
  cpSync(repository.root, template, { recursive: true });
});

function reset() {
  for (const name of readdirSync(repository.root)) rmSync(join(repository.root, name), { recursive: true });
  cpSync(template, repository.root, { recursive: true });
}

/** The user's files by content, and how many records there are. A record that is cut short does not parse. */
function readState() {
  const list = (patterns, ignore) => globSync(patterns, { cwd: repository.root, dot: true, ignore });
  const drafts = ["**/.taskverify-draft-*/**", "**/runs/.*/**"];
  const records = list([".git/taskverify/**/*.json", ".git/config-home/**"], drafts);
  for (const path of records) JSON.parse(repository.read(path));
  const paths = [...list(["**"], [".git/**", ...drafts]), ".git/info/exclude"];
  return { files: Object.fromEntries(paths.map((path) => [path, repository.read(path)])), records: records.length };
}

test.for([
  "tick T-1",
  "new Say goodbye",
  "plan Goodbye --write",
  "hook install codex --verifier none",
  "hook uninstall claude-code",
  "handoff T-1",
  "accept T-1 --hash HASH",
  "signoff T-1 2 --reason Seen --hash HASH",
  "overrule T-1 1 fail --reason Rude --example --hash HASH",
  "waive T-3 FINDING --reason Needed --hash THIRD_HASH",
  "keep T-2 --no-sandbox",
  "grant --revoke",
  "report T-1 --junit out/junit.xml --summary out/summary.md",
  `verify T-1 ${NO_MODEL}`,
])("%s loses nothing to a full disk or a kill", async (line, context) => {
  const model = await startModel([[{ name: "submit_plan", input: { tasks: [DRAFT, { ...DRAFT, title: "Wave" }] } }]]);
  onTestFinished(model.close);
  const disk = onSmallDisk(context, repository.root);
  const attempt = async (more, room) => {
    disk.free();
    reset();
    if (room !== undefined) disk.leave(room);
    const words = line.split(" ").map((word) => placeholders[word] ?? word);
    const result = await cli(repository.root, words, { model, env: { ...env, ...more } });
    return { ...result, state: readState() };
  };
  reset();
  const before = readState();
  const whole = await attempt();
  expect(whole.code, whole.stderr).not.toBe(2);
  expect(whole.state).not.toEqual(before);

  for (const room of [0, 4096]) {
    const { code, stdout, stderr, state } = await attempt({}, room);
    const isRefused = /disk is full/.test(stdout + stderr);
    expect(isRefused || room > 0).toBe(true);
    if (!isRefused) expect(state).toEqual(whole.state);
    else expect([before.files, whole.state.files]).toContainEqual(state.files);
    // A run that cannot be stored is still shown, and exits by its verdict.
    expect(code).toBe(isRefused && !line.startsWith("verify") ? 2 : whole.code);
  }

  const NODE_OPTIONS = `--require ${JSON.stringify(resolve("test/support/kill-midway.cjs"))}`;
  for (let step = 1; ; step++) {
    const { code, state } = await attempt({ NODE_OPTIONS, KILL_AT: `${step}` });
    for (const path of Object.keys({ ...before.files, ...state.files }))
      expect([before.files[path], whole.state.files[path]], path).toContain(state.files[path]);
    expect(repository.git("status", "--porcelain", "--untracked-files=all")).not.toContain("draft");
    if (code === null) continue;
    expect([step > 2, state]).toEqual([true, whole.state]);
    break;
  }
});

test("only the store writes outside the cache", () => {
  const WRITES = /\b(writeFile|appendFile|copyFile|createWriteStream|cp|truncate)(Sync)?\(|\bfs\.(write|copy)/;
  // These write only to our cache or to a temporary folder.
  const ignore = [
    "src/sandbox/**",
    "src/git/{objects,ignored,working-tree}.ts",
    "src/workflow/project/task-cache.ts",
    "src/verifier/{claude-code,codex}/index.ts",
    // These hold scripts that run in the sandbox, or in a probe's own temporary folder.
    "src/checks/regressions/runners/{ava,jest,mocha,node-test,vitest}.ts",
    "src/reports/probe-script.ts",
  ];
  const writers = globSync("src/**/*.ts", { ignore }).filter((file) => WRITES.test(readFileSync(file, "utf8")));
  // Going back to a round has its own writer, since it replaces links and folders too.
  expect(writers.sort()).toEqual(["src/store/file-copies.ts", "src/store/write.ts"]);
});
