// What differs between the servers that speak one API.
import { describe, expect, test } from "vitest";
import { priceReply } from "../../src/verifier/models/prices";
import { greeterJudge, modelFor } from "../agents/support.mjs";
import { cli, DUMMY_KEY } from "../support/cli.mjs";
import { pass, read, submit } from "../support/model.mjs";
import { greeterRepository, SANDBOX_FLAGS, verifyWith } from "../support/verify.mjs";

const PASSES = [submit([1, 2, 3].map((id) => pass(id, { files: ["src/greet.js:2"] })))];

test("--verifier openai verifies, plans and is diagnosed, with the environment's endpoint and key", async () => {
  const tasks = [{ title: "Say goodbye", criteria: ["Prints Bye", "Exits 0", "Takes a name"] }];
  const model = await modelFor((request) => ({
    calls: request.tools.length === 3 ? [{ name: "submit_plan", input: { tasks } }] : greeterJudge(request),
    usage: { cache_read_input_tokens: 10_000 },
  }));
  const { root } = greeterRepository();
  const env = { OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_API_KEY: DUMMY_KEY, OPENAI_ORG_ID: "org-mine" };
  const start = (args, more) => cli(root, [...args, "--verifier", "openai"], { env: { ...env, ...more } });

  const verified = await start(["verify", "--json", ...SANDBOX_FLAGS]);
  const { criteria, usage } = verified.json();
  expect(criteria.map(({ verdict }) => verdict)).toEqual(["pass", "fail", "pass"]);
  expect(usage).toMatchObject({
    requests: 2,
    inputTokens: 2000,
    cacheReadTokens: 20_000,
    costUsd: expect.closeTo(0.008),
  });
  expect(model.requests[0].sent.store).toBe(false);
  expect(model.headers[0]).toMatchObject({ authorization: `Bearer ${DUMMY_KEY}`, "openai-organization": "org-mine" });

  const elsewhere = ["--base-url", env.OPENAI_BASE_URL, "--model", "qwen"];
  const planned = await start(["plan", "goodbye", "--json", ...elsewhere], { OPENAI_BASE_URL: "" });
  expect(planned.json().tasks).toMatchObject(tasks);
  expect(model.headers.at(-1)).not.toHaveProperty("openai-organization");
  expect(model.requests.at(-1).max_tokens).toBeUndefined();
  expect(model.invalid).toEqual([]);

  expect((await start(["doctor", ...elsewhere])).stdout).toMatch(
    /qwen, paid for by the API key in OPENAI_API_KEY.*price is not known/,
  );
  const keyless = await start(["verify"], { OPENAI_API_KEY: "" });
  expect([keyless.code, keyless.stderr]).toEqual([2, expect.stringContaining("OPENAI_API_KEY is not set")]);
});

test("a server that knows less of Chat Completions is still held to the budget, and gets its signatures back", async () => {
  const own = { extra_content: { google: { thought_signature: "signed" } } };
  const older = ({ sent, messages }) => {
    const refused = ["stream_options", "max_completion_tokens", "reasoning_effort"].find((name) => name in sent);
    if (refused) return { status: 422, message: `Extra inputs are not permitted: ${refused}` };
    return messages.length > 1 ? PASSES : [{ ...read("src/other.js"), own }];
  };
  const agentOptions = { model: "claude-sonnet-4-6", effort: "high" };
  const { report, requests } = await verifyWith(greeterRepository(), older, { kind: "openai", agentOptions });
  expect(report.outcome).toBe("PASS");
  expect(report.usage.costUsd).toBeGreaterThan(0.02);
  expect(requests.at(-1).sent.max_tokens).toBe(32_000);
  expect(requests.at(-1).sent.messages[2].tool_calls).toMatchObject([own]);
});

describe.for(["anthropic", "openai"])("a server that drops what does not fit, as Ollama does, through %s", (kind) => {
  const count = (value) =>
    Math.ceil(JSON.stringify(value, (key, each) => (key === "type" ? undefined : each)).length / 4);
  /** The oldest messages go first. If the last alone is too long, its middle goes, and `keep` tokens are left. */
  const ollama = (context, keep) => (request, index) => {
    const sizes = request.messages.map((_, from) =>
      count([request.system, request.tools, request.messages.slice(from)]),
    );
    const input_tokens = sizes.find((size) => size <= context) ?? keep;
    return { calls: index === 0 ? [read("src/long.js")] : PASSES, usage: { input_tokens } };
  };
  const verify = (script) => {
    const base = { "src/long.js": "export const value = compute(first, second) + 1;\n".repeat(60) };
    const repository = greeterRepository({ why: "It matters a great deal to all. ".repeat(150) }, { base });
    return verifyWith(repository, script, { kind, agentOptions: { model: "qwen3", apiKey: undefined } });
  };

  test.for([2050, 4095, 4096])("is found out when it cuts the first request to %i tokens", async (keep) => {
    const { report, requests } = await verify(ollama(4096, keep));
    expect(report).toMatchObject({ outcome: "ERROR", stopped: { reason: "context" } });
    expect(report.stopped.message).toMatch(new RegExp(`read only ${keep} tokens.*OLLAMA_CONTEXT_LENGTH`));
    expect(requests).toHaveLength(1);
  });

  test("is believed while all fits, and found out when a later turn pushes the task out", async () => {
    const roomy = await verify(ollama(32_768));
    expect(roomy.report.outcome).toBe("PASS");
    const { report, verdicts } = await verify(ollama(ollama(32_768)(roomy.requests[0], 0).usage.input_tokens + 100, 0));
    expect([report.stopped.reason, report.usage.requests]).toEqual(["context", 2]);
    expect(verdicts).not.toContain("pass");
  });
});

test.for([
  ["claude-haiku-5-5", 100_000, 0.0105],
  ["claude-haiku-5-5", 200_000, 0.1025],
  ["claude-sonnet-4-6", 100_000, 0.315],
  ["claude-opus-4-8", 100_000, 0.525],
  ["claude-opus-4-1-20250805", 100_000, 1.575],
  ["gpt-6.2-sol", 300_000, 1.215],
  ["gpt-5.4-mini-2026-03-17", 100_000, 0.0795],
  ["openai/gpt-5.5", 100_000, 0.53],
  ["gpt-9", 100_000, null],
])("%s, given %i tokens and writing 1,000, costs $%s", ([model, input_tokens, cost]) => {
  const [{ costUsd }] = priceReply(model, { input_tokens, output_tokens: 1000 });
  expect(costUsd).toEqual(cost && expect.closeTo(cost, 6));
});

test("a recent GPT of unknown price is held to the budget, and a local model is not", () => {
  const held = (model) => priceReply(model, { input_tokens: 100_000 })[1];
  expect(["gpt-5.5-pro", "gpt-oss:20b"].map(held)).toEqual([1, undefined]);
});
