// `npm start`: verifies the sample repository, then packages the extension. Arguments go to `taskverify verify`.
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createSample } from "./sample.mjs";

const BROKEN = 2;
const node = (args, options) => spawnSync(process.execPath, args, { stdio: "inherit", ...options });
const { name, version } = JSON.parse(readFileSync("package.json", "utf8"));
const cli = resolve("dist/cli.js");

if (node(["esbuild.config.mjs"]).status !== 0) process.exit(BROKEN);
const sample = createSample(mkdtempSync(join(tmpdir(), "taskverify-sample-")));
console.log(`A coding agent says that task T-12 is done, in the sample repository ${sample}.\n`);

// The last --verifier wins, so no model is used, and nothing is spent, unless the arguments ask for one.
const { status } = node([cli, "verify", "--verifier", "none", ...process.argv.slice(2)], { cwd: sample });
if (status === BROKEN || status === null) process.exit(BROKEN);

console.log("\nThe sample's faults are there on purpose. Packaging the extension...");
const packaging = node(["scripts/package.mjs"], { stdio: "pipe", encoding: "utf8" });
if (packaging.status !== 0) {
  console.error(packaging.stdout + packaging.stderr);
  process.exit(BROKEN);
}

console.log(`
Install the extension, open the sample, and click "Verify task" under Task Verifier in the activity bar:
  code --install-extension ${resolve(`${name}-${version}.vsix`)}
  code ${sample}

Connect a model, to have the criteria that have no check verified too:
  In the editor   it uses the editor's own models (such as Copilot), or run "Task Verifier: Set API Key".
  In a terminal   set ANTHROPIC_API_KEY and run:  npm start -- --verifier anthropic
                  or with your Claude Code login: npm start -- --verifier claude-code

In your own repository:
  node ${cli} verify`);
