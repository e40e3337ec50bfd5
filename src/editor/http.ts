import type { Host } from "./engine/protocol";

/** Makes the engine's web requests, since only the extension host's `fetch` knows the editor's proxy and certificates. */
export function httpRequests(): Pick<Host, "fetch" | "read" | "abort"> {
  const open = new Map<string, { controller: AbortController; body?: ReadableStreamDefaultReader<Uint8Array> }>();
  const forgetting = (id: string) => (error: unknown) => {
    open.delete(id);
    throw error;
  };
  return {
    async fetch(id, { url, ...request }) {
      const controller = new AbortController();
      open.set(id, { controller });
      const response = await fetch(url, { ...request, signal: controller.signal }).catch(forgetting(id));
      open.set(id, { controller, body: response.body?.getReader() });
      return { status: response.status, headers: [...response.headers] };
    },
    async read(id) {
      const piece = (await open.get(id)?.body?.read().catch(forgetting(id)))?.value;
      if (!piece) open.delete(id);
      return piece;
    },
    abort(id) {
      open.get(id)?.controller.abort();
      open.delete(id);
    },
  };
}
