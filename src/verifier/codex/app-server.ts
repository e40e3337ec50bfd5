import { EventEmitter, once } from "node:events";
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { version } from "../../../package.json";
import { oneLine } from "../../domain/text";
import { RunStopped } from "../../domain/usage";
import { readLines, startProgram } from "../../sandbox/user-program";

/** `codex app-server`, which speaks JSON-RPC on its standard streams. Each wait rejects with RunStopped once it has ended. */
export interface AppServer {
  ask<Result>(method: string, params: object, result: z.ZodType<Result>): Promise<Result>;
  /** Its next notification or request. */
  next(): Promise<Line>;
  answer(id: Line["id"], result: object): void;
  /** Emits "life" for each line of its own, and for each event of the model's stream. */
  signs: EventEmitter;
  stop(reason: RunStopped): void;
}

const Line = z.looseObject({
  id: z.union([z.number(), z.string()]).optional(),
  method: z.string().optional(),
  error: z.object({ message: z.string() }).optional(),
});
type Line = z.infer<typeof Line>;

/** Codex passes on neither a keep-alive nor the arguments of a call as they arrive, but it can log them. */
const STREAM_LOG = "codex_api::sse";

export interface Launch {
  program: string;
  cwd: string;
  /** As in config.toml. A dotted key sets one entry of a table. */
  settings: Record<string, unknown>;
}

export function toFlags(settings: Launch["settings"]): string[] {
  return Object.entries(settings).flatMap(([key, value]) => ["-c", `${key}=${JSON.stringify(value)}`]);
}

/** The program has ended by the time that this settles. */
export async function withAppServer<Result>(
  { program: file, cwd, settings }: Launch,
  signal: AbortSignal,
  use: (server: AppServer) => Promise<Result>,
): Promise<Result> {
  const env = { ...process.env, RUST_LOG: `${STREAM_LOG}=trace` };
  const program = startProgram(file, ["app-server", ...toFlags(settings)], { cwd, env });
  const ending = new AbortController();
  const ended = AbortSignal.any([signal, ending.signal]);
  const signs = new EventEmitter();
  const inbox: Line[] = [];
  const send = (message: object): void => void program.stdin.write(`${JSON.stringify(message)}\n`);

  async function take(isWanted: (line: Line) => boolean): Promise<Line> {
    while (true) {
      ended.throwIfAborted();
      const index = inbox.findIndex(isWanted);
      if (index >= 0) return inbox.splice(index, 1)[0] as Line;
      await once(signs, "life", { signal: ended }).catch(() => undefined);
    }
  }

  async function readOutput(): Promise<void> {
    for await (const text of readLines(program.stdout)) {
      if (text.startsWith("{")) inbox.push(Line.parse(JSON.parse(text)));
      signs.emit("life");
    }
  }

  async function readLog(): Promise<string> {
    let complaint = "";
    for await (const text of readLines(program.stderr)) {
      if (text.includes(STREAM_LOG)) signs.emit("life");
      else complaint = `${complaint} ${stripVTControlCharacters(text)}`.slice(-300);
    }
    return oneLine(complaint);
  }

  Promise.all([readLog(), program.ended, readOutput()]).then(
    ([complaint, code]) => ending.abort(unusable(complaint || `exit code ${code}`)),
    () => ending.abort(unusable("its output cannot be read")),
  );

  let requests = 0;
  const server: AppServer = {
    async ask(method, params, schema) {
      const id = ++requests;
      send({ id, method, params });
      const { result, error } = await take((line) => line.id === id && !line.method);
      const parsed = schema.safeParse(result);
      if (!parsed.success) throw unusable(`${method}: ${error?.message ?? "an answer of another form"}`);
      return parsed.data;
    },
    next: () => take(({ method }) => method !== undefined),
    answer: (id, result) => send({ id, result }),
    signs,
    stop: (reason) => ending.abort(reason),
  };
  try {
    const hello = { clientInfo: { name: "taskverify", version }, capabilities: { experimentalApi: true } };
    await server.ask("initialize", hello, z.object({}));
    send({ method: "initialized" });
    return await use(server);
  } finally {
    // Given time to shut down, it would tell the model that the unanswered call failed, and that request is paid for.
    program.kill();
    await program.ended;
  }
}

export function unusable(cause: string): RunStopped {
  const advice = 'update it with "codex update", or use another verifier';
  return new RunStopped("service", `Codex did not work as expected (${oneLine(cause, 300)}); ${advice}.`);
}
