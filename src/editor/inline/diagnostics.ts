import * as vscode from "vscode";
import type { Message } from "../../domain/message";
import { oneLine } from "../../domain/text";
import { inOwnLanguage } from "../rows/core-messages";
import { toRange } from "../ui";

export interface Complaint extends Message {
  uri: vscode.Uri;
  line: number;
  endLine?: number;
  severity: vscode.DiagnosticSeverity;
  code?: string;
}

/** Entries in the Problems panel, replaced as a whole, and only when they differ. */
export class Diagnostics implements vscode.Disposable {
  private readonly collection: vscode.DiagnosticCollection;
  private shown = "[]";

  constructor(name: string) {
    this.collection = vscode.languages.createDiagnosticCollection(name);
  }

  dispose(): void {
    this.collection.dispose();
  }

  show(complaints: Complaint[]): void {
    const shown = JSON.stringify(complaints.map(({ uri, ...rest }) => [uri.path, rest]));
    if (shown === this.shown) return;
    this.shown = shown;
    this.collection.clear();
    this.collection.set(
      complaints.map(({ uri, line, endLine, message, phrase, severity, code }) => {
        const diagnostic = new vscode.Diagnostic(
          toRange(line, endLine),
          oneLine(inOwnLanguage(message, phrase), 1000),
          severity,
        );
        return [uri, [Object.assign(diagnostic, { source: "Task Verifier", code })]];
      }),
    );
  }
}
