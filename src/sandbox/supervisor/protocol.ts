import { createInterface } from "node:readline";
import type { Readable, Writable } from "node:stream";
import type { Execution } from "../../domain/execution";
import type { Channel } from "../../domain/rpc";
import type { ServiceKind, Step } from "../../domain/services/kind";
import type { Watched } from "../reach/recorder";

export interface RunRequest {
  command: string;
  timeoutMs: number;
  background?: boolean;
  recorded?: boolean;
}

export type RunReply = Omit<Execution, "touched"> & {
  wasSlowed?: boolean;
  excess?: Excess;
  endedServer?: { name: string; output: string };
};

/** Sizes are in bytes. `disk` is what one command, or the servers beside it, may take of the free space. */
export type Limits = Record<"memory" | "processes" | "disk", number>;

/** A limit that was passed. With `endsAll`, every process of the sandbox was ended and not only the command's. */
export interface Excess {
  resource: keyof Limits;
  limit: number;
  endsAll: boolean;
}

/** Where and as whom a server's programs run. */
export interface ServicePlace {
  /** A folder that does not exist yet, and is removed with the supervisor. */
  data: string;
  /** For root: as nobody in a user namespace, or as the user nobody. */
  disguise?: "namespace" | "user";
  environment: NodeJS.ProcessEnv;
}

export interface ServerRequest
  extends ServicePlace,
    Pick<ServiceKind, "name" | "files" | "journal" | "ready" | "stop" | "quit"> {
  argv: string[];
  /** The data folder to begin with. */
  from: string;
}

export interface OwnServiceRequest extends Pick<ServicePlace, "data" | "environment"> {
  start: string;
  ready: string;
  sharesPorts: boolean;
  timeoutMs: number;
}

/** What the supervisor does on request. Paths are as commands see them, and file contents are base64. */
export interface Operations {
  ready(): Promise<void>;
  /** From now on, a `recorded` command tells which of these files' lines ran. */
  watch(request: Watched): Promise<void>;
  /** From now on commands get these variables, and find programs in these folders too. */
  furnish(request: { variables: Record<string, string>; programs: string[] }): Promise<void>;
  /** These three resolve to what went wrong, or null. */
  prepareServer(request: ServicePlace & { steps: Step[]; to: string }): Promise<string | null>;
  startServer(request: ServerRequest): Promise<string | null>;
  startOwnService(request: OwnServiceRequest): Promise<string | null>;
  saveServers(request: { to: string }): Promise<void>;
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

/** What the supervisor tells the host unasked. */
export interface Reports {
  helperSaid(helper: number, message: unknown): void;
}

/** The supervisor's one argument. */
export interface Settings {
  /** It has a process namespace of its own, so a signal can only come from a command. */
  contained: boolean;
  /** The shell and the arguments that come before a command. */
  shell: string[];
  /** A private folder for the pipes. */
  temporary: string;
  limits: Limits;
}

/** Each message is a line of JSON. Electron may print text of its own, so other lines are passed over. */
export function lineChannel(input: Readable, output: Writable): Channel {
  return {
    send: (message, onSent) => output.write(`\n${JSON.stringify(message)}\n`, (error) => onSent(error ?? null)),
    on: (_, listener) =>
      createInterface({ input }).on("line", (line) => line.startsWith("{") && listener(parseLine(line))),
  };
}

/** Undefined for a damaged line, which the listener then takes for garbled. */
function parseLine(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}
