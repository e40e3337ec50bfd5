import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { UserError } from "../../domain/errors";
import { inOwnLanguage } from "../rows/core-messages";
import type { Services } from "../services";
import { notify } from "../ui";
import { type Argument, askInDialog, chooseTask } from "./choices";
import { showRendered } from "./targets";

export async function publish(services: Services, argument: Argument): Promise<void> {
  const ref = await chooseTask(services, argument);
  const { engine } = services.process;
  const inView = <Result>(work: Promise<Result>): Thenable<Result> =>
    vscode.window.withProgress({ location: { viewId: "taskverify.tasks" } }, () => work);
  try {
    const credentials = await services.trackers.credentials("github");
    const { name, text } = await inView(engine.previewComment(ref, credentials));
    const question = t("Publish the result on {0}?", name);
    const detail = t("Everyone who can see the pull request can read it, with the output of the cited commands.");
    if ((await askInDialog(question, [detail], t("Publish"), t("Preview"))) === t("Preview")) {
      await showRendered(services.documents.hold(`${t("{0} comment", ref.key)}.md`, text));
      return;
    }
    const url = await inView(engine.publish(ref, credentials));
    notify("info", t("Published on {0}.", name), { [t("Open")]: ["vscode.open", vscode.Uri.parse(url)] });
  } catch (error) {
    if (!(error instanceof UserError) || error.code !== "no-token") throw error;
    notify("error", inOwnLanguage(error.message, error.phrase), {
      [t("Connect an issue tracker")]: ["taskverify.connectTracker", ["taskverify.publish", ref]],
    });
  }
}
