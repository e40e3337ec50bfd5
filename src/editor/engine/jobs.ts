import type { LoopEvent } from "../../domain/loop";
import type { Limits } from "../../domain/usage";
import type { Agent, Permissions } from "../../workflow";
import { loadAnthropic, loadClaudeCode } from "../../workflow";
import { editorAgent } from "./editor-model";
import { host } from "./host";
import type { Job, Verifier } from "./protocol";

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
    return await work({ ...permissions, agent: await connectAgent(verifier), limits, signal: controller.signal, emit });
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

async function connectAgent(verifier: Verifier): Promise<Agent | undefined> {
  switch (verifier.kind) {
    case "none":
      return undefined;
    case "editor":
      return editorAgent(verifier.model);
    case "claude-code":
      return (await loadClaudeCode()).claudeCodeAgent(verifier.options);
    case "anthropic":
      return (await loadAnthropic()).anthropicAgent(verifier.options);
  }
}
