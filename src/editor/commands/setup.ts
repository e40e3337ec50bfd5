import { t } from "@vscode/l10n";
import type { Services } from "../services";
import { askAboutOffer, describeNeeds } from "../setup";
import { notify } from "../ui";
import { type Argument, askInDialog, chooseRoot, saveTyping } from "./choices";

export async function setUpProject(services: Services, argument: Argument): Promise<void> {
  const root = await chooseRoot(services, argument);
  await saveTyping(services, { root, key: "" });
  const { needs, offer } = await services.process.engine.examineSetup(root);
  if (offer) {
    await askAboutOffer(services, root, needs, offer);
    await services.workspace.refresh(root);
  } else if (needs.length > 0) await askInDialog(t("This project still lacks something."), [describeNeeds(needs)]);
  else notify("info", t("The project's files name no install, service, build or variable that a run would lack."));
}
