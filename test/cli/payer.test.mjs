import { expect, test } from "vitest";
import { cli } from "../support/cli.mjs";
import { pass, startModel, submit } from "../support/model.mjs";
import { createRepository } from "../support/repository.mjs";
import { greeterRepository, nativeTask, SANDBOX_FLAGS } from "../support/verify.mjs";

const PASSES = [submit([1, 2, 3].map((id) => pass(id, { files: ["src/greet.js:2"] })))];

test("the payer is named before the run and in its result, with no limit on money that would not hold", async () => {
  const model = await startModel([PASSES]);
  const { root } = greeterRepository();
  const payer = `${new URL(model.url).host}, with no API key`;
  const { stderr, stdout } = await cli(root, ["verify", ...SANDBOX_FLAGS, "--base-url", model.url, "--model", "qwen"]);
  expect(stderr).toContain(`Asking qwen, paid for by ${payer}. Limits: 40 turns, 15 minutes, and none on money`);
  expect(stdout).toContain(`qwen, paid for by ${payer}.`);
  expect((await cli(root, ["report", "--markdown"])).stdout).toMatch(/paid for by 127.*, with no API key/);
});

test("a loop with no work yet names the verifier's payer before its generator starts", async () => {
  const model = await startModel([{ status: 401 }]);
  const { root } = createRepository({ "tasks/T-1.md": nativeTask({ acceptance: ["Greets"] }) });
  const { stderr } = await cli(root, ["loop", "T-1", ...SANDBOX_FLAGS, "--generator", "echo started"], { model });
  expect(stderr).toMatch(/paid for by the API key in ANTHROPIC_API_KEY[\s\S]*\| started/);
});
