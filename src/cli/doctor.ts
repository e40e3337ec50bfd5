import type { Command } from "commander";
import { CONFIG_FILE } from "../domain/config";
import { EXIT_CODES } from "../domain/report";
import { oneLine, plainText } from "../domain/text";
import { acceptOffer, diagnose, examineSetup, type Project, writeChanges } from "../workflow";
import { BROWSER_OPTION, connectAgent, loadProject, type ModelFlags, readPlace, withModelOptions } from "./options";
import { isInteractive, paint, print, printJson, requirePerson, tell } from "./terminal";

export function addDoctorCommand(program: Command): void {
  const command = program
    .command("doctor")
    .description("say what a verification would lack here, and how to fix it (exits 2 if anything)")
    .option("--write", "add what the project needs to its config")
    .option(...BROWSER_OPTION)
    .option("--json", "print it as JSON");
  withModelOptions(command).action(
    async (flags: ModelFlags & { json?: boolean; browser?: string; write?: boolean }) => {
      if (flags.write) await takeOffer(await loadProject(command));
      const place = readPlace(command);
      const { checks, offer } = await diagnose(place.directory, () => connectAgent(flags), {
        ...place,
        browserPath: flags.browser,
      });
      const lines = checks.map(
        ({ subject, ok, optional, message }) =>
          `${ok ? paint("green", "✓") : optional ? paint("yellow", "!") : paint("red", "✗")} ${subject.padEnd(8)} ${oneLine(message)}`,
      );
      if (offer?.changes[0])
        lines.push("", `"taskverify doctor --write" adds this to ${CONFIG_FILE}:`, plainText(offer.shown));
      else if (offer) lines.push("", `${CONFIG_FILE} has this already. ${UNACCEPTED}`);
      if (flags.json) printJson({ checks, offer: offer && JSON.parse(offer.shown) });
      else print(lines.join("\n"));
      if (checks.some(({ ok, optional }) => !ok && !optional)) process.exitCode = EXIT_CODES.ERROR;
    },
  );
}

const UNACCEPTED =
  'It counts once a person runs "taskverify doctor --write" at a terminal, or it is committed on the default branch.';

/** An agent may write the file, as it could by itself. Only a person makes it count before it is on the base. */
async function takeOffer(project: Project): Promise<void> {
  const { needs, offer } = await examineSetup(project);
  if (!offer) return tell(`There is nothing to add to ${CONFIG_FILE}.`);
  const isPerson = isInteractive();
  tell(offer.shown);
  for (const { subject, message } of needs) if (subject === "config") tell(oneLine(message));
  if (isPerson) await requirePerson(`Add this to ${CONFIG_FILE}, and verify with it from now on?`);
  await writeChanges(project, offer.changes);
  if (isPerson) await acceptOffer(project, offer);
  const next = isPerson ? "It counts for you now. Commit it on the default branch for CI and your team." : UNACCEPTED;
  tell(`Wrote ${CONFIG_FILE}. ${next}`);
}
