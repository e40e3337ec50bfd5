// The editor's ANTHROPIC_BASE_URL points at a loopback stand-in for Anthropic, and its ANTHROPIC_API_KEY is a dummy.
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { DUMMY_KEY } from "../support/cli.mjs";
import { eventually, useEditor } from "../support/editor.mjs";
import { pass, startModel, submit } from "../support/model.mjs";
import { temporaryFolder, writeFiles } from "../support/repository.mjs";
import { greeterRepository, needsSandbox } from "../support/verify.mjs";

const editor = useEditor();
beforeEach(needsSandbox);

const PASSES = [submit([1, 2, 3].map((id) => pass(id, { files: ["src/greet.js:2"] })))];
const urls = {};
const gateways = [];
/** Each request to any of the three endpoints, with what the window showed as it arrived. */
const arrived = [];
let reply = PASSES;
let window;

const answerAs = (name, server) => async () => {
  const key = server().headers.at(-1).authorization.replace("Bearer ", "");
  const [tree, statusBar] = await window.page.evaluate(() =>
    [".part.sidebar", ".part.statusbar"].map((part) => document.querySelector(part).textContent),
  );
  arrived.push({ to: name, key, model: server().requests.at(-1).model, tree, statusBar });
  return reply;
};

beforeAll(async () => {
  for (const name of ["first", "second"]) {
    const gateway = await startModel(answerAs(name, () => gateway));
    gateways.push(gateway);
    urls[name] = gateway.url;
  }
});
afterAll(() => {
  for (const gateway of gateways) gateway.close();
});

/** The one request that `act` leads to. */
async function requestOf(act) {
  arrived.length = 0;
  await act();
  await eventually(() => arrived.length).toBeGreaterThan(0);
  await window.page.locator(".part.statusbar", { hasText: "Paid by" }).waitFor({ state: "hidden" });
  expect(arrived).toHaveLength(1);
  return arrived[0];
}

const startVerifying = () => window.command("Task Verifier: Verify again, ignoring the last answer");
const verify = () => requestOf(startVerifying);

async function choose(offer) {
  await window.command("Task Verifier: Choose verifier");
  await window.pick(offer);
}

async function seeInUse(offer) {
  // An answer is validated before it is taken, and opening the palette meanwhile would dismiss it.
  await window.page.locator(".quick-input-widget").waitFor({ state: "hidden" });
  await eventually(async () => {
    await window.command("Task Verifier: Choose verifier");
    const text = await window.page.getByRole("option", { name: offer }).innerText();
    await window.press("Escape");
    return text;
  }).toContain("in use");
}

async function chooseEndpoint(url) {
  await choose(/Another endpoint/);
  await window.answer("The endpoint's base URL", url);
  await window.answer("The model's name", "qwen");
  await seeInUse(/Another endpoint/);
}

test("the payer is on screen when the first request arrives, and stays with the finished run", async () => {
  editor.play([answerAs("anthropic", editor.model)]);
  window = await editor.open(greeterRepository().root);
  const payer = `Paid by the API key in ANTHROPIC_API_KEY, at ${new URL(editor.model().url).host}`;
  const request = await requestOf(() => window.act(/T-1/, "Verify task"));
  expect(request).toMatchObject({ to: "anthropic", key: DUMMY_KEY });
  expect(request.tree).toContain(payer);
  expect(request.statusBar).toContain(payer);
  await window.sees("Criterion 1, pass");
  await window.sees(payer);
  await window.widenSidebar(560);
  await window.shoot("payer-finished");
});

test("so it is for a plan, a draft and a loop", async () => {
  reply = { status: 401 };
  const planned = await requestOf(async () => {
    await window.command("Task Verifier: Plan a task");
    await window.answer("Plan a task", "Say goodbye");
  });
  const drafted = await requestOf(() => window.command("Task Verifier: Draft criteria"));
  const looped = await requestOf(async () => {
    await window.command("Task Verifier: Loop with a coding agent");
    await window.pick("Another command");
    await window.answer("A shell command", "true");
    writeFiles(new URL(window.page.url()).searchParams.get("folder"), { "src/other.js": "// Changed\n" });
    await window.answer("At most how many rounds?", "1");
  });
  reply = PASSES;
  for (const { statusBar } of [planned, drafted, looped]) expect(statusBar).toContain("Paid by the API key in");
  for (const { tree } of [drafted, looped]) expect(tree).toContain("Paid by the API key in");
});

test("another endpoint gets neither the environment's key nor, after No model, a new key for Anthropic", async () => {
  await chooseEndpoint(urls.first);
  expect(await verify()).toMatchObject({ to: "first", key: "none", model: "qwen" });
  await window.command("Task Verifier: Set API Key");
  await window.answer(`API key for ${urls.first}`, "sk-dummy-first");
  await window.toast("The key is stored").waitFor();
  expect(await verify()).toMatchObject({ to: "first", key: "sk-dummy-first" });

  await choose(/No model/);
  await seeInUse(/No model/);
  await choose(/Anthropic API key/);
  await window.page.getByText(`sent only to ${editor.model().url}.`).first().waitFor();
  await window.shoot("key-prompt");
  await window.answer("Anthropic API key", "sk-dummy-anthropic");
  await seeInUse(/Anthropic API key/);
  expect(await verify()).toMatchObject({ to: "anthropic", key: "sk-dummy-anthropic", model: "claude-sonnet-5-6" });
});

test("an address that is typed into the settings gets no other address's key, and the first has kept its own", async () => {
  editor.server().configure({}, { "taskverify.baseUrl": urls.second, "taskverify.model": "qwen" });
  await seeInUse(/Another endpoint/);
  expect(await verify()).toMatchObject({ to: "second", key: "none" });
  await chooseEndpoint(`${urls.first}/`);
  expect(await verify()).toMatchObject({ to: "first", key: "sk-dummy-first" });
});

test("a key that version 0.1 stored beside an endpoint goes nowhere until the person says whose it is", async () => {
  const { name, publisher, engines } = manifest;
  const earlier = temporaryFolder("earlier");
  writeFiles(earlier, {
    "package.json": JSON.stringify({
      name,
      publisher,
      engines,
      version: "0.1.0",
      main: "main.js",
      activationEvents: ["*"],
    }),
    "main.js": `exports.activate = async ({ secrets }) => {
      await secrets.store("taskverify.anthropicApiKey", "sk-dummy-earlier");
      require("vscode").window.showWarningMessage("Stored as before");
    };`,
  });
  editor.server().configure({}, { "taskverify.baseUrl": urls.second, "taskverify.model": "qwen" });
  const address = new URL(window.page.url());
  const withEarlier = new URL(address);
  withEarlier.searchParams.set(
    "payload",
    JSON.stringify([["extensionDevelopmentPath", editor.server().remote(earlier)]]),
  );
  await window.page.goto(withEarlier.href);
  await window.toast("Stored as before").waitFor();
  await window.page.goto(address.href);
  await eventually(window.status).toContain("T-1");

  const request = await requestOf(async () => {
    await startVerifying();
    await window.page.locator(".quick-input-title", { hasText: "Which address is your stored API key for?" }).waitFor();
    await window.shoot("earlier-key");
    expect(arrived).toEqual([]);
    await window.pick(urls.second);
  });
  expect(request).toMatchObject({ to: "second", key: "sk-dummy-earlier" });
  expect(await verify()).toMatchObject({ to: "second", key: "sk-dummy-earlier" });
});
