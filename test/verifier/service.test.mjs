// The model's service misbehaves. No fault may pass anything, lose what was decided, or overspend.
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { DEFAULT_SILENCE_S } from "../../src/verifier/kinds/kind";
import { SECOND_WAIT } from "../../src/verifier/models/endpoint";
import { connectVerifier } from "../../src/verifier/registry";
import { DUMMY_KEY } from "../support/cli.mjs";
import { fail, newText, pass, read, run, startModel, submit } from "../support/model.mjs";
import { greeterRepository, verifyWith } from "../support/verify.mjs";

const LINES = { files: ["src/greet.js:2"] };
const ALL_PASS = [submit([pass(1, LINES), pass(2, LINES), pass(3, LINES)])];
const FIRST_PASSES = [submit([pass(1, LINES)], { more: true })];
const AT_ONCE = { "retry-after": "0" };

describe.for([
  ["Anthropic's Messages", "anthropic", undefined],
  ["OpenAI's Chat Completions", "openai", "gpt-5.4"],
  ["OpenAI's Responses", "openai", undefined],
])("through %s", ([, kind, model]) => {
  const verify = (repository, script, options) =>
    verifyWith(repository, script, { ...options, kind, agentOptions: { model, ...options?.agentOptions } });

  test.for(
    Object.entries({
      429: { status: 429, headers: AT_ONCE },
      503: { status: 503 },
      "a cut stream": { calls: [run("echo never")], fault: "cut" },
      "a stalled stream": { calls: [run("echo never")], fault: "stall" },
      "an overload in mid-stream": { calls: [run("echo never")], fault: "overloaded" },
      "a stream that ends early": { calls: [run("echo never")], fault: "early-end" },
      "a reply cut off inside a call": { calls: [run("echo never")], stop: "max_tokens" },
      "an empty reply": { text: "" },
      "a reply of thinking alone": {},
    }),
  )("the run goes on after %s, and runs none of its calls", async ([, fault]) => {
    const { report } = await verify(greeterRepository(), [fault, ALL_PASS], {
      agentOptions: { maxSilence: fault.fault === "stall" ? 5 : 90 },
    });
    expect(report.outcome).toBe("PASS");
    expect(report.ledger.filter(({ kind }) => kind === "command")).toEqual([]);
  });

  test.for(
    Object.entries({
      401: [{ status: 401, message: `Bad key ${DUMMY_KEY}` }, "service", "refused the API key", 2],
      "an empty balance": [
        { status: 400, message: "Your credit balance is too low" },
        "service",
        "check its credit",
        2,
      ],
      "an empty OpenAI balance": [{ status: 429, message: "insufficient_quota" }, "service", "check its credit", 2],
      404: [{ status: 404 }, "service", "check the model's name", 2],
      "429 for ever": [{ status: 429, headers: AT_ONCE }, "service", "limiting", 6],
      "429 for an hour": [{ status: 429, headers: { "retry-after": "3600" } }, "service", "limiting", 2],
      "529 for ever": [{ status: 529, headers: AT_ONCE }, "service", "overloaded", 6],
      "a refusal": [{ calls: ALL_PASS, stop: "refusal", details: { category: "cyber" } }, "refusal", "declined", 2],
      "a full context": [
        { status: 400, message: "prompt is too long: 1000001 tokens" },
        "context",
        "context is full",
        2,
      ],
      "replies that are always cut off": [{ calls: ALL_PASS, stop: "max_tokens" }, "service", "breaking off", 4],
    }),
  )("%s ends the run, which keeps what was decided", async ([, [fault, reason, words, count]]) => {
    const { report, verdicts, requests } = await verify(greeterRepository(), [FIRST_PASSES, fault]);
    expect(verdicts).toEqual(["pass", "unverifiable", "unverifiable"]);
    expect(report).toMatchObject({ outcome: "ERROR", stopped: { reason, message: expect.stringContaining(words) } });
    expect(report.stopped.isKeyRefused).toBe(fault.status === 401 || undefined);
    expect(requests).toHaveLength(count);
    expect(JSON.stringify(report)).not.toContain(DUMMY_KEY);
  });

  test("a 429 is called what it is while the run waits", async () => {
    const { events } = await verify(greeterRepository(), [{ status: 429, headers: AT_ONCE }, ALL_PASS]);
    expect(events.map(({ text }) => text).join("\n")).toMatch(/127\S+ is limiting requests; trying again in 0 s/);
  });

  test.for([
    ["before its answer", () => new Promise(() => {})],
    ["in mid-stream", { calls: ALL_PASS, fault: "stall" }],
  ])("a service that stays silent %s is asked twice, and then named", async ([, silent]) => {
    const { report } = await verify(greeterRepository(), [silent], { agentOptions: { maxSilence: 1 } });
    expect(report.stopped).toMatchObject({
      reason: "service",
      message: expect.stringContaining("stayed silent for 1"),
    });
  });

  test("a model that thinks for longer than that, and pings, is left to it", async () => {
    const script = [{ calls: ALL_PASS, thinkMs: 3500 }];
    const { report, requests } = await verify(greeterRepository(), script, { agentOptions: { maxSilence: 2.5 } });
    expect([report.outcome, requests.length]).toEqual(["PASS", 1]);
  });

  test("the budget holds against a model that writes all that it is allowed to", async () => {
    const greedy = (request) => ({ calls: [run("true")], usage: { output_tokens: request.max_tokens } });
    const { report } = await verify(greeterRepository(), greedy, { limits: { usd: 0.5 } });
    expect(report.stopped.reason).toBe("budget");
    expect(report.usage.costUsd).toBeGreaterThan(0.4);
    expect(report.usage.costUsd).toBeLessThanOrEqual(0.5);
  });

  test("a budget too small for one request spends nothing", async () => {
    const { report, requests } = await verify(greeterRepository(), [ALL_PASS], { limits: { usd: 0.001 } });
    expect(report.stopped.reason).toBe("budget");
    expect(requests).toEqual([]);
  });

  test("a cancel ends a request that is under way", async () => {
    const controller = new AbortController();
    const cancel = () => new Promise(() => controller.abort());
    const { report, verdicts } = await verify(greeterRepository(), [FIRST_PASSES, cancel], {
      signal: controller.signal,
    });
    expect(report.stopped.reason).toBe("cancelled");
    expect(verdicts).toEqual(["pass", "unverifiable", "unverifiable"]);
  });

  test("an image that is refused leaves the earlier ones, and the thinking signed over them, as they were", async () => {
    const gif = Buffer.from("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7", "base64");
    const repository = greeterRepository({}, { work: { "a.gif": gif, "b.gif": gif } });
    const refusal = { status: 400, message: "Could not process image" };
    const shown = submit([pass(1, { screenshots: ["a.gif"] }), pass(2, { screenshots: ["b.gif"] }), pass(3, LINES)]);
    const { verdicts } = await verify(repository, [[read("a.gif")], [read("b.gif")], refusal, [shown]]);
    expect(verdicts).toEqual(["pass", "fail", "pass"]);
  });

  test("half a character in a task is not sent", async () => {
    const repository = greeterRepository({ why: "Cut short \ud83d" });
    const { report, requests } = await verify(repository, [ALL_PASS]);
    expect(report.outcome).toBe("PASS");
    expect(newText(requests[0])).toContain("Cut short \ufffd");
  });
});

test("a silent service is named within two minutes by default", () => {
  expect(DEFAULT_SILENCE_S * (1 + SECOND_WAIT)).toBeLessThan(120);
});

test.for([
  [{ status: 529 }, "PASS"],
  [{ calls: [run("echo never")], stop: "schema_enforcement_failed" }, "PASS"],
  [{ text: "Working.", stop: "pause_turn" }, "PASS"],
  [{ calls: ALL_PASS, stop: "model_context_window_exceeded" }, "context is full"],
  [{ calls: ALL_PASS, stop: "refusal", details: { category: "cyber" } }, "(cyber)"],
])("Anthropic's own ways to end a reply are understood (%#)", async ([reply, end]) => {
  const { report } = await verifyWith(greeterRepository(), [reply, ALL_PASS]);
  expect(report.stopped?.message ?? report.outcome).toContain(end);
  expect(report.ledger.filter(({ kind }) => kind === "command")).toEqual([]);
});

test("retry-after is waited for", async () => {
  const times = [];
  await verifyWith(greeterRepository(), (_, index) => {
    times.push(Date.now());
    return index === 0 ? { status: 429, headers: { "retry-after": "2" } } : ALL_PASS;
  });
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(1990);
});

test("a fault that was found outweighs a run that broke", async () => {
  const { report } = await verifyWith(greeterRepository(), [
    [submit([fail(2, LINES)], { more: true })],
    { status: 401 },
  ]);
  expect(report).toMatchObject({ outcome: "NEEDS_WORK", stopped: { reason: "service" } });
});

test("a verifier that never ends is warned, and stopped at the limit of turns", async () => {
  const { report, requests } = await verifyWith(greeterRepository(), [[run("true")]], { limits: { turns: 5 } });
  expect(report).toMatchObject({ outcome: "ERROR", stopped: { reason: "turns" } });
  expect(requests).toHaveLength(5);
  expect(newText(requests[2])).not.toContain("Call submit_verdicts now");
  expect(newText(requests[4])).toContain("Call submit_verdicts now");
});

test("the time limit ends a hung command", async () => {
  const { report } = await verifyWith(greeterRepository(), [[run("sleep 600", { timeout_s: 600 })]], {
    limits: { minutes: 0.05 },
  });
  expect(report).toMatchObject({ outcome: "ERROR", stopped: { reason: "time" } });
});

test("an endpoint is given every feature until it refuses one", async () => {
  const local = (request) => {
    if (JSON.stringify(request).includes("cache_control"))
      return { status: 400, message: "unknown field cache_control" };
    if (request.thinking) return { status: 500, message: "this model does not support thinking" };
    return request.max_tokens > 8000 ? { status: 422, message: "max_tokens is over 8192" } : ALL_PASS;
  };
  const { report, requests } = await verifyWith(greeterRepository(), local, {
    agentOptions: { model: "qwen", apiKey: undefined },
  });
  expect(requests[0]).toMatchObject({ thinking: { type: "adaptive" }, cache_control: { type: "ephemeral" } });
  expect(report).toMatchObject({ outcome: "PASS", usage: { costUsd: null } });
  expect(report.notices.join("\n")).toMatch(/refused prompt caching[\s\S]*refused thinking/);
});

test("the environment's custom headers go only to the environment's endpoint", async () => {
  const model = await startModel([ALL_PASS]);
  onTestFinished(() => {
    model.close();
    vi.unstubAllEnvs();
  });
  vi.stubEnv("ANTHROPIC_CUSTOM_HEADERS", "Authorization: Bearer gateway-login");
  for (const named of ["http://localhost:1", model.url]) {
    vi.stubEnv("ANTHROPIC_BASE_URL", named);
    await verifyWith(greeterRepository(), [], { agentOptions: { baseUrl: model.url } });
  }
  expect(model.headers.map(({ authorization }) => authorization)).toEqual([
    `Bearer ${DUMMY_KEY}`,
    "Bearer gateway-login",
  ]);
});

test("a key that was pasted with something else, or into the URL, is refused at once", async () => {
  const connect = (options) => connectVerifier({ kind: "anthropic", options: { keySource: "a test", ...options } });
  await expect(connect({ baseUrl: "http://me:secret@localhost" })).rejects.toThrow("holds a login");
  for (const apiKey of ["“sk-dummy”", "sk-dum\nmy"])
    await expect(connect({ apiKey, baseUrl: "http://localhost" })).rejects.toThrow("copy it again");
});
