import { UserError } from "../../domain/errors";
import type { LoopEvent } from "../../domain/loop";
import { connect, parentChannel } from "../../domain/rpc";
import { DEFAULT_LIMITS, type Limits, RunStopped, withDefaults } from "../../domain/usage";
import { type Agent, announcePayer, connectVerifier, type Permissions } from "../../workflow";
import { isAtLimit } from "../rows/state";
import type { Host, Job } from "./protocol";

/** Filled in by main.ts, which knows every function that the engine serves. */
export const served: Record<string, unknown> = {};

export const host = connect<Host, typeof served>(served, parentChannel);

/** Makes a request of the host that ends when `signal` aborts, whether or not the host answers. */
function abortable<Result>(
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

export interface JobOptions extends Permissions {
  agent: Agent | undefined;
  limits: Partial<Limits>;
  signal: AbortSignal;
  emit(event: LoopEvent): void;
}

const controllers = new Map<string, AbortController>();

export async function runJob<Result>(
  { id, verifier, limits, permissions }: Job,
  work: (options: JobOptions) => Promise<Result>,
  usualLimits = DEFAULT_LIMITS,
): Promise<Result> {
  const controller = new AbortController();
  controllers.set(id, controller);
  const emit = (event: LoopEvent): void => {
    // The editor reads reports and checks from the store.
    if (event.type !== "report" && event.type !== "checks") host.event.asEvent(id, event).catch(() => undefined);
  };
  try {
    const agent = await connectVerifier(verifier, (request, signal) =>
      abortable(signal, "abortChat", (chat) => host.chat(chat, request)),
    );
    // An event would be drawn some time after the first request, so the work waits for this.
    if (agent) await host.showPayer(id, announcePayer(agent, withDefaults(limits, usualLimits)));
    return await work({ ...permissions, agent, limits, signal: controller.signal, emit });
  } catch (error) {
    // A plan has no report in which to say why it stopped.
    if (!(error instanceof RunStopped)) throw error;
    throw new UserError(error.isKeyRefused ? "no-model" : isAtLimit(error) ? "limit" : "unreachable", error);
  } finally {
    controllers.delete(id);
  }
}

export function cancel(id: string): void {
  controllers.get(id)?.abort();
}

export function cancelAll(): void {
  for (const controller of controllers.values()) controller.abort();
}
