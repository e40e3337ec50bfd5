import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, BrowserContext, Page, Request } from "playwright-core";
import { oneLine } from "../../domain/text";
import { FOLDER_VARIABLE } from "../../sandbox/reach/records";
import type { Action, DriverSettings } from "../actions";
import { recordPage } from "./coverage";
import { hasStorage, rest } from "./in-page";
import type { View } from "./view";

/** One user's visit: tabs that share cookies and storage, and all that they report. */
export interface Session {
  context: BrowserContext;
  /** The newest tab that is still open. */
  page(): Page;
  /** The action under way, which says how to answer a dialog. */
  action?: Action;
  /** The page as it was last described. */
  view?: View;
  /** Waits for what an action set off: requests, downloads and redrawing. */
  settle(): Promise<void>;
  /** Hands the supervisor what the page's scripts ran since the last call. */
  saveReach?(): Promise<void>;
  /** What was reported since the last call, one line each. */
  takeEvents(): string[];
  /** Whether cookies or storage would carry over into the next page. */
  remembers(): Promise<boolean>;
}

export const WINDOW = { width: 1280, height: 800 };
const ACTION_TIMEOUT_MS = 5000;
const NAVIGATION_TIMEOUT_MS = 30_000;
const SETTLE_MS = 3000;
const MOST_EVENTS = 20;

export async function openSession(browser: Browser, { withheld }: DriverSettings): Promise<Session> {
  // Development servers sign their own certificates.
  const context = await browser.newContext({ viewport: WINDOW, ignoreHTTPSErrors: true });
  context.setDefaultTimeout(ACTION_TIMEOUT_MS);
  context.setDefaultNavigationTimeout(NAVIGATION_TIMEOUT_MS);
  const events = new Map<string, number>();
  const pending = new Set<Request | Promise<unknown>>();
  const report = (text: string): void => {
    const line = oneLine(text, 400);
    if (events.size < 1000) events.set(line, (events.get(line) ?? 0) + 1);
  };

  const isWithheld = ({ pathname }: URL): boolean =>
    withheld.some((path) => [path, encodeURI(path)].some((form) => pathname.endsWith(`/${form}`)));
  await context.route(isWithheld, (route) => route.fulfill({ body: "[withheld: the task's own file]" }));
  context.on("request", (request) => {
    if (request.resourceType() !== "eventsource") pending.add(request);
  });
  context.on("requestfinished", (request) => pending.delete(request));
  context.on("requestfailed", (request) => {
    pending.delete(request);
    const why = request.failure()?.errorText;
    if (why !== "net::ERR_ABORTED") report(`Failed request: ${request.method()} ${request.url()} (${why})`);
  });
  context.on("response", (response) => {
    const request = response.request();
    if (response.status() >= 400 && !request.url().endsWith("/favicon.ico"))
      report(`Failed request: ${request.method()} ${request.url()} (${response.status()})`);
  });
  context.on("console", (message) => {
    // The browser logs each failed request as well.
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
      report(`Console error: ${message.text()}`);
  });
  context.on("weberror", (event) => {
    const { message, stack } = event.error();
    report(`Uncaught error: ${message} ${/^\s+(at .*)/m.exec(stack ?? "")?.[1] ?? ""}`);
  });
  context.on("dialog", (dialog) => {
    const isDismissed = session.action?.dialog === "dismiss";
    report(`Dialog (${dialog.type()}, ${isDismissed ? "dismissed" : "accepted"}): ${dialog.message()}`);
    const answered = isDismissed
      ? dialog.dismiss()
      : dialog.accept(session.action?.dialog_text ?? dialog.defaultValue());
    answered.catch(() => {});
  });
  context.on("page", (page) => {
    if (context.pages().length > 1) report("A new tab opened, and actions now go to it until close_tab.");
    page.on("crash", () => report("The page crashed."));
    page.on("download", (download) => {
      const name = basename(download.suggestedFilename());
      const saved: Promise<unknown> = download
        .saveAs(join(process.env.SCRATCH ?? "", "downloads", name))
        .then(
          () => report(`Downloaded: $SCRATCH/downloads/${name}`),
          () => report(`The download of ${name} failed.`),
        )
        .finally(() => pending.delete(saved));
      pending.add(saved);
    });
  });

  const first = await context.newPage();
  const recordings = process.env[FOLDER_VARIABLE];
  const session: Session = {
    context,
    saveReach: recordings ? await recordPage(context, first, recordings) : undefined,
    page: () => context.pages().at(-1) ?? first,
    async settle() {
      const deadline = Date.now() + SETTLE_MS;
      for (let wasBusy = true; wasBusy && Date.now() < deadline; ) {
        // A navigation ends the script, and is itself a reason to look again.
        const hasRested = await session
          .page()
          .evaluate(rest, { quiet: 100, most: 700 })
          .then(
            () => true,
            () => session.page().isClosed(),
          );
        wasBusy = !hasRested || pending.size > 0;
        while (pending.size > 0 && Date.now() < deadline) await sleep(20);
      }
      if (pending.size > 0) report("The page was still loading something; use wait if that matters.");
      // A long poll would otherwise delay every later action.
      pending.clear();
    },
    takeEvents() {
      const lines = [...events].map(([line, times]) => (times > 1 ? `${line} (${times} times)` : line));
      events.clear();
      const more = lines.length - MOST_EVENTS;
      return [...lines.slice(0, MOST_EVENTS), ...(more > 0 ? [`and ${more} more reports`] : [])];
    },
    async remembers() {
      const stored = session.page().evaluate(hasStorage);
      return (await stored.catch(() => false)) || (await context.cookies()).length > 0;
    },
  };
  return session;
}
