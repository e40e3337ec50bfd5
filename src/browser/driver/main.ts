// Runs inside the sandbox, and drives the browser for the host. Only this process ever loads Playwright.

import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser } from "playwright-core";
import { connect, parentChannel } from "../../domain/rpc";
import { oneLine } from "../../domain/text";
import type { DriverSettings, Observation, Operations } from "../actions";
import { act } from "./act";
import { findAnchors, followAnchors } from "./input";
import { openSession, type Session } from "./session";
import { shrink } from "./view";

const settings: DriverSettings = JSON.parse(process.argv[2] ?? "");
/** Longer than any wait that an action asks for, so only a page that has stopped answering reaches it. */
const PATIENCE_MS = 50_000;
/** Where the sandbox cannot close the network, as with --no-sandbox, this still keeps pages to loopback. */
const LOOPBACK_ONLY = [
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.0.0.1, EXCLUDE ::1",
];

let browser: Browser | undefined;
let session: Session | undefined;

const operations: Operations = {
  async act(action) {
    const refusal = (problem: string): Observation => ({
      step: oneLine(`${action.action} ${action.target ?? action.url ?? action.key ?? ""}`, 200),
      problem,
      observed: "",
    });
    if (action.action === "open" && (!session || action.fresh || session.page().isClosed())) {
      await session?.context.close().catch(() => {});
      session = await openSession(await launched(), settings);
    }
    if (!session) return refusal("No page is open; use open first.");
    const anchors = findAnchors(action, session);
    const observation = await Promise.race([act(action, session), sleep(PATIENCE_MS, undefined, { ref: false })]);
    if (observation) return { ...observation, anchors };
    await session.context.close();
    session = undefined;
    return refusal("The page stopped answering, as in an endless loop, and was closed.");
  },
  repeat: async (step) => operations.act(followAnchors(step, session)),
  shrink: async (image) => shrink(await launched(), image),
};

async function launched(): Promise<Browser> {
  if (browser) return browser;
  const { chromium }: typeof import("playwright-core") = createRequire(__filename)("./playwright-core");
  // Chromium makes a socket in its temporary folder, and dies if that path is over about a hundred bytes.
  process.chdir(tmpdir());
  const shortWay = process.platform === "linux" ? { TMPDIR: `/proc/${process.pid}/cwd` } : {};
  browser = await chromium.launch({
    env: { ...process.env, ...shortWay },
    executablePath: settings.executable,
    args: settings.network ? [] : LOOPBACK_ONLY,
    timeout: PATIENCE_MS,
  });
  return browser.on("disconnected", () => {
    browser = undefined;
    session = undefined;
  });
}

// Commands often stop their servers by the name "node".
process.title = "taskverify-view";
process.on("disconnect", () => process.exit(0));
connect(operations, parentChannel);
