import { expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../../src/domain/usage";
import { rowsUnderTask } from "../../src/editor/rows/task";
import { announcePayer } from "../../src/verifier/agent";
import { connectVerifier } from "../../src/verifier/registry";

test.for([
  ["editor", { offered: { vendor: "copilot", id: "claude-sonnet-5-6", name: "claude-sonnet-5-6" } }, false],
  ["openai", { model: "qwen" }, false],
  ["openai", {}, true],
  ["anthropic", {}, true],
])("the payer's tooltip names a limit in dollars only where one holds (%s, %j)", async ([kind, options, holds]) => {
  const payer = announcePayer(await connectVerifier({ kind, options }, () => {}), DEFAULT_LIMITS);
  const state = { root: "/", task: { key: "T-1", file: "T-1.md", criteria: [], problems: [] } };
  const rows = rowsUnderTask(state, true, { activity: "", verdicts: [], notices: [], payer });
  expect(rows.find(({ id }) => id === "payer").tooltip).toContain(holds ? "$5" : "Its price is not known");
});
