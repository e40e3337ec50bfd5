import { z } from "zod";
import { readResults, TEST_RECORDER } from "../../checks/regressions/recording";
import { decodeText } from "../../domain/change";
import { activity } from "../../domain/events";
import type { CommandEntry, Ledger } from "../../domain/ledger";
import { countTests } from "../../domain/test-results";
import { cut, oneLine, plainText, splitLines } from "../../domain/text";
import { commandNumber, objectionTo, type Step } from "../../gate/commands";
import { doesTheSame } from "../../gate/faults";
import { findFailedImports } from "../../gate/missing";
import type { CommandRequest, Sandbox } from "../../sandbox/types";
import { defineTool, errorReply, type Tool } from "../agent";
import { asData } from "../prompt/data";
import type { ToolContext } from ".";

const DEFAULT_TIMEOUT_S = 120;
const LONGEST_TIMEOUT_S = 600;
const LONGEST_COMMAND = 100_000;
const REPLY_LIMIT = 12_000;
const BASE_LIMIT = 2000;
const BROKEN_PIPE = 141;

const Input = z.object({
  command: z.string().describe("A bash command. It starts in the repository's root, in a fresh shell with no input."),
  expect_exit: z.number().nullish().describe("The exit code that you predict if the work is right; 0 by default."),
  on: z.enum(["branch", "base"]).nullish().describe('"base" runs it on the code before the work, to compare.'),
  background: z.boolean().nullish().describe("Leave it running, as a server for later commands."),
  unrecorded: z
    .boolean()
    .nullish()
    .describe("For a probe that measures speed: recording which lines run slows code down."),
  timeout_s: z.number().nullish().describe(`${DEFAULT_TIMEOUT_S} by default, at most ${LONGEST_TIMEOUT_S}.`),
});

export function runCommandTool(context: ToolContext): Tool {
  const description = "Runs a command in the sandbox, and records it as evidence.";
  return defineTool("run_command", description, Input, async (input) => {
    if (!input.command.trim() || input.command.length > LONGEST_COMMAND || input.command.includes("\0")) {
      return errorReply(`A command is 1 to ${LONGEST_COMMAND} characters of text.`);
    }
    const on = input.on ?? "branch";
    if (on === "base") await context.trials.build();
    const shown = oneLine(input.command, 80);
    context.emit(on === "base" ? activity("Running {0} on the base", shown) : activity("Running {0}", shown));
    const timeoutMs = Math.min(Math.max(input.timeout_s ?? DEFAULT_TIMEOUT_S, 1), LONGEST_TIMEOUT_S) * 1000;
    const request = {
      command: input.command,
      on,
      timeoutMs,
      background: input.background ?? false,
      recorded: !input.unrecorded,
    };
    const run = await runAndRecord(context.sandbox, context.ledger, request, "verifier", input.expect_exit ?? 0);
    run.entry.output = await withoutOwnFiles(run.entry, context);
    const cause = run.entry.exceeded ? "What was left running had its part in that" : "It touched the work";
    const reset = `\n${cause}, so all processes were ended and the sandbox was rebuilt clean. $SCRATCH is as you left it.`;
    const onBase = describeBase(run.entry, (await context.trials.tryAtOnce(run))?.entry);
    const text = describeRun(context.ledger, run, REPLY_LIMIT) + onBase + (run.rebuilt ? reset : "");
    return { text: [text, run.entry.reach && context.describeUnrun()].filter(Boolean).join("\n") };
  });
}

/** The one way in which a command gets into the ledger. */
export async function runAndRecord(
  sandbox: Sandbox,
  ledger: Ledger,
  request: CommandRequest,
  by: CommandEntry["by"],
  expectExit = 0,
): Promise<Step & { rebuilt: boolean }> {
  const recorder = request.background ? undefined : TEST_RECORDER;
  let result = await sandbox.run({ ...request, recorder });
  // A person's check may measure speed, and our recording must not be what fails it.
  if (by === "pinned" && result.wasSlowed && result.exitCode !== expectExit)
    result = { ...(await sandbox.run({ ...request, recorder, recorded: false })), reach: result.reach };
  const { rebuilt, results, wasSlowed: _, ...execution } = result;
  const tests = readResults(results, sandbox.directory);
  if (tests) execution.tests = countTests(tests);
  const { command, on, background = false } = request;
  const entry: CommandEntry = { kind: "command", command, on, by, expectExit, background, ...execution };
  const undeclared = on === "branch" && (await findUndeclared(entry, sandbox));
  if (undeclared) entry.undeclared = undeclared;
  return { step: ledger.push(entry) - 1, entry, rebuilt };
}

/** The first import that made a command on the branch fail and that no manifest provides. */
export async function findUndeclared(
  { exitCode, output }: CommandEntry,
  sandbox: Sandbox,
): Promise<string | undefined> {
  for (const failed of exitCode === 0 ? [] : findFailedImports(output))
    if (await sandbox.isUndeclared(failed)) return failed.name;
  return undefined;
}

/** A run as the verifier sees it. What would be refused at the gate is said here, when it costs no turn. */
export function describeRun(ledger: Ledger, { step, entry }: Step, limit: number): string {
  const ending = entry.timedOut
    ? "timed out"
    : entry.exitCode === null
      ? "is running in the background"
      : `exited ${entry.exitCode}`;
  const heading = `#${commandNumber(ledger, step)} ${ending}${entry.on === "base" ? " on the base" : ""} (${(entry.durationMs / 1000).toFixed(1)} s)`;
  const output = plainText(entry.output).trimEnd();
  const objection = entry.on === "branch" && !entry.background && objectionTo(entry);
  return [
    heading,
    output ? asData("output", trimmed(output, limit)) : "No output.",
    entry.exitCode === BROKEN_PIPE &&
      "141 is a broken pipe, which pipefail reports. We trim output for you, so run it with no pipe.",
    entry.on === "base" && entry.background && 'Commands and the browser reach it with on: "base".',
    entry.undeclared &&
      "No manifest provides what it tried to import. If the work imports that, it is a fault of the work and no lack of this machine.",
    entry.exceeded
      ? `${entry.exceeded.message} This machine may be too small, so the run backs neither a pass nor a fail. Try a smaller one that shows how the use grows.`
      : objection && `This run can back a fail, but not a pass: ${objection}.`,
  ]
    .filter(Boolean)
    .join("\n");
}

function describeBase(here: CommandEntry, there: CommandEntry | undefined): string {
  if (!there || there.exitCode === null) return "";
  if (there.lacksBuild) return "\nThe base lacks what it needs built, so there is nothing to compare.";
  const output = plainText(there.output).trimEnd();
  if (output && doesTheSame(here, there)) return "\nWe ran it on the base too, and it does the same there.";
  const printed = output ? `:\n${asData("output on the base", trimmed(output, BASE_LIMIT))}` : " with no output.";
  return `\nWe ran it on the base too, where it exited ${there.exitCode}${printed}`;
}

function trimmed(output: string, limit: number): string {
  if (output.length <= limit) return output;
  const tail = output.slice(-Math.floor((limit * 2) / 3)).replace(/^[\udc00-\udfff]/, "");
  return `${cut(output, Math.floor(limit / 3))}\n[${output.length - limit} characters left out]\n${tail}`;
}

/** `git diff`, `grep -r` and `cat` would show the implementer's account, which the reading tools withhold. */
async function withoutOwnFiles({ command, output }: CommandEntry, { work, withheld }: ToolContext): Promise<string> {
  const files = [...(await work.files.read(withheld))];
  const printed = files.flatMap(([path, bytes]) => {
    const lines = splitLines(decodeText(bytes))
      .map((line) => line.trim())
      .filter((line) => line.length >= 12);
    const isNamed = `${command}\n${output}`.includes(path.replace(/.*\//, ""));
    // A summary may quote test output, so a few lines in common do not show that the file was printed.
    const isWhole = lines.length > 0 && lines.filter((line) => output.includes(line)).length > lines.length * 0.8;
    return isNamed || isWhole ? lines : [];
  });
  if (printed.length === 0) return output;
  const mark = "[withheld: the task's own file]";
  const lines = output.split("\n").map((line) => (printed.some((own) => line.includes(own)) ? mark : line));
  return lines.filter((line, index) => line !== mark || lines[index - 1] !== mark).join("\n");
}
