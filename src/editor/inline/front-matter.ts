import * as vscode from "vscode";
import schema from "../../../schemas/task.schema.json";
import type { TaskFiles } from "./task-files";

type Keys = Record<string, { description?: string }>;
type KeysAtLine = { keys: Keys; used: string[] };

const TASK_KEYS: Keys = schema.properties;
const CRITERION_KEYS: Keys = schema.properties.acceptance.anyOf[1]?.items?.anyOf[1]?.properties ?? {};

/** Completion and hovers for the front matter of native tasks, from the published schema. The task reader validates it. */
export function helpWithFrontMatter(files: TaskFiles): vscode.Disposable {
  const selector = { scheme: "file", language: "markdown" };
  const keysAt = (document: vscode.TextDocument, { line }: vscode.Position): KeysAtLine | undefined => {
    const open = files.at(document.uri);
    // Half-typed front matter does not parse, so the file is then known by its problem.
    const isNative = open && (open.tasks.some(({ format }) => format === "native") || open.problems.length > 0);
    const lines = isNative ? frontMatterLines(document) : [];
    if (line < 1 || line >= lines.length) return undefined;
    const keyOf = (text: string): string => /^\w+(?=:)/.exec(text)?.[0] ?? "";
    if (!/^[\s-]/.test(lines[line] ?? "")) return { keys: TASK_KEYS, used: lines.toSpliced(line, 1).map(keyOf) };
    return lines.slice(0, line).map(keyOf).findLast(Boolean) === "acceptance"
      ? { keys: CRITERION_KEYS, used: [] }
      : undefined;
  };
  return vscode.Disposable.from(
    vscode.languages.registerCompletionItemProvider(selector, {
      provideCompletionItems(document, position) {
        const isAtKey = /^[\s-]*\w*$/.test(document.lineAt(position).text.slice(0, position.character));
        const { keys = {}, used = [] } = (isAtKey ? keysAt(document, position) : undefined) ?? {};
        return Object.entries(keys)
          .filter(([name]) => !used.includes(name))
          .map(([name, { description }]) => ({
            label: name,
            kind: vscode.CompletionItemKind.Property,
            documentation: description,
            insertText: name === "acceptance" ? "acceptance:\n  - " : `${name}: `,
          }));
      },
    }),
    vscode.languages.registerHoverProvider(selector, {
      provideHover(document, position) {
        const [whole = "", name = ""] = /^[\s-]*(\w+):/.exec(document.lineAt(position).text) ?? [];
        const description = position.character < whole.length && keysAt(document, position)?.keys[name]?.description;
        return description ? new vscode.Hover(new vscode.MarkdownString().appendText(description)) : undefined;
      },
    }),
  );
}

/** The opening fence and the lines under it, up to the closing one. */
function frontMatterLines(document: vscode.TextDocument): string[] {
  const lines = document.getText(new vscode.Range(0, 0, 2000, 0)).split(/\r?\n/);
  const end = lines.findIndex((text, index) => index > 0 && text.trim() === "---");
  return lines[0]?.trim() === "---" && end > 0 ? lines.slice(0, end) : [];
}
