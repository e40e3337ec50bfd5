import { expect, test } from "vitest";
import { cli } from "../support/cli.mjs";
import { temporaryFolder } from "../support/repository.mjs";

test("the help leads with five commands, and lists each other once", async () => {
  const help = async (...args) => (await cli(temporaryFolder(), [...args, "--help"])).stdout;
  const namesIn = (text) => [...text.matchAll(/^ {2}([a-z]+) /gm)].map(([, name]) => name);
  const [commands] = (await help()).split("Examples:");
  const [first, ...others] = commands
    .split("\n\n")
    .map(namesIn)
    .filter((names) => names.length > 0);
  expect(first).toEqual(["verify", "report", "handoff", "list", "doctor"]);
  expect(others.flat()).toEqual(expect.arrayContaining(["publish", "waive", "eval", "help"]));
  expect(new Set(namesIn(commands)).size).toBe(namesIn(commands).length);
  expect(await help("hook")).toMatch(/Commands:\n {2}stop /);
});
