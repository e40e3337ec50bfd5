import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test, vi } from "vitest";
import { CLI, cli, DUMMY_KEY } from "../support/cli.mjs";
import { temporaryFolder } from "../support/repository.mjs";
import { greeterRepository, SANDBOX_FLAGS } from "../support/verify.mjs";
import { FIXED, greeterJudge, modelFor } from "./support.mjs";

async function connect(cwd, model) {
  const env = { ...process.env, ...(model && { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: DUMMY_KEY }) };
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [CLI, "mcp", ...SANDBOX_FLAGS], cwd, env }),
  );
  onTestFinished(() => client.close());
  return { client, call: (name, input = {}, options) => client.callTool({ name, arguments: input }, options) };
}

const textOf = ({ content }) => content[0].text;

test("an agent lists tasks, has its work verified and reads the findings", async () => {
  const [repository, model] = [greeterRepository(), await modelFor(greeterJudge)];
  const { call } = await connect(repository.root, model);
  expect(JSON.parse(textOf(await call("list_tasks")))).toMatchObject({
    total: 1,
    tasks: [{ key: "T-1", criteria: [{ id: 1, text: "Greets the person named" }, { id: 2 }] }],
  });
  expect(JSON.parse(textOf(await call("list_tasks", { search: "goodbye" }))).total).toBe(0);
  expect(textOf(await call("get_findings", { task: "T-1" }))).toContain("has not been verified yet");

  const progress = [];
  const [first, twin] = await Promise.all([
    call("verify_task", { task: "T-1" }, { onprogress: ({ message }) => progress.push(message) }),
    call("verify_task", { task: "T-1" }),
  ]);
  expect([first, twin].map(({ structuredContent }) => structuredContent.outcome)).toEqual(["NEEDS_WORK", "NEEDS_WORK"]);
  expect(textOf(first)).toMatch(/Criterion 2 fails[\s\S]*Reproduction/);
  expect([progress.includes("Thinking"), model.requests.length]).toEqual([true, 2]);

  repository.write({ "src/greet.js": FIXED });
  expect(textOf(await call("verify_task", { task: "T-1" }))).toMatch(/^PASS/);
  repository.write({ "src/greet.js": "" });
  const later = await call("get_findings", { task: "T-1" });
  expect(later.structuredContent).toMatchObject({
    outcome: "NEEDS_HUMAN",
    stale: true,
    findings: expect.stringMatching(/^STALE/),
  });
});

test("it has no way to give verdicts, accept, sign off or choose the base", async () => {
  const { client, call } = await connect(greeterRepository().root);
  const { tools } = await client.listTools();
  expect(Object.fromEntries(tools.map(({ name, inputSchema }) => [name, Object.keys(inputSchema.properties)]))).toEqual(
    {
      list_tasks: ["all", "search", "offset"],
      verify_task: ["task"],
      get_findings: ["task"],
    },
  );
  await expect(call("submit_verdicts", { criteria: [] })).rejects.toThrow(/not found/);
});

test("a missing key, task or repository is an answer, and the server lives on", async () => {
  const { call } = await connect(greeterRepository().root);
  expect(await call("verify_task", { task: "T-1" })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("ANTHROPIC_API_KEY") }],
  });
  expect(textOf(await call("verify_task", { task: "T-9" }))).toContain("T-9");
  expect((await call("list_tasks")).isError).toBeFalsy();
  expect(textOf(await (await connect(temporaryFolder())).call("list_tasks"))).toContain(
    "not inside a git working tree",
  );
});

test.each(["cancels", "leaves"])("a verification ends when the client %s", async (how) => {
  const [repository, model] = [greeterRepository(), await modelFor([{ text: "Let me", fault: "stall" }])];
  const { client, call } = await connect(repository.root, model);
  const cancel = new AbortController();
  call("verify_task", { task: "T-1" }, { signal: cancel.signal }).catch(() => {});
  await vi.waitUntil(() => model.requests.length > 0, { timeout: 60_000 });
  await (how === "cancels" ? cancel.abort() : client.close());
  const stopped = async () => (await cli(repository.root, ["report", "T-1", "--json"])).json().stopped.reason;
  await expect.poll(stopped, { timeout: 60_000, interval: 300 }).toBe("cancelled");
});

test("it exits 0 at the end of its input", async () => {
  expect(await cli(temporaryFolder(), ["mcp"])).toMatchObject({ code: 0, stdout: "" });
});
