import type { LoopEvent } from "../../domain/loop";
import type { Limits } from "../../domain/usage";
import type { AnthropicOptions, ClaudeCodeOptions, FileChange, Image, Permissions, Reply } from "../../workflow";

/** What the engine asks of the extension host. Each request has an id by which it can be aborted. */
export interface Host {
  settingsFor(root: string): { taskFolders: string[]; isTrusted: boolean };
  event(job: string, event: LoopEvent): void;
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

export interface EditorModel {
  vendor: string;
  id: string;
  name: string;
  maxInputTokens: number;
  seesImages: boolean;
}

export type ChatPart =
  { text: string } | { call: Reply["calls"][number] } | { resultOf: string; result: string } | { image: Image };

export interface ChatRequest {
  model: EditorModel;
  messages: { role: "user" | "assistant"; parts: ChatPart[] }[];
  tools: { name: string; description: string; inputSchema: object }[];
}

/** A failure is an answer too, since its code would not survive as an error's. */
export type ChatResponse = Pick<Reply, "text" | "calls"> | { failure: string; code?: string };

export type Verifier =
  | { kind: "none" }
  | { kind: "editor"; model: EditorModel }
  | { kind: "anthropic"; options: AnthropicOptions }
  | { kind: "claude-code"; options: ClaudeCodeOptions };

/** Long work that reports events and can be cancelled. All of it comes from the user's own settings. */
export interface Job {
  id: string;
  verifier: Verifier;
  limits: Partial<Limits>;
  permissions: Permissions;
}
