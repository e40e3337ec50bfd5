import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { graphql } from "graphql";
import { afterAll, afterEach, expect } from "vitest";

const running = new Set();

// A server cannot fail a test by throwing, so what it found wrong is looked at after each one.
afterEach(() => expect([...running].flatMap(({ invalid }) => invalid.splice(0))).toEqual([]));
afterAll(() => {
  for (const tracker of running) tracker.close();
});

/**
 * A tracker on loopback. `answer({ method, url, headers, body })` returns `{ status?, headers?, body? }`. What it throws
 * fails the test. Set `interrupt` to a function of the request to answer in its place, unchecked, as a proxy would.
 */
export async function startTracker(answer) {
  const tracker = { requests: [], invalid: [] };
  const server = createServer(async (incoming, response) => {
    const sent = await text(incoming);
    const { method, headers } = incoming;
    const request = {
      method,
      headers,
      url: new URL(incoming.url, tracker.url),
      body: sent ? JSON.parse(sent) : undefined,
    };
    tracker.requests.push(request);
    try {
      const { status = 200, headers, body } = (await tracker.interrupt?.(request)) ?? (await answer(request));
      response.writeHead(status, { "content-type": "application/json; charset=utf-8", ...headers });
      response.end(typeof body === "string" ? body : JSON.stringify(body));
    } catch (error) {
      tracker.invalid.push(`${method} ${incoming.url}: ${error.message}`);
      response.writeHead(500).end();
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  server.unref();
  running.add(tracker);
  return Object.assign(tracker, {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  });
}

/** One page of `items`, with the `Link` header that leads to the next. */
export function linkedPage(items, url, most) {
  const size = Math.min(Number(url.searchParams.get("per_page") ?? 20), most);
  const page = Number(url.searchParams.get("page") ?? 1);
  const next = new URL(url);
  next.searchParams.set("page", page + 1);
  const headers = page * size < items.length ? { link: `<${next}>; rel="next"` } : {};
  return { headers, body: items.slice((page - 1) * size, page * size) };
}

/** One page of `items`, as a GraphQL connection. */
export function connectionPage(items, { first, after }, most) {
  const start = after ? Number(after.replace("cursor-", "")) : 0;
  const end = start + Math.min(first, most);
  return { nodes: items.slice(start, end), pageInfo: { hasNextPage: end < items.length, endCursor: `cursor-${end}` } };
}

/** Runs a request's query on `rootValue`. A query or a reply that `schema` does not allow throws. */
export async function answerQuery(schema, { query, variables }, rootValue) {
  const body = await graphql({ schema, source: query, variableValues: variables, rootValue });
  if (body.errors) throw body.errors[0];
  return { body };
}

/** `fetch` for the code under test, which fails the test rather than leave this machine. */
export function loopbackFetch(url, init) {
  expect.soft(new URL(url).hostname).toBe("127.0.0.1");
  return new URL(url).hostname === "127.0.0.1" ? fetch(url, init) : Promise.reject(new Error("Not on loopback"));
}
