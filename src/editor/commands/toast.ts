import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { inOwnLanguage } from "../rows/core-messages";
import type { TaskRef } from "../rows/state";
import { progressWords } from "../rows/task";
import type { Services } from "../services";
import { inert } from "../ui";

/** For a job that has no row in the tree yet: its progress and who pays are shown in a notification. */
export async function withToast<Result>(
  { jobs }: Services,
  ref: TaskRef,
  title: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const options = { location: vscode.ProgressLocation.Notification, title, cancellable: true };
  return vscode.window.withProgress(options, (toast, cancellation) => {
    cancellation.onCancellationRequested(() => jobs.cancel(ref));
    const listener = jobs.onDidChange(() => {
      const progress = jobs.progressOf(ref);
      const payer = progress?.payer && t("Paid by {0}", inOwnLanguage(progress.payer.payer, progress.payer.phrase));
      if (progress) toast.report({ message: inert([progressWords(progress), payer].filter(Boolean).join(" · ")) });
    });
    return work().finally(() => listener.dispose());
  });
}
