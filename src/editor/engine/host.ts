import { connect, parentChannel } from "../../domain/rpc";
import type { Host } from "./protocol";

/** Filled in by main.ts, which knows every function that the engine serves. */
export const served: Record<string, unknown> = {};

export const host = connect<Host, typeof served>(served, parentChannel);

/** Makes a request of the host that ends when `signal` aborts, whether or not the host answers. */
export function abortable<Result>(
  signal: AbortSignal,
  abort: "abort" | "abortChat",
  request: (id: string) => Promise<Result>,
): Promise<Result> {
  const id = crypto.randomUUID();
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const onAbort = (): void => {
      reject(signal.reason);
      host[abort](id).catch(() => undefined);
    };
    signal.addEventListener("abort", onAbort);
    request(id)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", onAbort));
  });
}

/** `fetch` by way of the extension host, which alone knows the editor's proxy and certificates. */
export function fetchThroughHost(input: string | URL | Request, init?: RequestInit): Promise<Response> {
  const request = new Request(input, init);
  const signal = init?.signal ?? request.signal;
  return abortable(signal, "abort", async (id) => {
    const { url, method } = request;
    const body = request.body ? await request.arrayBuffer() : undefined;
    const head = await host.fetch(id, { url, method, headers: [...request.headers], body });
    const stream = new ReadableStream<Uint8Array>({
      start(controller) {
        signal.addEventListener("abort", () => {
          controller.error(signal.reason);
          host.abort(id).catch(() => undefined);
        });
      },
      async pull(controller) {
        const piece = await host.read(id);
        if (piece) controller.enqueue(piece);
        else controller.close();
      },
      cancel: () => host.abort(id),
    });
    return new Response([204, 205, 304].includes(head.status) ? null : stream, head);
  });
}
