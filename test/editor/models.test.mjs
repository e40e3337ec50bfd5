// Each kind of verifier from the editor's picker. copilot/provider.cjs stands in for Copilot Chat.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { afterAll, beforeEach, expect, test } from "vitest";
import { realCodex } from "../agents/support.mjs";
import { eventually, useEditor } from "../support/editor.mjs";
import { pass, read, startModel, submit } from "../support/model.mjs";
import { writeFiles } from "../support/repository.mjs";
import { greeterRepository, needsSandbox } from "../support/verify.mjs";

const PASSES = { calls: [submit([1, 2, 3].map((id) => pass(id, { files: ["src/greet.js:2"] })))] };
const LOOKS = { calls: [read("src/other.js")] };

let reply = PASSES;
const openai = await startModel(() => reply, { strict: false });
const editor = useEditor({ hasKey: false, env: { OPENAI_BASE_URL: `${openai.url}/v1`, HTTPS_PROXY: openai.url } });
beforeEach(needsSandbox);
afterAll(openai.close);
let window;

/** Verifies afresh, and resolves to the requests that Copilot would bill. */
async function verify(script = []) {
  const { home } = editor.server();
  writeFiles(home, { "script.json": JSON.stringify(script), "billed.json": "[]" });
  await window.command("Notifications: Clear All Notifications");
  const paying = window.page.locator(".part.statusbar", { hasText: "Paid by" });
  await Promise.all([paying.waitFor(), window.command("Task Verifier: Verify again, ignoring the last answer")]);
  await paying.waitFor({ state: "hidden" });
  return JSON.parse(readFileSync(join(home, "billed.json"), "utf8"));
}

async function offers() {
  await window.command("Task Verifier: Choose verifier");
  await window.page.locator(".quick-input-title", { hasText: "Who should verify?" }).waitFor();
  return (await window.page.locator(".quick-input-widget").getByRole("option").allInnerTexts()).join("\n");
}

async function choose(offer, ...answers) {
  await offers();
  await window.page.keyboard.type(offer);
  await window.pick(new RegExp(offer));
  for (const [title, text] of answers) await window.answer(title, text);
  await window.page.locator(".quick-input-widget").waitFor({ state: "hidden" });
  await eventually(async () => {
    await offers();
    await window.page.keyboard.type(offer);
    const text = await window.page.getByRole("option", { name: offer }).first().innerText();
    await window.press("Escape");
    return text;
  }).toContain("in use");
}

const errorSays = (words) => window.toast(words).waitFor();

test("Copilot's own Sonnet is the default, its placeholders are hidden, and each turn is said to be a request", async () => {
  const base = { "src/long.js": "export const value = compute(first, second) + 1;\n".repeat(900) };
  const payload = [["extensionDevelopmentPath", editor.server().remote(resolve("test/editor/copilot"))]];
  editor.server().configure({}, { "taskverify.maxSilence": 4 });
  window = await editor.open(greeterRepository({}, { base }).root, { payload });
  await window.sees(/T-1/);
  const listed = await offers();
  await window.shoot("verifiers");
  expect(listed).toMatch(/claude-sonnet-5\s*copilot.*in use/);
  expect(listed).not.toMatch(/claude-sonnet-9|copilot-/);
  await window.press("Escape");

  const billed = await verify([LOOKS, { ...PASSES, thinkMs: 5000 }]);
  expect(billed.map(({ id }) => id)).toEqual(["claude-sonnet-5", "claude-sonnet-5"]);
  await window.sees("Criterion 1, pass");
  await window.sees("Paid by your Copilot plan, as one request for each turn");
});

test.for([
  ["a used-up quota", { error: { name: "ChatQuotaExceeded", message: "Monthly limit" } }, "quota is used up", 1],
  ["a refused login", { error: { message: "token expired or invalid: 401" } }, "sign in again", 1],
  ["a rate limit", { error: { name: "ChatRateLimited", message: "Slow down" } }, "limiting this account's", 3],
  ["a stalled stream", { ...LOOKS, stalls: true }, "stayed silent for 4 seconds", 1],
])("%s is named", async ([, fault, words, requests]) => {
  expect(await verify([fault])).toHaveLength(requests);
  await errorSays(words);
});

test("auto gets text to route by", async () => {
  await choose("auto");
  expect((await verify([LOOKS, PASSES])).map(({ id }) => id)).toEqual(["auto", "auto"]);
});

test("a request that Copilot would prune is not sent", async () => {
  await choose("gpt-4o-mini");
  const reads = [1, 301, 601].map((line) => read("src/long.js", { start_line: line, end_line: line + 299 }));
  expect(await verify([{ calls: reads }, PASSES])).toEqual([{ id: "gpt-4o-mini", isPruned: false }]);
  await errorSays("context is full");
});

test("a key for OpenAI that is refused can be replaced from the notice, and goes to no other endpoint", async () => {
  reply = { status: 401 };
  await choose("OpenAI API key", ["OpenAI API key", "sk-dummy-wrong"]);
  await verify();
  const notice = window.toast("refused the API key");
  await notice.waitFor();
  await window.shoot("refused-key");
  await notice.getByRole("button", { name: "Set API Key" }).click();
  await window.answer("OpenAI API key", "sk-dummy-right");
  await window.toast("The key is stored").waitFor();
  reply = PASSES;
  await verify();
  await choose("OpenAI-compatible", ["base URL", `${editor.model().url}/v1`], ["The model's name", "qwen"]);
  const elsewhere = editor.play([PASSES]);
  await verify();
  expect(openai.headers.map(({ authorization }) => authorization)).toEqual([
    "Bearer sk-dummy-wrong",
    "Bearer sk-dummy-right",
  ]);
  expect([elsewhere()[0].model, editor.model().headers.at(-1).authorization]).toEqual(["qwen", "Bearer none"]);
});

test("Codex verifies with its own login", async (context) => {
  const { program, home } = realCodex(context, openai);
  const files = ["auth.json", "config.toml"].map((name) => `.codex/${name}`);
  writeFiles(editor.server().home, Object.fromEntries(files.map((file) => [file, readFileSync(join(home, file))])));
  editor.server().configure({}, { "taskverify.verifier": "none", "taskverify.codexPath": program });
  await eventually(async () => {
    await offers();
    await window.page.keyboard.type("No model");
    const text = await window.page.getByRole("option", { name: "No model" }).innerText();
    await window.press("Escape");
    return text;
  }).toContain("in use");
  await choose("Codex");
  await verify();
  await window.sees("Paid by the API key that Codex is signed in with");
  expect(openai.requests.at(-1).sent.client_metadata).toBeDefined();
});
