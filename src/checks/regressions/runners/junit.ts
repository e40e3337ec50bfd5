import { XMLParser } from "fast-xml-parser";
import type { TestResult } from "../../../domain/test-results";
import type { Runner } from "./runner";

interface Element {
  testsuites?: Element[];
  testsuite?: Element[];
  testcase?: Element[];
  failure?: Element[];
  error?: Element[];
  skipped?: Element[];
  "#text"?: string;
  attributes?: Record<string, string | undefined>;
}

export interface JunitCase extends Pick<TestResult, "status" | "message"> {
  name: string;
  className: string;
  file: string | undefined;
  line: number | undefined;
  /** The text under a failure's message. */
  details: string;
}

/** Copies the JUnit files that a command wrote in the project, unless its runner has reported already. */
export const COLLECT_JUNIT = `[ -n "$(ls "$TASKVERIFY_RESULTS")" ] ||
  find . \\( -name node_modules -o -name .git -o -name site-packages \\) -prune -o -name '*.xml' -type f -newer "$TASKVERIFY_RESULTS/.started" -print |
  sort | { n=100000; while IFS= read -r file; do ! grep -q '<testsuite' "$file" || cp "$file" "$TASKVERIFY_RESULTS/junit.$((n++))"; done; }`;

/** Any runner that leaves a JUnit file in the project. */
export const junit: Runner = {
  id: "junit",
  read: (text) =>
    readJunit(text).map(({ name, className, file, line, status, message }) => ({
      group: file ?? className,
      name: file && className && !name.includes(className) ? `${className} > ${name}` : name,
      status,
      message,
      line,
    })),
};

export function readJunit(text: string): JunitCase[] {
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: "",
    attributesGroupName: "attributes",
    alwaysCreateTextNode: true,
    parseTagValue: false,
    htmlEntities: true,
    isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
  });
  try {
    return readCases(parser.parse(text));
  } catch {
    // A runner that is killed leaves half a file, and then its exit code tells.
    return [];
  }
}

function readCases({ testsuites = [], testsuite = [], testcase = [], attributes: suite }: Element): JunitCase[] {
  const cases = testcase.map(({ attributes = {}, failure, error, skipped }): JunitCase => {
    const [problem] = failure ?? error ?? [];
    return {
      name: attributes.name ?? "",
      className: attributes.classname ?? suite?.name ?? "",
      file: attributes.file ?? suite?.file,
      line: attributes.line ? Number(attributes.line) : undefined,
      status: problem ? "failed" : skipped ? "skipped" : "passed",
      message: problem && (problem.attributes?.message || problem["#text"]),
      details: problem?.["#text"] ?? "",
    };
  });
  return [...cases, ...[...testsuites, ...testsuite].flatMap(readCases)];
}
