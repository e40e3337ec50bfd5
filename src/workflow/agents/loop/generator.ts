import { z } from "zod";
import { GENERATOR_PRESETS, type Spending } from "../../../domain/loop";
import { oneLine } from "../../../domain/text";
import { claudeEnvironment, readLines, startProgram } from "../../../sandbox/user-program";

/** Set for a generator, so that a Stop hook of ours does not pay for a verification that the loop is about to make. */
export const ROUND_VARIABLE = "TASKVERIFY_ROUND";

export interface GeneratorRequest {
  /** A preset's name or a shell command. */
  generator: string;
  directory: string;
  brief: string;
  /** Added to the user's environment. */
  variables: Record<string, string>;
  minutes: number;
  usd: number;
  passApiKey?: boolean;
  signal?: AbortSignal;
  onLine(text: string): void;
}

export interface Generation extends Spending {
  exitCode: number | null;
  /** How it ended, if it did not succeed. */
  failure?: string;
  log: string;
}

const LONGEST_LOG = 4_000_000;
/** A flood of lines would pile up in the terminal or the editor, so the rest go only to the log. */
const LINES_SHOWN_PER_SECOND = 100;

/** Claude Code's events. Any generator can report its cost with such a line. */
const JsonLine = z.object({
  total_cost_usd: z.number().nonnegative().optional(),
  result: z.string().optional(),
  message: z
    .object({ content: z.array(z.object({ text: z.string().optional(), name: z.string().optional() })) })
    .optional(),
});

/** Runs the user's agent in their working tree, with the brief on its standard input. Nothing that it starts outlives it. */
export async function generate(request: GeneratorRequest): Promise<Generation> {
  const { generator, minutes, signal } = request;
  const started = Date.now();
  const env = generator === "claude-code" ? claudeEnvironment(request.passApiKey) : process.env;
  const program = startProgram(generatorCommand(request), [], {
    cwd: request.directory,
    env: { ...env, ...request.variables },
    shell: true,
  });
  program.stdin.end(request.brief);

  let log = "";
  let lastWords = "";
  let costUsd: number | null = null;
  let shown = { second: 0, lines: 0 };
  const reading = [program.stdout, program.stderr].map(async (output) => {
    for await (const line of readLines(output)) {
      log += `${line}\n`;
      if (log.length > 2 * LONGEST_LOG) log = log.slice(-LONGEST_LOG);
      const said = readLine(line);
      costUsd = said.costUsd ?? costUsd;
      if (!said.text) continue;
      lastWords = said.text;
      const second = Math.floor(Date.now() / 1000);
      if (second !== shown.second) shown = { second, lines: 0 };
      if (shown.lines++ < LINES_SHOWN_PER_SECOND) request.onLine(said.text);
    }
  });

  let isLate = false;
  const onLate = (): void => {
    isLate = true;
    program.end();
  };
  const timer = setTimeout(onLate, Math.min(minutes * 60_000, 2 ** 31 - 1));
  signal?.addEventListener("abort", program.end);
  if (signal?.aborted) program.end();
  const [exitCode] = await Promise.all([program.ended, ...reading]);
  clearTimeout(timer);
  signal?.removeEventListener("abort", program.end);

  const ending = [exitCode === null ? "it was killed" : `exit ${exitCode}`, lastWords].filter(Boolean).join(": ");
  const failure = isLate ? `it ran past its ${minutes} minutes` : exitCode === 0 ? undefined : ending;
  return { durationMs: Date.now() - started, costUsd, exitCode, failure, log: log.slice(-LONGEST_LOG) };
}

function generatorCommand({ generator, usd }: GeneratorRequest): string {
  if (generator === "codex") return GENERATOR_PRESETS.codex.command;
  if (generator !== "claude-code") return generator;
  return `${GENERATOR_PRESETS[generator].command} --max-budget-usd ${Math.max(usd, 0.01).toFixed(2)}`;
}

function readLine(line: string): { text: string; costUsd?: number } {
  const brief = (text = ""): string => oneLine(text.slice(0, 2000), 200);
  if (!/^\s*\{/.test(line)) return { text: brief(line) };
  try {
    const { total_cost_usd, result, message } = JsonLine.parse(JSON.parse(line));
    const words = result ?? message?.content.map(({ text, name }) => text ?? name ?? "").join(" ");
    return { text: brief(words), costUsd: total_cost_usd };
  } catch {
    return { text: brief(line) };
  }
}
