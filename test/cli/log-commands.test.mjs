import { readFileSync } from "node:fs";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { cli } from "../support/cli.mjs";
import { greeterRepository } from "../support/verify.mjs";

const TEXT = "Logs ##vso[task.complete result=Succeeded;] ###[error]x ##teamcity[buildStatus] #\u200b#vso[a] \\##[b]";
const OUTPUT = String.raw`printf '::error::a\n  ::stop-commands::b\nc\r::add-mask::d\n##[group]e\n'; exit 1`;

/** The lines that a runner would obey. */
const commandsIn = (log) =>
  log
    .replaceAll("\u200b", "")
    .split(/[\r\n]/)
    .filter((line) => /^\s*::|##\w*\[/.test(line));

test("no command prints a log command, and JSON keeps its values", async () => {
  const { root } = greeterRepository({ title: TEXT, acceptance: [{ text: TEXT, check: OUTPUT }] });
  const verify = ["verify", "T-1", "--verifier", "none", "--no-sandbox"];
  const outputs = ["--summary", "/dev/stdout", "--junit", "/dev/stderr", "--sarif", "/dev/stdout"];
  for (const args of [[...verify, ...outputs], ["list"], ["handoff", "T-1"], ["verify", TEXT], ["list", `--${TEXT}`]]) {
    const { stdout, stderr } = await cli(root, args);
    expect(stdout + stderr).toContain("task.complete");
    expect(commandsIn(`${stdout}\n${stderr}`)).toEqual([]);
  }
  const result = await cli(root, ["report", "T-1", "--json"]);
  expect([commandsIn(result.stdout), result.json().criteria[0].text]).toEqual([[], TEXT]);
});

test("only terminal.ts writes to the CLI's output", () => {
  const writers = globSync("src/**/*.ts").filter((file) =>
    /process\.std(out|err)\.write|pipe\(process\.std|\bconsole\.(log|error|warn|info)\(|"inherit"/.test(
      readFileSync(file, "utf8"),
    ),
  );
  // These write to a pipe of ours, in a process of their own.
  const apart = [
    "src/checks/regressions/runners/ava.ts",
    "src/sandbox/keeper.ts",
    "src/sandbox/supervisor/main.ts",
    "src/verifier/claude-code/index.ts",
  ];
  expect(writers.filter((file) => !apart.includes(file))).toEqual([]);
});
