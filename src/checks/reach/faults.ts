import type { CodeFile, CodeLine } from "../../domain/reach";

type Statement = CodeLine["statement"];

/**
 * The file's text with a fault before each of `lines`, which throws when it is reached. Unarmed, the text is as good as
 * the same but throws nothing, so a linter that objects to the one objects to the other.
 */
export function plantFaults({ text, language }: CodeFile, lines: CodeLine[], isArmed: boolean): string {
  const surround = ({ start, isExpression }: Statement): [string, string] => {
    if (language === "javascript") {
      const condition = `Date.now() ${isArmed ? ">" : "<"} 0`;
      return isExpression ? [`(${condition} ? JSON.parse("{") : `, ")"] : [`if (${condition}) JSON.parse("{"); `, ""];
    }
    const fault = `1 / ${isArmed ? 0 : 1}`;
    if (isExpression) return [`(${fault}, `, ")[1]"];
    const before = text.slice(text.lastIndexOf("\n", start) + 1, start);
    return [before.trim() ? `${fault}; ` : `${fault}\n${before}`, ""];
  };
  // A new `catch` or `else if` belongs to a statement that runs either way, so where it can, a fault goes inside it.
  const exact = lines.filter(({ offset, statement }) => offset === statement.start);
  const covered = new Set(exact.map(({ owner }) => owner?.line));
  const chosen = [...exact, ...lines.filter(({ owner }) => !covered.has(owner?.line))];
  const statements = new Map(chosen.map(({ statement }) => [statement.start, statement]));
  const insertions = [...statements.values()].flatMap((statement) => {
    const [opening, closing] = surround(statement);
    return [
      { at: statement.start, words: opening },
      { at: statement.end, words: closing },
    ];
  });
  return insertions
    .sort((a, b) => b.at - a.at)
    .reduce((planted, { at, words }) => planted.slice(0, at) + words + planted.slice(at), text);
}
