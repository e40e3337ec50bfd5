import type { PayerEvent } from "../../domain/events";
import type { LoopEvent } from "../../domain/loop";
import type { Limits } from "../../domain/usage";
import type { ChatRequest, ChatResponse, Choice, FileChange, Permissions } from "../../workflow";

/** What the engine asks of the extension host. Each request has an id by which it can be aborted. */
export interface Host {
  settingsFor(root: string): { taskFolders: string[]; opened: string[]; isTrusted: boolean };
  event(job: string, event: LoopEvent): void;
  /** Resolves once the person can see who pays. */
  showPayer(job: string, payer: PayerEvent): Promise<void>;
  /** Makes the changes as edits that can be undone, and saves them. */
  write(root: string, changes: FileChange[]): Promise<void>;
  chat(id: string, request: ChatRequest): Promise<ChatResponse>;
  abortChat(id: string): void;
  fetch(id: string, request: HttpRequest): Promise<{ status: number; headers: [string, string][] }>;
  /** The next piece of a response's body, or undefined at its end. */
  read(id: string): Promise<Uint8Array | undefined>;
  abort(id: string): void;
}

export interface HttpRequest {
  url: string;
  method: string;
  headers: [string, string][];
  body?: ArrayBuffer;
}

/** Long work that reports events and can be cancelled. All of it comes from the user's own settings. */
export interface Job {
  id: string;
  verifier: Choice;
  limits: Partial<Limits>;
  permissions: Permissions;
}
