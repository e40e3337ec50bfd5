import type { Execution } from "../../domain/execution";

export interface RunRequest {
  command: string;
  timeoutMs: number;
  background?: boolean;
}

export type RunReply = Omit<Execution, "touched">;

/** What the supervisor does on request. Paths are as commands see them, and file contents are base64. */
export interface Operations {
  run(request: RunRequest): Promise<RunReply>;
  read(request: { path: string; maxBytes: number }): Promise<string | null>;
  /** Null deletes the file. */
  write(request: { path: string; content: string | null }): Promise<void>;
  /** Makes the folder `to` hold what `from` holds, and nothing else. */
  mirror(request: { from: string; to: string }): Promise<void>;
  /** Resolves, with its output, when the helper ends. */
  runHelper(request: { helper: number; script: string; args: string[] }): Promise<string>;
  tellHelper(request: { helper: number; message: unknown }): Promise<void>;
}

/** Each message is one line of JSON on the supervisor's standard input or output. */
export interface Call {
  id: number;
  operation: keyof Operations;
  request: unknown;
}

export type Answer = { id: number; result?: unknown; error?: string } | { helper: number; message: unknown };

/** The supervisor's one argument. */
export interface Settings {
  /** It has a process namespace of its own, so a signal can only come from a command. */
  contained: boolean;
  /** The shell and the arguments that come before a command. */
  shell: string[];
  /** A private folder for the pipes. */
  temporary: string;
}
