import type { Command } from "commander";
import type { Verdict } from "../domain/submission";
import { oneLine } from "../domain/text";
import { checkOverrule, contractHash, overrule } from "../workflow";
import { HASH_OPTION } from "./accept";
import { requireLastRun } from "./report";
import { requirePerson, tell } from "./terminal";

interface Flags {
  reason: string;
  example?: boolean;
  run?: string;
  hash?: string;
}

export function addOverruleCommand(program: Command): void {
  const command = program
    .command("overrule")
    .description("say that a verdict is wrong, and which is right")
    .argument("<task>")
    .argument("<criterion>", "its number, or the name of a rubric's axis")
    .argument("<verdict>", "pass, fail or unverifiable; for an axis, a score from 1 to 5")
    .requiredOption("--reason <text>", "what the verifier missed or misjudged")
    .option("--example", "keep it in .taskverify/examples/, for later runs to learn from")
    .option("--run <id>", "overrule this run and not the last")
    .option(...HASH_OPTION)
    .action(async (name: string, which: string, right: string, { reason, example, run, hash }: Flags) => {
      const { assessment, report } = await requireLastRun(command, name, run);
      const request = {
        which: numberOrWord(which),
        right: numberOrWord(right) as Verdict | number,
        reason,
        keepExample: example,
      };
      const row = checkOverrule(report, request);
      await requirePerson(`Overrule "${oneLine("axis" in row ? row.axis : row.text, 200)}" to ${request.right}?`, {
        given: hash,
        expected: contractHash(assessment.proposed),
      });
      const result = await overrule(assessment.project, assessment.task, report, request);
      const now = (await requireLastRun(command, name, report.id)).report;
      tell(`Overruled. That run of ${report.task.key} is now ${now.outcome}${now.stale ? " and stale" : ""}.`);
      if (result.example) tell(`Commit ${result.example}. It steers every later run, so verify again.`);
      if (!result.isRepeatable) tell('Its work is too large or no longer in the cache, so "eval" cannot repeat it.');
    });
}

function numberOrWord(text: string): number | string {
  return /^\d+$/.test(text) ? Number(text) : text.toLowerCase();
}
