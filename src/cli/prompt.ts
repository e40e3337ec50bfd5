import { text as readAll } from "node:stream/consumers";
import type { Command } from "commander";
import { errorMessage, UserError } from "../domain/errors";
import { oneLine } from "../domain/text";
import { Brief, standalonePrompt } from "../workflow";
import { print } from "./terminal";

export function addPromptCommand(program: Command): void {
  program
    .command("prompt")
    .description("turn a task as JSON on standard input into a verifier's prompt (no model)")
    .action(async () => print(standalonePrompt(parseBrief(await readAll(process.stdin)))));
}

function parseBrief(text: string): Brief {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw new UserError(
      "misuse",
      `Standard input is not JSON (${oneLine(errorMessage(error), 200)}); send one object with "task" and "acceptance".`,
    );
  }
  const { data, error } = Brief.safeParse(json);
  if (data) return data;
  const issue = error.issues[0];
  throw new UserError(
    "misuse",
    `${issue?.path.join(".") || "The input"} has the wrong type (${issue?.message}); correct it.`,
  );
}
