import { basename } from "node:path";
import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import { errorMessage, UserError } from "../../domain/errors";
import type { RequestInput } from "../../workflow";
import { inOwnLanguage } from "../rows/core-messages";
import type { Services } from "../services";
import { inert } from "../ui";
import { answered } from "./choices";

interface Offer extends vscode.QuickPickItem {
  read(): Promise<RequestInput>;
}

/** One box for a sentence, a pasted text, a path or an issue. The branch's pull request is offered as soon as it is found. */
export async function askRequest(services: Services, root: string, title: string): Promise<RequestInput> {
  const typed = async (text: string): Promise<RequestInput> => ({ typed: text, directory: root });
  const box = vscode.window.createQuickPick<Offer>();
  const offers = listOffers(root, typed);
  const show = (): void => {
    const { value } = box;
    const own = { label: `$(play) ${inert(value, 100)}`, alwaysShow: true, read: () => asPasted(value, typed) };
    box.items = value.trim() ? [own] : [...offers];
  };
  const placeholder = t("What was asked for? Paste it, or type a sentence, a file, #12, ENG-123 or a link");
  Object.assign(box, { title, placeholder, ignoreFocusOut: true, busy: true });
  box.onDidChangeValue(show);
  show();
  let isOpen = true;
  void offerPullRequest(services, root, () => typed("pr")).then((found) => {
    if (!isOpen) return;
    if (found?.isFound) offers.unshift(found);
    else if (found) offers.push(found);
    box.busy = false;
    show();
  });
  const chosen = new Promise<Offer | undefined>((resolve) => {
    box.onDidAccept(() => resolve(box.selectedItems[0] ?? box.items[0]));
    box.onDidHide(() => resolve(undefined));
  });
  box.show();
  const offer = await answered(
    chosen.finally(() => {
      isOpen = false;
      box.dispose();
    }),
  );
  return offer.read();
}

function listOffers(root: string, typed: (text: string) => Promise<RequestInput>): Offer[] {
  const { document } = vscode.window.activeTextEditor ?? {};
  const isText = document && /^(markdown|plaintext)$/.test(document.languageId);
  const open = isText && {
    label: `$(file) ${inert(basename(document.fileName))}`,
    description: t("the open file"),
    async read() {
      if (document.uri.scheme !== "file") return { text: document.getText() };
      if (document.isDirty) await document.save();
      return typed(document.uri.fsPath);
    },
  };
  const copied = {
    label: `$(clippy) ${t("The text on the clipboard")}`,
    async read() {
      const text = await vscode.env.clipboard.readText();
      return text.trim().includes("\n") ? { text } : typed(text);
    },
  };
  const file = {
    label: `$(folder-opened) ${t("A plan or another file…")}`,
    async read() {
      const [uri] = await answered(vscode.window.showOpenDialog({ defaultUri: vscode.Uri.file(root) }));
      return typed(uri?.fsPath ?? "");
    },
  };
  return [copied, ...(open ? [open] : []), file];
}

/** Where the look-up failed the offer stays, says why, and leads to the sign-in or to an earlier copy. */
async function offerPullRequest(
  { process, trackers }: Services,
  root: string,
  read: Offer["read"],
): Promise<(Offer & { isFound: boolean }) | undefined> {
  try {
    const found = await process.engine.branchRequest(root, await trackers.credentials());
    if (!found) return undefined;
    const description = found.isAuthorsAccount
      ? t("this branch's pull request, which closes no issue")
      : t("closed by this branch's pull request #{0}", found.pullRequest);
    return {
      label: `$(git-pull-request) ${inert(`${found.id} ${found.title}`, 120)}`,
      description,
      read,
      isFound: true,
    };
  } catch (error) {
    const detail = inert(inOwnLanguage(errorMessage(error), error instanceof UserError ? error.phrase : undefined));
    return { label: `$(git-pull-request) ${t("This branch's pull request")}`, detail, read, isFound: false };
  }
}

/** The box makes one line of a pasted text, which would lose its lists. The clipboard still has them. */
async function asPasted(value: string, typed: (text: string) => Promise<RequestInput>): Promise<RequestInput> {
  const squeeze = (text: string): string => text.replace(/\s/g, "");
  const text = /\s/.test(value.trim()) ? await vscode.env.clipboard.readText().then(String, () => "") : "";
  return text.trim().includes("\n") && squeeze(text) === squeeze(value) ? { text } : typed(value);
}
