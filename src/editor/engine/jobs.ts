import type { LoopEvent } from "../../domain/loop";
import { DEFAULT_LIMITS, type Limits } from "../../domain/usage";
import { type Agent, announcePayer, connectVerifier, type Permissions } from "../../workflow";
import { abortable, host } from "./host";
import type { Job } from "./protocol";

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
    const { turns = DEFAULT_LIMITS.turns, minutes = DEFAULT_LIMITS.minutes, usd = DEFAULT_LIMITS.usd } = limits;
    // An event would be drawn some time after the first request, so the work waits for this.
    if (agent) await host.showPayer(id, announcePayer(agent, { turns, minutes, usd }));
    return await work({ ...permissions, agent, limits, signal: controller.signal, emit });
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
