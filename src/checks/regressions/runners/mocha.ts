import { type Runner, readLines } from "./runner";

const ADD_LISTENER = `
process.env.TASKVERIFY_MOCHA = results;
process.argv.splice(2, 0, "--require=" + process.env.TASKVERIFY_RECORDER + "/mocha.cjs");`;

/** Mocha takes one reporter only, so this listens to the events that reporters get. */
const LISTENER = `
const { appendFileSync, realpathSync } = require("node:fs");
const results = process.env.TASKVERIFY_MOCHA;
if (results && !process.env.MOCHA_WORKER_ID) {
  const Mocha = require("node:module").createRequire(realpathSync(process.argv[1]))("mocha");
  const { run } = Mocha.prototype;
  const write = (status) => (test, error) => {
    const name = test.titlePath().join(" > ");
    const result = { group: test.file ?? test.parent?.file ?? "", name, status, message: error && String(error.message) };
    appendFileSync(results, JSON.stringify(result) + "\\n");
  };
  Mocha.prototype.run = function (...given) {
    Mocha.prototype.run = run;
    appendFileSync(results, "");
    const keepGoing = (suite) => [suite.bail(false), suite.suites.forEach(keepGoing)];
    if (process.env.TASKVERIFY_COMPARING) keepGoing(this.suite);
    return run.apply(this, given).on("pass", write("passed")).on("fail", write("failed")).on("pending", write("skipped"));
  };
}`;

export const mocha: Runner = {
  id: "mocha",
  manifest: /^\.mocharc\.\w+$/,
  findCommand: () => "npx --no mocha",
  settings: /(^|\/)\.mocharc\.\w+$/,
  nodePrograms: { mocha: ADD_LISTENER, _mocha: ADD_LISTENER },
  files: { "mocha.cjs": LISTENER },
  read: readLines,
};
