import { type Runner, readLines } from "./runner";

const ADD_PROCESSOR = `
process.env.TASKVERIFY_JEST = results;
const ours = ["--testResultsProcessor=" + process.env.TASKVERIFY_RECORDER + "/jest.cjs"];
const reporters = isComparing ? ["--reporters=default", "--reporters=" + process.env.TASKVERIFY_RECORDER + "/jest-so-far.cjs"] : [];
const theirs = process.argv.splice(2).filter((each) => !isComparing || !/^(--bail(=.*)?|-b)$/.test(each));
const narrowing = changed ? ["--passWithNoTests", "--findRelatedTests", ...changed] : [];
const isNamed = theirs.some((each) => each.startsWith("--testResultsProcessor"));
process.argv.push(...(isNamed ? [] : [...reporters, ...ours]), ...theirs, ...narrowing);`;

/** Unlike a reporter, a processor leaves what Jest prints as it is. */
const PROCESSOR = `
module.exports = (run) => {
  const results = run.testResults.flatMap(({ testFilePath: group, testResults, testExecError, failureMessage }) => [
    ...(testExecError ? [{ group, name: "", status: "failed", message: testExecError.message || failureMessage }] : []),
    ...testResults.map(({ ancestorTitles, title, status, failureMessages }) => ({
      group,
      name: [...ancestorTitles, title].join(" > "),
      status: status === "passed" || status === "failed" ? status : "skipped",
      message: failureMessages[0],
    })),
  ]);
  require("node:fs").writeFileSync(process.env.TASKVERIFY_JEST, results.map((each) => JSON.stringify(each)).join("\\n"));
  return run;
};`;

/** A run that is stopped at its limit leaves the results of the files that it finished. */
const SO_FAR = `
module.exports = class {
  onTestResult(_test, _result, run) {
    require("./jest.cjs")(run);
  }
};`;

export const jest: Runner = {
  id: "jest",
  manifest: /^jest\.config\.\w+$/,
  findCommand: () => "npx --no jest",
  settings: /(^|\/)(jest\.(config|setup)\.[\w.]+|setupTests\.\w+)$/,
  nodePrograms: { jest: ADD_PROCESSOR },
  files: { "jest.cjs": PROCESSOR, "jest-so-far.cjs": SO_FAR },
  read: readLines,
  narrows: /\.[cm]?[jt]sx?$/,
};
