import { resolve } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { UserError } from "../domain/errors";
import { PARTS, Part } from "../domain/evaluation";
import { EXIT_CODES } from "../domain/report";
import { oneLine } from "../domain/text";
import { evaluationAsText, planAsText, trialAsText } from "../reports/evaluation";
import { DEFAULT_BUDGET_USD, evaluate, gatherCases, RUBRICS_FOLDER, SHIPPED_RUBRICS, type Variant } from "../workflow";
import {
  collect,
  connectAgent,
  loadProject,
  positiveNumber,
  readLimits,
  readPermissions,
  readPlace,
  type VerifyFlags,
  withVerifyOptions,
} from "./options";
import { interruptSignal, paint, print, printJson, tell } from "./terminal";

interface Flags extends VerifyFlags {
  json?: boolean;
  overruled?: boolean;
  case?: string[];
  repeats: number;
  budgetUsd: number;
  without?: Part[];
  compareModel?: string[];
  compareWithout?: Part[];
  dryRun?: boolean;
}

export function addEvalCommand(program: Command): void {
  const command = program
    .command("eval")
    .description("measure a verifier on cases whose right verdicts are known (exits 2 if it could not finish)")
    .argument("[folders...]", "folders of labelled cases; with none, this repository's overruled runs")
    .option("--json", "print the figures and every run as JSON")
    .option("--overruled", "add this repository's overruled runs to the folders")
    .option("--case <name>", "only this case, project or task (repeatable)", collect)
    .option("--repeats <n>", "run each case this often, to find flips", positiveNumber, 1)
    .option("--budget-usd <n>", "most money for all runs together", positiveNumber, DEFAULT_BUDGET_USD)
    .option("--without <part>", `switch off one of ${PARTS.join(", ")} (repeatable)`, collectParts)
    .option("--compare-model <name>", "also run this model, and compare (repeatable)", collect)
    .option("--compare-without <part>", "also run with this part off, and compare (repeatable)", collectParts)
    .option("--dry-run", "check the cases and say what would be run, at no cost");
  withVerifyOptions(command).action(async (folders: string[], flags: Flags) => {
    const overruled = flags.overruled || folders.length === 0;
    const project = await loadProject(command).catch((error: unknown) => {
      if (overruled || !(error instanceof UserError) || error.code !== "no-repository") throw error;
      return undefined;
    });
    const permissions = readPermissions(flags);
    const paths = folders.map((folder) => resolve(readPlace(command).directory, folder));
    const cases = await gatherCases({ ...permissions, folders: paths, project, overruled, only: flags.case });
    const variants = await readVariants(flags);
    const payer = variants[0]?.agent?.payer;

    let planned = 0;
    const evaluation = await evaluate(cases, {
      ...permissions,
      variants,
      repeats: flags.repeats,
      budgetUsd: flags.budgetUsd,
      limits: readLimits(flags),
      dryRun: flags.dryRun,
      signal: interruptSignal(),
      onPlan(plan) {
        planned = plan.plannedRuns;
        tell(planAsText(plan) + (payer ? `\nPaid for by ${payer}.` : ""));
      },
      onTrial: (trial, position) => tell(`  [${position}/${planned}] ${trialAsText(trial)}`),
    });
    if (flags.json) printJson(evaluation);
    else if (flags.dryRun) print(evaluation.cases.map((name) => oneLine(name)).join("\n"));
    else print(evaluationAsText(evaluation, paint));
    if (evaluation.stopped || evaluation.runs.some(({ stopped }) => stopped)) process.exitCode = EXIT_CODES.ERROR;
  });
}

async function readVariants(flags: Flags): Promise<Variant[]> {
  const { without = [], compareModel = [], compareWithout = [] } = flags;
  const agent = await connectAgent(flags);
  const others = await Promise.all(compareModel.map((model) => connectAgent({ ...flags, model })));
  return [
    ...[agent, ...others].map((each) => ({ agent: each, without })),
    ...compareWithout.map((part) => ({ agent, without: [...without, part] })),
  ];
}

function collectParts(value: string, all: Part[] = []): Part[] {
  const part = Part.safeParse(value).data;
  if (!part) throw new InvalidArgumentError(`Choose from ${PARTS.join(", ")}.`);
  return [...all, part];
}

export function addRubricCommand(program: Command): void {
  program
    .command("rubric")
    .description(`list the shipped rubrics, or print one as a start for your own in ${RUBRICS_FOLDER}`)
    .argument("[name]")
    .action((name: string | undefined) => {
      const all = [...SHIPPED_RUBRICS];
      if (name === undefined)
        return print(
          all.map(([each, { description }]) => each.padEnd(10) + description.split(/(?<=\.) /)[0]).join("\n"),
        );
      const rubric = SHIPPED_RUBRICS.get(name);
      if (!rubric)
        throw new UserError(
          "misuse",
          `No shipped rubric is named "${name}"; use ${all.map(([each]) => each).join(", ")}.`,
        );
      printJson(rubric);
    });
}
