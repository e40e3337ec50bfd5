import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { findBrowser, NO_BROWSER } from "../../src/browser/find";
import { blocksOf } from "../support/api-rules.mjs";
import { submit, unverifiable } from "../support/model.mjs";
import { verifyWith } from "../support/verify.mjs";

export const installed = findBrowser(undefined);

export function needsBrowser(context) {
  if (!installed) context.skip(NO_BROWSER.message);
}

export const browse = (action, input) => ({ name: "browser", input: { action, ...input } });

/** A server of the test's own, outside any sandbox, that counts its visitors. */
export async function outsideServer(host = "127.0.0.1") {
  const outside = { hits: 0 };
  const server = createServer((_, response) => response.end(`Outside, visit ${++outside.hits}`));
  await once(server.listen(0, host), "listening");
  const close = () => void server.close().closeAllConnections();
  onTestFinished(close);
  const { port } = server.address();
  return Object.assign(outside, { port, url: `http://${host}:${port}/`, close });
}

/** Only bubblewrap gives a run ports of its own. */
export async function freePort() {
  const { port, close } = await outsideServer();
  close();
  return port;
}

export const appConfig = (port, app) => ({
  ".taskverify/config.json": JSON.stringify({
    app: { start: `node server.js ${port}`, ready_url: `http://127.0.0.1:${port}/`, ...app },
  }),
});

/** What each call of the model's last reply was answered with. */
export function resultsOf({ messages }) {
  return blocksOf(messages.at(-1))
    .filter(({ type }) => type === "tool_result")
    .map((result) => ({
      text: blocksOf(result)[0].text,
      isError: result.is_error ?? false,
      image: blocksOf(result).find(({ type }) => type === "image")?.source,
    }));
}

/** Makes `calls` in one reply, and gives their results. */
export async function attempt(repository, calls, options) {
  const run = await verifyWith(repository, [calls, [submit([1, 2, 3].map((id) => unverifiable(id)))]], options);
  if (run.report.stopped) throw new Error(run.report.stopped.message);
  return { ...run, results: resultsOf(run.requests[1]) };
}
