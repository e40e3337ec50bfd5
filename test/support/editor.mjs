// What a person does in the editor, by the roles and labels that a screen reader would use.
import { mkdirSync } from "node:fs";
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFailed, vi } from "vitest";
import { DUMMY_KEY } from "./cli.mjs";
import { NO_EDITOR, PATIENCE_MS, packageExtension, startEditor } from "./editor-server.mjs";
import { startModel } from "./model.mjs";
import { temporaryFolder } from "./repository.mjs";

/** What the workbench logs when an extension misuses its API or lets an error escape. */
const FAULT = /invalid tree item|is already registered|Actual command not found|taskverify[^\n]*dist.extension\.js/i;

/** Waits for a condition, however loaded the machine is. */
export const eventually = (read) => expect.poll(read, { timeout: PATIENCE_MS, interval: 100 });

/**
 * One editor for a test file, with the packaged extension installed. With `hasKey` it has a dummy key for a scripted
 * endpoint on loopback, whose replies a test sets with `play`.
 */
export function useEditor({ hasKey = true, ...options } = {}) {
  vi.setConfig({ testTimeout: 300_000 });
  const shared = { script: [{ status: 400 }], start: 0, page: undefined, faults: [] };
  beforeEach((context) => {
    if (NO_EDITOR) context.skip(NO_EDITOR);
    onTestFailed(
      ({ task }) => shared.page && shoot(shared.page, `failed ${task.name.replace(/\W+/g, " ").slice(0, 60)}`),
    );
  });
  afterEach(() => expect(shared.faults.splice(0)).toEqual([]));
  beforeAll(async () => {
    if (NO_EDITOR) return;
    const folder = temporaryFolder("editor");
    shared.model = await startModel((request, index) => {
      const entry = shared.script[Math.min(index - shared.start, shared.script.length - 1)];
      return typeof entry === "function" ? entry(request) : entry;
    });
    const env = { ANTHROPIC_BASE_URL: shared.model.url, ...(hasKey && { ANTHROPIC_API_KEY: DUMMY_KEY }) };
    const install = [await packageExtension(folder)];
    shared.editor = await startEditor(folder, { install, ...options, env: { ...env, ...options.env } });
  });
  afterAll(async () => {
    await shared.editor?.stop();
    shared.model?.close();
  });
  return {
    /** Returns the requests made since. */
    play(script) {
      const start = shared.model.requests.length;
      Object.assign(shared, { script, start });
      return () => shared.model.requests.slice(start);
    },
    model: () => shared.model,
    server: () => shared.editor,
    /** Opens a window with the sidebar showing, and closes the one before. */
    async open(path, how) {
      await shared.page?.context().close();
      shared.page = await shared.editor.open(path, how);
      shared.page.on("console", (message) => FAULT.test(message.text()) && shared.faults.push(message.text()));
      await shared.page.getByRole("tab", { name: "Task Verifier" }).click();
      return windowOf(shared.page);
    },
  };
}

async function shoot(page, name) {
  mkdirSync("test-results", { recursive: true });
  await page.screenshot({ path: `test-results/${name}.png` });
}

function windowOf(page) {
  const sidebar = page.locator(".part.sidebar");
  const input = page.locator(".quick-input-widget input[type=text], .quick-input-widget input[type=password]");
  const row = (name) => sidebar.getByRole("treeitem", { name }).first();
  const texts = async (locator) => (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim());
  const window = {
    page,
    sidebar,
    row,
    /** With TASKVERIFY_TEST_THEMES set, once in a light theme and once in a dark one. */
    async shoot(name) {
      if (!process.env.TASKVERIFY_TEST_THEMES) return shoot(page, name);
      for (const colorScheme of ["light", "dark"]) {
        await window.setTheme(colorScheme);
        await shoot(page, `${name} ${colorScheme}`);
      }
    },
    async setTheme(colorScheme, { isHighContrast = false } = {}) {
      await page.emulateMedia({ colorScheme, forcedColors: isHighContrast ? "active" : "none" });
      const kinds = isHighContrast ? { light: "hc-light", dark: "hc-black" } : { light: "vs", dark: "vs-dark" };
      await page.locator(`.monaco-workbench.${kinds[colorScheme]}`).waitFor();
    },
    /** Every row that is on the screen, as a screen reader would say it. */
    rows: () =>
      sidebar.getByRole("treeitem").evaluateAll((items) =>
        items
          .sort((a, b) => a.dataset.index - b.dataset.index)
          .map((item) => item.getAttribute("aria-label"))
          .join("\n"),
      ),
    sees: (name) => row(name).waitFor(),
    async expand(name) {
      if ((await row(name).getAttribute("aria-expanded")) === "false")
        await row(name).locator(".monaco-tl-twistie").click();
    },
    /** Clicks a button that shows while a row is hovered. A row that is redrawn loses its hover, so both are retried. */
    async act(name, action) {
      await window.sees(name);
      await expect
        .poll(
          async () => {
            await row(name).hover({ timeout: 5000 });
            const button = row(name).getByRole("button", { name: action });
            const box = await button.boundingBox({ timeout: 2000 });
            await page.mouse.click(box.x + box.width / 2, box.y + box.height / 2);
            return true;
          },
          { timeout: PATIENCE_MS },
        )
        .toBe(true);
    },
    async press(...keys) {
      for (const key of keys) await page.keyboard.press(key);
    },
    async menu(name, item) {
      await row(name).click({ button: "right" });
      await page.getByRole("menuitem", { name: item }).hover();
      await page.keyboard.press("Enter");
    },
    async command(title) {
      await page.keyboard.press("F1");
      await input.fill(`>${title}`);
      await window.pick(title);
    },
    async openFile(path) {
      await page.keyboard.press("F1");
      await input.fill(path);
      await window.pick(path.split("/").at(-1));
      await eventually(window.tab).toContain(path.split("/").at(-1));
    },
    pick: (name) => page.locator(".quick-input-widget").getByRole("option", { name }).first().click(),
    async answer(title, text) {
      await page.locator(".quick-input-title", { hasText: title }).waitFor();
      await input.fill(text);
      await page.keyboard.press("Enter");
    },
    dialog: page.getByRole("dialog").filter({ has: page.locator(".dialog-message-text") }),
    toast: (text) => page.locator(".notification-toast", { hasText: text }),
    tab: async () => (await texts(page.locator(".editor-group-container.active .tab.active .label-name"))).join(),
    cursor: async () => (await texts(page.locator('[id="status.editor.selection"]'))).join(),
    status: async () => (await texts(page.locator('.statusbar-item[id*="taskverify.task"]'))).join(),
    lenses: () => texts(page.locator(".codelens-decoration")),
    /** The lines that the active editor shows. */
    code: () =>
      page.locator(".editor-group-container.active .view-line").evaluateAll((lines) =>
        lines
          .sort((a, b) => a.offsetTop - b.offsetTop)
          .map((line) => line.textContent.replaceAll("\u00a0", " "))
          .join("\n"),
      ),
    clipboard: () => page.evaluate(() => navigator.clipboard.readText()),
    /** Drags the sidebar's edge, so that whole rows can be read. */
    async widenSidebar(width) {
      const box = await sidebar.boundingBox();
      await page.mouse.move(box.x + box.width, 400);
      await page.mouse.down();
      await page.mouse.move(box.x + width, 400, { steps: 3 });
      await page.mouse.up();
    },
  };
  return window;
}
