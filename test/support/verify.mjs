import { stringify } from "yaml";
import { detectIsolation } from "../../src/sandbox";
import { connectVerifier } from "../../src/verifier/registry";
import { chooseTask } from "../../src/workflow/agreement/choose-task";
import { openProject } from "../../src/workflow/project/project";
import { verify } from "../../src/workflow/verify/verify";
import { DUMMY_KEY } from "./cli.mjs";
import { startModel } from "./model.mjs";
import { createRepository } from "./repository.mjs";

const { isolation, problem } = await detectIsolation();

/** Tests of the verifier still run on a machine with no sandbox: their model is scripted, so they can consent. */
export const noSandbox = isolation === "none";
export const SANDBOX_FLAGS = noSandbox ? ["--no-sandbox"] : [];

export function needsSandbox(context) {
  if (noSandbox) context.skip(problem);
}

export function nativeTask(fields, body = "") {
  return `---\n${stringify({ id: "T-1", title: "Greet by name", ...fields })}---\n${body}`;
}

/**
 * Task T-1 on main, and on the branch a program that meets its first criterion and not its second. Only a constant
 * changes, so a scripted verifier can pass it without running anything.
 */
export function greeterRepository(fields = {}, { base = {}, work = {} } = {}) {
  const acceptance = ["Greets the person named", "Refuses an empty name"];
  return createRepository(
    {
      "tasks/T-1.md": nativeTask({ acceptance, ...fields }),
      "src/greet.js": 'const name = "you";\nconsole.log("Hello, " + name);\n',
      "src/other.js": "// One\n// Two\n// Three\n",
      ...base,
    },
    { "src/greet.js": 'const name = process.argv[2];\nconsole.log("Hello, " + name);\n', ...work },
  );
}

export async function openTask(repository, name = "T-1") {
  const project = await openProject(repository.root);
  return [project, await chooseTask(project, name)];
}

/** Verifies a task in this process. With a script, the model plays it behind the real SDK; without, there is no model. */
export async function verifyWith(repository, script, { name, kind = "anthropic", agentOptions, ...options } = {}) {
  const model = script && (await startModel(script));
  const events = [];
  try {
    const baseUrl = kind === "openai" ? `${model.url}/v1` : model?.url;
    const settings = { apiKey: DUMMY_KEY, keySource: "a test", baseUrl, ...agentOptions };
    const agent = model && (await connectVerifier({ kind, options: settings }));
    const report = await verify(...(await openTask(repository, name)), {
      agent,
      noSandbox,
      emit: (event) => events.push(event),
      ...options,
    });
    if (model?.invalid.length) throw new Error(`The live API would refuse a request: ${model.invalid[0]}`);
    return { report, events, requests: model?.requests ?? [], verdicts: report.criteria.map(({ verdict }) => verdict) };
  } finally {
    model?.close();
  }
}
