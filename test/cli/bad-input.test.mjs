import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { cli } from "../support/cli.mjs";
import { createRepository, temporaryFolder } from "../support/repository.mjs";
import { greeterRepository, nativeTask } from "../support/verify.mjs";

const NONE = ["verify", "T-1", "--verifier", "none"];
const withTask = (text) => createRepository({ "tasks/T-1.md": text }, { "a.js": "// A\n" }).root;
const withConfig = (text) => greeterRepository({}, { base: { ".taskverify/config.json": text } }).root;

function shallowClone(defaultBranch) {
  const origin = greeterRepository();
  origin.commit({ "more.js": "// More\n" });
  const folder = temporaryFolder();
  origin.git("checkout", defaultBranch);
  origin.git("clone", "--depth=1", "--branch=work", "--no-single-branch", pathToFileURL(origin.root).href, folder);
  return folder;
}

function uncommitted() {
  const repository = createRepository();
  repository.write({ "tasks/T-1.md": nativeTask({ acceptance: ["Works"] }) });
  return repository.root;
}

function twoTasks() {
  const task = (id) => nativeTask({ id, acceptance: ["Works"] });
  return createRepository({ "tasks/a.md": task("A-1"), "tasks/b.md": task("B-2") }, { "a.js": "" }).root;
}

const greeter = () => greeterRepository().root;

test.for(
  Object.entries({
    "no git": [greeter, NONE, /install/i, { PATH: "" }],
    "no repository": [temporaryFolder, NONE, /git init/],
    "no such folder": [greeter, ["-C", "nowhere", ...NONE], /nowhere/],
    "no commit": [uncommitted, NONE, /commit/],
    "an unknown task": [greeter, ["verify", "T-9", "--verifier", "none"], /T-9.*(list|T-1)/],
    "no task that the branch points to": [twoTasks, ["verify", "--verifier", "none"], /name one of A-1.*B-2/],
    "an unknown base": [greeter, [...NONE, "--base", "nope"], /nope/],
    "a clone too shallow": [() => shallowClone("main"), NONE, /git fetch/],
    "a clone of one commit on the default branch": [() => shallowClone("work"), NONE, /git fetch/],
    "no criteria": [() => withTask(nativeTask({ acceptance: [] })), NONE, /no acceptance criteria; add some/],
    "too many criteria": [
      () => withTask(nativeTask({ acceptance: Array.from({ length: 601 }, (_, n) => `Prints ${n}`) })),
      NONE,
      /limit/,
    ],
    "broken front matter": [() => withTask("---\nid: T-1\nacceptance: [a\n---\n"), NONE, /tasks\/T-1\.md:\d+: /],
    "a broken config": [() => withConfig('{"setup": }'), NONE, /config\.json:1: /],
    "an endpoint in the config": [() => withConfig('{"base_url": "http://x"}'), NONE, /base_url/],
    "an unknown rubric": [() => greeterRepository({ rubric: "nope" }).root, NONE, /nope/],
    "a missing key": [greeter, ["verify", "T-1"], /ANTHROPIC_API_KEY is not set; set it/],
    "a base URL that is none": [greeter, ["verify", "T-1", "--base-url", "localhost", "--model", "m"], /in full/],
    "an unknown criterion": [greeter, [...NONE, "--only", "7"], /choose from 1 to 3/],
    "a budget that is no number": [greeter, [...NONE, "--max-usd", "lots"], /number above 0/],
    "an unknown verifier": [greeter, ["verify", "--verifier", "gpt"], /anthropic/],
    "no run to report": [greeter, ["report", "T-1"], /taskverify verify T-1/],
  }),
)("%s gets one line with the fix, and exit 2", async ([, [folder, args, fix, env]]) => {
  const { code, stdout, stderr } = await cli(folder(), args, { env });
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr.trim().split("\n")).toEqual([expect.stringMatching(fix)]);
});
