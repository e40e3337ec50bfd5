import type { Command } from "commander";
import { EXIT_CODES } from "../domain/report";
import { oneLine } from "../domain/text";
import { diagnose } from "../workflow";
import { BROWSER_OPTION, connectAgent, type ModelFlags, readPlace, withModelOptions } from "./options";
import { paint, print, printJson } from "./terminal";

export function addDoctorCommand(program: Command): void {
  const command = program
    .command("doctor")
    .description("say what a verification would lack here, and how to fix it (exits 2 if anything)")
    .option(...BROWSER_OPTION)
    .option("--json", "print it as JSON");
  withModelOptions(command).action(async (flags: ModelFlags & { json?: boolean; browser?: string }) => {
    const place = readPlace(command);
    const diagnoses = await diagnose(place.directory, () => connectAgent(flags), {
      ...place,
      browserPath: flags.browser,
    });
    const lines = diagnoses.map(
      ({ subject, ok, optional, message }) =>
        `${ok ? paint("green", "✓") : optional ? paint("yellow", "!") : paint("red", "✗")} ${subject.padEnd(8)} ${oneLine(message)}`,
    );
    if (flags.json) printJson({ checks: diagnoses });
    else print(lines.join("\n"));
    if (diagnoses.some(({ ok, optional }) => !ok && !optional)) process.exitCode = EXIT_CODES.ERROR;
  });
}
