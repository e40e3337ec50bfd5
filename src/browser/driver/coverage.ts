import type { BrowserContext, Page } from "playwright-core";
import { findMapAddress, type ScriptRecord, writeRecords } from "../../sandbox/reach/records";

const LIBRARY = /^$|\/node_modules\//;
const MAP_TIMEOUT_MS = 5000;
let pages = 0;

/** Starts counting what a page's scripts run. Each call of the result leaves the counts since the last in `folder`. */
export async function recordPage(context: BrowserContext, page: Page, folder: string): Promise<() => Promise<void>> {
  const writer = `page-${process.pid}-${pages++}`;
  const devtools = await context.newCDPSession(page);
  const scripts = new Map<string, { id: string; description?: Promise<Partial<ScriptRecord>> }>();
  let parsed = 0;
  let saving = Promise.resolve();
  let isIncomplete = false;

  async function describe(scriptId: string, location: string): Promise<Partial<ScriptRecord>> {
    const { scriptSource: source } = await devtools.send("Debugger.getScriptSource", { scriptId });
    const address = findMapAddress(source);
    const map = address && !address.startsWith("data:") ? await fetchMap(address, location) : undefined;
    return { location, source, map, isPage: true };
  }

  /** Only from where the script came, so that a page cannot send us anywhere else. A file's map is read from disk later. */
  async function fetchMap(address: string, location: string): Promise<string | undefined> {
    const url = URL.canParse(address, location) ? new URL(address, location) : undefined;
    if (!url?.protocol.startsWith("http") || url.origin !== new URL(location).origin) return undefined;
    const options = { timeout: MAP_TIMEOUT_MS, maxRedirects: 0, failOnStatusCode: true };
    return context.request.get(url.href, options).then(
      (response) => response.text(),
      () => undefined,
    );
  }

  // A script's text is gone once its page is, so it is fetched at once.
  devtools.on("Debugger.scriptParsed", ({ scriptId, url }) => {
    if (LIBRARY.test(url)) return void scripts.delete(scriptId);
    const description = describe(scriptId, url).catch(() => {
      isIncomplete = true;
      return {};
    });
    scripts.set(scriptId, { id: `${writer}-${parsed++}`, description });
  });
  // Workers and further tabs start before we could count in them.
  const giveUp = (): void => {
    isIncomplete = true;
  };
  page.on("worker", giveUp);
  context.on("serviceworker", giveUp).on("page", giveUp);
  await devtools.send("Profiler.enable");
  await devtools.send("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  await devtools.send("Debugger.enable");
  // A page's counts go with it, so it is paused as it leaves, as after a form is sent, and they are taken then.
  await page.addInitScript('addEventListener("beforeunload", () => { debugger; })');
  devtools.on("Debugger.paused", () => {
    void saveInTurn()
      .then(() => devtools.send("Debugger.resume"))
      .catch(giveUp);
  });
  return saveInTurn;

  function saveInTurn(): Promise<void> {
    saving = saving.then(save).catch(giveUp);
    return saving;
  }

  async function save(): Promise<void> {
    const taken = await devtools.send("Profiler.takePreciseCoverage").catch(giveUp);
    const records: ScriptRecord[] = [];
    for (const { scriptId, functions } of taken?.result ?? []) {
      const script = scripts.get(scriptId);
      if (!script) continue;
      records.push({ id: script.id, functions, ...(await script.description) });
      script.description = undefined;
    }
    writeRecords(folder, writer, { scripts: records, isIncomplete });
    isIncomplete = false;
  }
}
