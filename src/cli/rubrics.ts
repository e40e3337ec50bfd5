import type { Command } from "commander";
import { UserError } from "../domain/errors";
import { RUBRICS_FOLDER, SHIPPED_RUBRICS } from "../workflow";
import { print, printJson } from "./terminal";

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
