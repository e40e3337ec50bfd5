// What holds for each verifier that is another program, with the real program on a scripted model.
import { describe, expect, test, vi } from "vitest";
import { fail, newText, pass, read, run, submit } from "../support/model.mjs";
import { greeterRepository, SANDBOX_FLAGS } from "../support/verify.mjs";
import { GREET, ON_TOPIC, REFUSE, startWithLogin } from "./support.mjs";

const PASSES = [submit([1, 2, 3].map((id) => pass(id, { files: ["src/greet.js:2"] })))];

describe.for([
  ["claude-code", []],
  ["codex", ["--model", "gpt-6.2-sol"]],
])("the real %s", ([kind, priced]) => {
  const setUp = (context, script) => startWithLogin(kind, context, script);

  test("goes through the gate: invented evidence is sent back, and lines count once they were shown", async (context) => {
    const byReading = pass(1, { files: ["src/long.js:300"] });
    const invented = pass(2, { commands: ["npm test"] });
    const { model, verify } = await setUp(context, [
      [read("src/long.js"), submit([byReading, invented, ON_TOPIC])],
      [submit([byReading, invented])],
    ]);
    const long = `// ${"long line ".repeat(12)}\n`.repeat(2000);
    const report = await verify(greeterRepository({}, { base: { "src/long.js": long } }));
    expect(newText(model.requests[1])).toMatch(/Sent back:\n- Criterion 1.*\n- Criterion 2/);
    expect(report.criteria.map(({ decidedBy }) => decidedBy)).toEqual(["verifier", "no-evidence", "verifier"]);
  });

  test("is shown images, which can then be cited", async (context) => {
    const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
    const seen = { screenshots: ["a.png"] };
    const { model, verify } = await setUp(context, [
      [read("a.png")],
      [submit([pass(1, seen), pass(2, seen), ON_TOPIC])],
    ]);
    const report = await verify(greeterRepository({}, { work: { "a.png": Buffer.from(pixel, "base64") } }));
    expect([report.outcome, newText(model.requests[1])]).toEqual(["PASS", expect.stringContaining("[image]")]);
  });

  test("is reminded after a reply with no verdicts, and may answer in Markdown", async (context) => {
    const criteria = [pass(1, { commands: [GREET] }), fail(2, { commands: [REFUSE] }), ON_TOPIC];
    const { model, verify } = await setUp(context, [
      { text: "Looks fine to me." },
      [run(GREET), run(REFUSE)],
      { text: `Done.\n\`\`\`json\n${JSON.stringify({ criteria })}\n\`\`\`` },
    ]);
    const report = await verify(greeterRepository());
    expect(newText(model.requests[1])).toContain("That reply gave no verdicts");
    expect(report.criteria.map(({ verdict }) => verdict)).toEqual(["pass", "fail", "pass"]);
  });

  test.for([
    ["turns", ["--max-turns", "3"], 3],
    ["budget", ["--max-usd", "0.5", ...priced], 2],
  ])("stops at the limit of %s, before another request", async ([reason, flags, requests], context) => {
    const { model, verify } = await setUp(context, [{ calls: [run(GREET)], usage: { input_tokens: 100_000 } }]);
    const report = await verify(greeterRepository(), ...flags);
    expect(report).toMatchObject({ outcome: "ERROR", stopped: { reason }, usage: { requests } });
    expect(model.requests).toHaveLength(requests);
    expect(newText(model.requests.at(-1))).toContain("about to reach its limit");
  });

  test("is cancelled in the middle of a reply", async (context) => {
    const { model, start } = await setUp(context, [{ text: "Let me", fault: "stall" }]);
    const { child, ended } = start(greeterRepository(), "verify", "T-1", "--json", ...SANDBOX_FLAGS);
    await vi.waitUntil(() => model.requests.length > 0, { timeout: 60_000 });
    child.kill("SIGINT");
    expect((await ended).json()).toMatchObject({ outcome: "ERROR", stopped: { reason: "cancelled" } });
  });

  test("reports a refusal of the service in its own words", async (context) => {
    const { verify } = await setUp(context, [{ status: 400, message: "No such luck" }]);
    const { outcome, stopped } = await verify(greeterRepository());
    expect([outcome, stopped.reason, stopped.message]).toEqual([
      "ERROR",
      "service",
      expect.stringContaining("No such luck"),
    ]);
  });

  test.for([
    [401, /login .*was refused; run "(claude|codex login)"/],
    [429, /is limiting this account's requests/],
  ])("names a %i", async ([status, words], context) => {
    const { env, verify } = await setUp(context, [{ status, headers: { "retry-after": "0" } }]);
    delete env.CLAUDE_CODE_MAX_RETRIES;
    const { stopped } = await verify(greeterRepository());
    expect(stopped).toMatchObject({ reason: "service", message: expect.stringMatching(words) });
    expect(stopped.isKeyRefused).toBeUndefined();
  });

  test("names a stream that stalls", async (context) => {
    const { verify } = await setUp(context, [{ text: "Let me", fault: "stall" }]);
    const { stopped } = await verify(greeterRepository(), "--max-silence", "2");
    expect(stopped).toMatchObject({ reason: "service", message: expect.stringContaining("stayed silent for 2") });
  });

  test("takes neither a model that pings nor a slow command for silence", async (context) => {
    // Claude Code passes on one ping in ten seconds.
    const limit = kind === "codex" ? 5 : 14;
    const { verify } = await setUp(context, [
      { calls: [run(`sleep ${limit + 1}`)], thinkMs: limit * 1000 + 1000 },
      PASSES,
    ]);
    const report = await verify(greeterRepository(), "--max-silence", `${limit}`);
    expect([report.stopped, report.outcome]).toEqual([undefined, "PASS"]);
  });

  test("plans, with the reading tools alone", async (context) => {
    const tasks = [{ title: "Say goodbye", criteria: ["Prints Bye", "Exits 0", "Takes a name"] }];
    const { model, start } = await setUp(context, [[{ name: "submit_plan", input: { tasks } }]]);
    const planned = await start(greeterRepository(), "plan", "goodbye", "--json").ended;
    expect(planned.json().tasks).toMatchObject(tasks);
    expect(model.requests[0].tools.map(({ name }) => name.split("__").at(-1)).sort()).toEqual([
      "read_file",
      "search",
      "submit_plan",
    ]);
  });
});
