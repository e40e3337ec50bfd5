import { readFileSync } from "node:fs";
import { join } from "node:path";
import { imageSize } from "image-size";
import { beforeEach, expect, test } from "vitest";
import { openRepository } from "../../src/git";
import { findingsBrief } from "../../src/reports/brief";
import { runFolder } from "../../src/store/runs";
import { needsBubblewrap } from "../sandbox/support.mjs";
import { fail, newText, pass, run, submit } from "../support/model.mjs";
import { verifyWith } from "../support/verify.mjs";
import { gardenRepository, PAGES } from "./garden.mjs";
import { appConfig, attempt, browse, freePort, needsBrowser, outsideServer, resultsOf } from "./support.mjs";

beforeEach(needsBrowser);

const STANDING = pass(3, { files: ["index.html:2"] });
const scenario = (port) => [
  run(`sleep 2; node server.js ${port}`, { background: true }),
  browse("open", { url: `http://127.0.0.1:${port}/` }),
  browse("drag", { target: "#p1", to: "#p13" }),
  browse("screenshot", { name: "dragged" }),
  browse("click", { target: 'text="Pear tree"' }),
  browse("press", { key: "Delete" }),
];

test("a drag that paints only its ends and a Delete that never fires are reproduced and reported", async () => {
  const port = await freePort();
  const repository = gardenRepository();
  const { report, requests } = await verifyWith(repository, [
    scenario(port),
    [
      submit([
        fail(1, { screenshots: ["dragged"], page: "2 sown" }),
        fail(2, { page: "No text or attribute changed after: press Delete" }),
        STANDING,
      ]),
    ],
  ]);
  const [, opened, dragged, shot, , deleted] = resultsOf(requests[1]);
  expect(opened.text).toMatch(/button "Pear tree" \[ref=(f\d+)?e\d+\]/);
  expect(opened.text).toContain('20 like <div class="plot" id="p0">');
  expect(dragged.text.match(/id="p\d+"/g)).toEqual(['id="p1"', 'id="p13"']);
  expect(deleted.text).toContain("No text or attribute changed after: press Delete");

  expect(report.criteria.map(({ verdict, decidedBy }) => `${verdict} ${decidedBy}`)).toEqual([
    "fail verifier",
    "fail verifier",
    "pass verifier",
  ]);
  const [screenshot] = report.criteria[0].evidence.screenshots;
  expect(screenshot.steps).toEqual([`open http://127.0.0.1:${port}/`, "drag from #p1 to #p13"]);
  expect(report.criteria[1].evidence.screenshots).toEqual([]);
  const stored = readFileSync(join(runFolder(await openRepository(repository.root), report), screenshot.file));
  expect(stored.toString("base64")).toBe(shot.image.data);
  expect(imageSize(stored)).toMatchObject({ type: "png", width: 1280, height: 800 });
  expect(findingsBrief(report, 1)).toContain("drag from #p1 to #p13");
  // The second fail only quotes the page, and has its steps and its server all the same.
  expect(findingsBrief(report, 2)).toMatch(
    new RegExp(`node server.js ${port}\n.*wait_for_port ${port}\n.*in a browser:.*#p13\nclick.*press Delete`, "s"),
  );
  expect(repository.git("status", "--porcelain")).toBe("");
});

test("the same steps pass on the sound page, and text that no page showed is sent back", async () => {
  const sound = [pass(2, { page: 'was: - button "Pear tree"' }), STANDING];
  const { report, requests } = await verifyWith(gardenRepository({ "index.html": PAGES.sound }), [
    scenario(await freePort()),
    [submit([pass(1, { page: "12 sown" }), ...sound])],
    [submit([pass(1, { page: "9 sown" })])],
  ]);
  expect(newText(requests[2])).toContain("`12 sown` is not in anything that the browser reported");
  expect(report.outcome).toBe("PASS");
  expect(report.criteria[0]).toMatchObject({
    strength: "red-green",
    evidence: { quotes: [expect.stringMatching(/9 sown/)] },
  });
});

const LOOK = [browse("open", { url: "index.html" }), browse("screenshot", { name: "bed" })];

test("a screenshot or page text that has not yet been delivered backs nothing", async () => {
  const early = submit([pass(1, { screenshots: ["bed"] }), pass(2, { page: "Pear tree" }), STANDING]);
  const { verdicts, report } = await verifyWith(gardenRepository(), [[...LOOK, early, early, early]]);
  expect(verdicts).toEqual(["fail", "fail", "pass"]);
  expect(report.criteria[0].note).toContain("No image named `bed` was delivered");
  expect(report.ledger.filter(({ kind }) => kind === "screenshot")).toEqual([]);
});

test("a model that cannot see images cannot cite one, but can cite the page's text", async () => {
  const { report } = await verifyWith(gardenRepository(), [
    LOOK,
    { status: 400, message: "This model does not support image input" },
    [submit([pass(1, { screenshots: ["bed"] }), pass(2, { page: "Pear tree" }), STANDING])],
  ]);
  expect(report.criteria.map(({ decidedBy }) => decidedBy)).toEqual(["no-evidence", "verifier", "verifier"]);
  expect(report.outcome).toBe("NEEDS_WORK");
});

test("the browser cannot reach a loopback server outside the sandbox", async (context) => {
  needsBubblewrap(context);
  const outside = await outsideServer();
  const { results } = await attempt(gardenRepository({ "leak.html": `<img src="${outside.url}">` }), [
    browse("open", { url: outside.url }),
    browse("open", { url: "leak.html" }),
  ]);
  expect(results[0]).toMatchObject({ isError: true, text: expect.stringContaining("ERR_CONNECTION_REFUSED") });
  expect(results[1].text).toContain(`Failed request: GET ${outside.url} (net::ERR_CONNECTION_REFUSED)`);
  expect(outside.hits).toBe(0);
  expect(await (await fetch(outside.url)).text()).toBe("Outside, visit 1");
});

test("after a page failed to load, the next steps say so and do not wait", async () => {
  const { results } = await attempt(gardenRepository(), [
    browse("open", { url: "absent.html" }),
    browse("click", { target: "button" }),
  ]);
  expect(results[1]).toMatchObject({ isError: true, text: expect.stringContaining("The page did not load") });
});

test("with no sandbox, a server that this run did not start is not taken for the work", async () => {
  const outside = await outsideServer();
  const repository = gardenRepository({}, { base: appConfig(outside.port) });
  const { results } = await attempt(repository, [browse("open")], { noSandbox: true });
  expect(results[0]).toMatchObject({ isError: true, text: expect.stringContaining("is not this work") });
});

test("with no sandbox, a page still loads from no host but localhost", async (context) => {
  if (process.platform !== "linux") context.skip("needs a second loopback address");
  const other = await outsideServer("127.0.0.2");
  const calls = [browse("open", { url: other.url }), browse("open", { url: "leak.html" })];
  const repository = gardenRepository({ "leak.html": `<img src="${other.url}">` });
  const { results } = await attempt(repository, calls, { noSandbox: true });
  expect(results[0].text).toContain("This run has no network");
  expect(results[1].text).toContain("ERR_NAME_NOT_RESOLVED");
  expect(other.hits).toBe(0);
});

test("the configured app starts on first use and after a rebuild, and the task's file stays withheld", async () => {
  const port = await freePort();
  const work = { "save.html": `<button onclick="fetch('save')">Save</button>` };
  const { results, report } = await attempt(gardenRepository(work, { base: appConfig(port) }), [
    browse("open"),
    browse("open", { url: "/tasks/T-1.md" }),
    browse("open", { url: "tasks/T-1.md" }),
    browse("open", { url: "/save.html" }),
    browse("click", { target: "button" }),
    browse("screenshot", { name: "lost" }),
    browse("open", { url: "/garden.json" }),
  ]);
  expect(results[0].text).toContain("Apple tree");
  for (const { text } of results.slice(1, 3)) expect(text).toContain("withheld");
  expect(results[4]).toMatchObject({ isError: true, text: expect.stringContaining("changed the work (garden.json)") });
  expect(results[5]).toMatchObject({ image: undefined, text: expect.stringContaining("No page is open") });
  expect(results[6].text).toContain("[]");
  const starts = report.ledger.filter(({ kind }) => kind === "command");
  expect(starts.map(({ command }) => command)).toEqual([`node server.js ${port}`, `node server.js ${port}`]);
});

test("an app that fails to start answers with its output, without the whole wait", async () => {
  const base = appConfig(await freePort(), { start: "sleep 1.5; echo 'No such table'; exit 3", ready_timeout_s: 600 });
  const { results, report } = await attempt(gardenRepository({}, { base }), [browse("open")]);
  expect(results[0].text).toMatch(/did not become ready[\s\S]*exited 3[\s\S]*No such table/);
  expect(report.uncitedFailures).toMatchObject([{ exitCode: 3 }]);
});

test("a button that cannot be clicked backs a fail and no pass, and an error page is never pictured", async () => {
  const veiled = { "veiled.html": '<button>Sow</button><div class="veil" style="position:fixed;inset:0"></div>' };
  const page = '<div class="veil"></div> intercepts pointer events';
  const { report, requests } = await verifyWith(gardenRepository(veiled), [
    [
      browse("open", { url: "veiled.html" }),
      browse("click", { target: "button" }),
      browse("open", { url: "absent.html" }),
      browse("screenshot", { name: "nothing" }),
    ],
    [submit([fail(1, { page }), pass(2, { page }), STANDING])],
  ]);
  expect(resultsOf(requests[1])[3]).toMatchObject({ isError: true, image: undefined });
  expect(report.criteria.map(({ decidedBy }) => decidedBy)).toEqual(["verifier", "no-evidence", "verifier"]);
  expect(report.criteria[1].note).toContain("failed browser action");
});

test("cancelling in the middle of an action ends the run, and does not blame the browser", async () => {
  const cancel = new AbortController();
  const emit = ({ text }) => text?.startsWith("Browser: wait") && setImmediate(() => cancel.abort());
  const script = [[LOOK[0], browse("wait", { text: "Never", seconds: 30 })]];
  const { report } = await verifyWith(gardenRepository(), script, { signal: cancel.signal, emit });
  expect(report.stopped.reason).toBe("cancelled");
  expect(report.notices.join()).not.toContain("browser");
});
