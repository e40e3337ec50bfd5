import { t } from "@vscode/l10n";
import { SETTINGS_FOLDER } from "../domain/paths";
import { oneLine } from "../domain/text";
import type { ConfigOffer, Setup } from "../workflow";
import { askInDialog } from "./commands/choices";
import { inOwnLanguage } from "./rows/core-messages";
import type { Services } from "./services";

/** Before a run: asks once about each offer. A project that cannot be examined is left for the run to explain. */
export async function offerBeforeRun(services: Services, root: string): Promise<void> {
  const { needs, offer }: Setup = await services.process.engine.examineSetup(root).catch(() => ({ needs: [] }));
  const declined = `declinedConfig:${root}`;
  if (!offer || services.memory.get(declined) === offer.shown) return;
  const isTaken = await askAboutOffer(services, root, needs, offer, t("Verify without it"));
  if (!isTaken) await services.memory.update(declined, offer.shown);
}

/** Resolves to whether the person took it. */
export async function askAboutOffer(
  { process }: Services,
  root: string,
  needs: Setup["needs"],
  offer: ConfigOffer,
  ...otherButtons: string[]
): Promise<boolean> {
  const take = t("Add it and use it");
  const detail = [
    describeNeeds(needs),
    offer.shown,
    t("It counts for you at once. Commit it on the default branch for CI and your team."),
  ];
  if (
    (await askInDialog(t("Add this to {0}?", `${SETTINGS_FOLDER}/config.json`), detail, take, ...otherButtons)) !== take
  )
    return false;
  await process.engine.takeOffer(root, offer);
  return true;
}

export function describeNeeds(needs: Setup["needs"]): string {
  return needs.map(({ message, phrase }) => oneLine(inOwnLanguage(message, phrase))).join("\n");
}
