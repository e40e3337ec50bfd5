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
    notify("info", t("Nothing is written until you apply this proposal ({0}).", cost), {
      [t("Apply")]: ["taskverify.applyProposal"],
      [t("Discard")]: ["taskverify.discardProposal"],
    });
  }

  peek(): { subject: Subject; proposal: Plan } | undefined {
    return this.open;
  }

  /** Closes the proposal and its diffs. */
  async close(): Promise<void> {
    const shown = this.open?.shown ?? [];
    this.open = undefined;
    setContext("proposed", []);
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    await vscode.window.tabGroups.close(
      tabs.filter(({ input }) => input instanceof vscode.TabInputTextDiff && shown.includes(String(input.modified))),
    );
  }
}
