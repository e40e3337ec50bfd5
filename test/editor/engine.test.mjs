import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/domain/rpc";
import { httpRequests } from "../../src/editor/http";
import { readStatus } from "../../src/workflow/review/status";
import { DUMMY_KEY } from "../support/cli.mjs";
import { pass, run, startModel, submit } from "../support/model.mjs";
import { greeterRepository, nativeTask, noSandbox, openTask } from "../support/verify.mjs";

const LINE = { files: ["src/greet.js:2"] };
const PASSES = [submit([1, 2, 3].map((id) => pass(id, LINE)))];

/** The built engine, with this process as its extension host. */
async function start(script = [], options = {}) {
  const repository = greeterRepository();
  const model = await startModel(script);
  const child = fork("dist/engine.js", { execArgv: [], serialization: "advanced" });
  const ended = once(child, "exit");
  const host = {
    ...httpRequests(),
    settingsFor: () => ({ taskFolders: [], opened: [], isTrusted: true }),
    event() {},
    showPayer() {},
    write: (_, changes) => repository.write(Object.fromEntries(changes.map(({ file, after }) => [file, after]))),
  };
  onTestFinished(async () => {
    if (child.connected) child.disconnect();
    await ended;
    model.close();
  });
  const verifier = {
    kind: "anthropic",
    options: { apiKey: DUMMY_KEY, keySource: "a test", baseUrl: model.url, ...options },
  };
  const job = { id: "job", verifier, limits: {}, permissions: { noSandbox } };
  return {
    repository,
    model,
    child,
    ended,
    host,
    job,
    engine: connect(host, child),
    ref: { root: repository.root, key: "T-1" },
  };
}

test("a stream that is cut or stalls on its way through the host is tried again", async () => {
  const script = [{ calls: PASSES, fault: "cut" }, { calls: PASSES, fault: "stall" }, { status: 429 }, PASSES];
  const { engine, job, ref, model } = await start(script, { maxSilence: 3 });
  expect((await engine.verify(job, ref, {})).outcome).toBe("PASS");
  expect(model.requests.length).toBeGreaterThanOrEqual(4);
});

test("when the window closes, the run ends its commands, is stored as cancelled, and the engine exits", async (context) => {
  if (process.platform === "win32") context.skip("It looks for processes with ps.");
  const marker = `taskverify-closing-${crypto.randomUUID()}`;
  const isRunning = () => execFileSync("ps", ["-eo", "args"], { encoding: "utf8" }).includes(marker);
  const { engine, job, ref, child, ended, repository } = await start([
    [run(`node -e "setInterval(() => {}, 1000)" ${marker}`)],
  ]);
  engine.verify(job, ref, {});
  await expect.poll(isRunning, { timeout: 60_000 }).toBe(true);
  child.disconnect();
  expect(await ended).toEqual([0, null]);
  expect(isRunning()).toBe(false);
  expect((await readStatus(...(await openTask(repository)))).report.stopped.reason).toBe("cancelled");
});

test("an edit through the editor accepts that edit, and nothing that an agent wrote before or during it", async () => {
  const { engine, ref, repository, host } = await start();
  repository.write({ "tasks/T-1.md": nativeTask({ acceptance: ["Greets someone", "Refuses an empty name"] }) });
  const changes = await engine.previewEdit(ref, { kind: "add", text: "Exits with 0" });
  host.write = (_, [{ file, after }]) => repository.write({ [file]: after.replace("Refuses", "Accepts") });
  await engine.applyOwnEdit(ref, changes);
  const { criteria, edits } = (await engine.state(ref, true)).standing;
  expect(criteria.slice(0, 3).map(({ text }) => text)).toEqual([
    "Greets the person named",
    "Refuses an empty name",
    "Exits with 0",
  ]);
  expect(edits.map(({ after }) => after)).toEqual(["Greets someone", "Accepts an empty name"]);
});

test("a wording that changed after it was shown is not accepted", async () => {
  const { engine, ref, repository } = await start();
  repository.write({ "tasks/T-1.md": nativeTask({ acceptance: ["Greets someone", "Refuses an empty name"] }) });
  const shown = await engine.editsAt(ref);
  repository.write({ "tasks/T-1.md": nativeTask({ acceptance: ["Runs"] }) });
  await expect(engine.accept(ref, shown)).rejects.toMatchObject({ code: "busy" });
});

test("a Claude Code that is not there is an error that the editor can offer a way out of", async () => {
  const { engine, job, ref, repository } = await start();
  const verifier = { kind: "claude-code", options: { claudePath: `${repository.root}/no-claude` } };
  await expect(engine.verify({ ...job, verifier }, ref, {})).rejects.toMatchObject({ code: "no-model" });
});

test("nothing is sent until the editor has shown who pays", async () => {
  const { engine, job, ref, host, model } = await start([PASSES]);
  const shown = [];
  host.showPayer = async (_, { payer }) => {
    await new Promise((resolve) => setTimeout(resolve, 3000));
    shown.push([payer, model.requests.length]);
  };
  expect((await engine.verify(job, ref, {})).outcome).toBe("PASS");
  expect(shown).toEqual([[`the API key in a test, at ${new URL(model.url).host}`, 0]]);
});
