import { expect, test } from "vitest";
import { acceptOwnEdit } from "../../src/workflow/agreement/accept";
import { findAgreement } from "../../src/workflow/agreement/agreement";
import { greeterRepository, nativeTask, openTask } from "../support/verify.mjs";

test("a person's own edit of the scope is agreed before the task has any criteria", async () => {
  const repository = greeterRepository({ acceptance: [], scope: ["src/**"] });
  const [project, before] = await openTask(repository);
  const agreement = await findAgreement(project, before);
  repository.write({ "tasks/T-1.md": nativeTask({ acceptance: [], scope: ["src/**", "docs/**"] }) });
  const [edited, after] = await openTask(repository);
  expect((await findAgreement(edited, after)).edits).toHaveLength(1);
  await acceptOwnEdit(agreement, before, after);
  expect((await findAgreement(edited, after)).edits).toEqual([]);
});
