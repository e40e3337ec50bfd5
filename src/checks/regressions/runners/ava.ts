import { parseDocument } from "yaml";
import type { TestResult } from "../../../domain/test-results";
import type { Runner } from "./runner";

/** TAP is AVA's only machine-readable report, and it replaces what AVA prints, so only a comparison asks for it. */
const COPY_TAP = `
if (isComparing) {
  const theirs = process.argv.splice(2).filter((each) => !/^(--fail-fast|--tap|-t)$/.test(each));
  process.argv.push("--tap", "--no-fail-fast", ...theirs);
  const { write } = process.stdout;
  process.stdout.write = function (chunk, ...rest) {
    require("node:fs").appendFileSync(results, chunk);
    return write.call(this, chunk, ...rest);
  };
}`;

const POINT =
  /^(not )?ok \d+ - (.*?)( # (?:SKIP|TODO))?\r?\n(?:(?: *#.*| +\*.*)\r?\n)*(?: +---\r?\n([\s\S]*?)^ {2}\.\.\.)?/gm;
/** This follows the error that ended the file, which has a point of its own. */
const FILE_ENDED = / exited with a non-zero exit code: \d+$/;

export const ava: Runner = {
  id: "ava",
  nodePrograms: { ava: COPY_TAP },
  read: (text) => [...text.matchAll(POINT)].map(toResult).filter(({ name }) => !FILE_ENDED.test(name)),
};

/** A title begins with the parts of its file's path, unless there is only one file. */
function toResult([, failed, title = "", skipped, yaml = ""]: RegExpExecArray): TestResult {
  const parts = title.split(" › ");
  const { message, values, details = values ?? {} } = parseDocument(yaml).toJSON() ?? {};
  return {
    group: parts.slice(0, -1).join("/") || "test",
    name: parts.at(-1) ?? "",
    status: skipped ? "skipped" : failed ? "failed" : "passed",
    message: [message, ...Object.entries(details).flat()].filter(Boolean).join("\n") || yaml,
  };
}
