import { readFileSync } from "node:fs";
import { config } from "@vscode/l10n";
import { beforeAll, expect, test } from "vitest";
import { advise, say } from "../../src/domain/message";
import { inOwnLanguage } from "../../src/editor/rows/core-messages";

const shown = ({ message, phrase }) => inOwnLanguage(message, JSON.parse(JSON.stringify(phrase)));

beforeAll(() => config({ contents: JSON.parse(readFileSync("l10n/bundle.l10n.ja.json", "utf8")) }));

test("a message is stored in English and shown by its key, with the messages inside it", () => {
  const note = say("Not decided. {0}", say("The run was cancelled."));
  expect(note.message).toBe("Not decided. The run was cancelled.");
  expect(shown(note)).toBe("未判定です。実行はキャンセルされました。");
});

test("a model's or a user's text is never taken for a message", () => {
  expect(inOwnLanguage("The run was cancelled.")).toBe("The run was cancelled.");
  expect(shown(say("Not decided. {0}", "The run was cancelled. {0} $&"))).toBe(
    "未判定です。The run was cancelled. {0} $&",
  );
});

test("a text that was rewritten after its phrase was made is shown as it is", () => {
  expect(shown({ ...say("Not part of this partial run."), message: "Ann failed it." })).toBe("Ann failed it.");
});

test("advice names a flag in a terminal and a command in the editor", () => {
  const advice = advise("Name {0} with --base.", "Name {0} with “Verify against another base”.", "main");
  expect(advice.message).toBe("Name main with --base.");
  expect(shown(advice)).toBe("Name main with “Verify against another base”.");
});
