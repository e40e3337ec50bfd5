import { posix } from "node:path";
import { t } from "@vscode/l10n";
import * as vscode from "vscode";
import type { Plan } from "../workflow";
import type { Documents } from "./documents";
import { costWords } from "./rows/looks";
import type { Subject } from "./rows/tree-row";
import { notify, setContext } from "./ui";

/** What the planner proposed, shown as diffs until the person applies or discards it. There is one at a time. */
export class Proposals {
  private open: { subject: Subject; proposal: Plan; shown: string[] } | undefined;
  private endNotice = (): void => undefined;
  private isApplying = false;

  constructor(private readonly documents: Documents) {}

  async show(subject: Subject, proposal: Plan): Promise<void> {
    await this.close();
    const cost = costWords(proposal.usage);
    if (proposal.changes.length === 0) return notify("info", t("The planner proposes no change ({0}).", cost));
    const shown: string[] = [];
    this.open = { subject, proposal, shown };
    for (const { file, before = "", after } of proposal.changes) {
      const name = posix.basename(file);
      const sides = [before, after].map((text) => this.documents.hold(name, text));
      shown.push(String(sides[1]));
      await vscode.commands.executeCommand("vscode.diff", ...sides, t("{0} (proposed)", name), { preview: false });
    }
    setContext("proposed", shown);
    const title = [
      `[${t("Apply")}](command:taskverify.applyProposal)`,
      `[${t("Discard")}](command:taskverify.discardProposal)`,
      t("Nothing is written yet ({0}).", cost),
    ].join(" · ");
    // A notice of progress is the only kind that an extension can take down again.
    const ended = new Promise<void>((resolve) => {
      this.endNotice = resolve;
    });
    void vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title }, () => ended);
  }

  /** A second click writes nothing more. If `write` fails, the proposal stays open. */
  async apply(write: (subject: Subject, proposal: Plan) => Promise<void>): Promise<void> {
    if (!this.open || this.isApplying) return;
    this.isApplying = true;
    try {
      await write(this.open.subject, this.open.proposal);
      await this.close();
    } finally {
      this.isApplying = false;
    }
  }

  /** Closes the proposal and its diffs. */
  async close(): Promise<void> {
    const shown = this.open?.shown ?? [];
    this.open = undefined;
    this.endNotice();
    setContext("proposed", []);
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    await vscode.window.tabGroups.close(
      tabs.filter(({ input }) => input instanceof vscode.TabInputTextDiff && shown.includes(String(input.modified))),
    );
  }
}
