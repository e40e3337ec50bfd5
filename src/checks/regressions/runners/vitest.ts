import type { TestResult } from "../../../domain/test-results";
import { parseJson, type Runner } from "./runner";

interface FileReport {
  name: string;
  status: string;
  message?: string;
  assertionResults: { ancestorTitles: string[]; title: string; status: string; failureMessages?: string[] }[];
}

/** A reporter on the command line replaces those of the project's settings, so only a comparison names one. */
const ADD_REPORTER = `
if (isComparing) {
  const isOverridden = (each = "") => /^--(outputFile|bail)\\b/.test(each);
  const isValue = (before = "") => isOverridden(before) && !before.includes("=");
  const theirs = process.argv.splice(2).filter((each, index, all) => !isOverridden(each) && !isValue(all[index - 1]));
  const selection = changed ? ["related", ...changed, "--run", "--passWithNoTests", ...theirs.filter((each) => each !== "run")] : theirs;
  process.env.TASKVERIFY_VITEST = results;
  const soFar = "--reporter=" + process.env.TASKVERIFY_RECORDER + "/vitest-so-far.mjs";
  process.argv.push(...selection, "--reporter=default", soFar, "--reporter=json", "--outputFile.json=" + results);
}`;

/** From Vitest 3 on, a run that is stopped at its limit leaves the files that it finished, as the JSON report has them. */
const SO_FAR = `
import { writeFileSync } from "node:fs";
const titles = ({ parent }) => (parent.type === "suite" ? [...titles(parent), parent.name] : []);
const testResults = [];
export default class {
  onTestModuleEnd(file) {
    const assertionResults = [...file.children.allTests()].map((test) => {
      const { state, errors = [] } = test.result();
      return { ancestorTitles: titles(test), title: test.name, status: state, failureMessages: errors.map((each) => each.message) };
    });
    testResults.push({ name: file.moduleId, status: file.state(), message: file.errors()[0]?.message, assertionResults });
    writeFileSync(process.env.TASKVERIFY_VITEST, JSON.stringify({ testResults }));
  }
}`;

export const vitest: Runner = {
  id: "vitest",
  manifest: /^vitest\.config\.\w+$/,
  findCommand: () => "npx --no vitest run",
  settings: /(^|\/)vitest\.(config|workspace|setup)\.[\w.]+$/,
  mixed: {
    files: /(^|\/)vite\.config\.\w+$/,
    // The rest of the file builds the product, so it stays the work's unless the part on tests changed.
    restore: (base, work) => (findTestOptions(base) === findTestOptions(work) ? work : base),
  },
  nodePrograms: { vitest: ADD_REPORTER },
  files: { "vitest-so-far.mjs": SO_FAR },
  read: (text) => parseJson<{ testResults: FileReport[] }>(text)?.testResults.flatMap(readFile) ?? [],
  narrows: /\.([cm]?[jt]sx?|vue|svelte)$/,
};

function findTestOptions(text: string): string | undefined {
  return /^([ \t]*)test\s*:[\s\S]*?^\1\}|\btest\s*:.*/m.exec(text)?.[0];
}

function readFile({ name: group, status, message, assertionResults }: FileReport): TestResult[] {
  const tests = assertionResults.map(
    (test): TestResult => ({
      group,
      name: [...test.ancestorTitles.filter(Boolean), test.title].join(" > "),
      status: test.status === "passed" || test.status === "failed" ? test.status : "skipped",
      message: test.failureMessages?.[0],
    }),
  );
  const failedAsWhole = status === "failed" && !tests.some((test) => test.status === "failed");
  return failedAsWhole ? [{ group, name: "", status: "failed", message }, ...tests] : tests;
}
