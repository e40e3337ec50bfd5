import { isAbsolute } from "node:path";
import { pathToFileURL } from "node:url";
import { version } from "../../package.json";
import type { Batch } from "../domain/batch";
import { digest } from "../domain/hash";
import type { AxisRow, Evidence, Report, Row } from "../domain/report";
import { oneLine, plainText } from "../domain/text";
import { lacksEvidence } from "../gate/outcome";
import { describeObservation, listCaveats } from "./words";

const RULES = {
  "criterion-failed": "An acceptance criterion is not met",
  "criterion-no-evidence": "No evidence was found that an acceptance criterion is met",
  "criterion-unverifiable": "An acceptance criterion has to be checked by a person",
  rubric: "A rubric axis has no score that reaches its threshold",
  observation: "A fault that fails no acceptance criterion",
  scope: "A change lies outside the task's scope",
  tests: "A test was deleted, skipped or weakened",
  contract: "The agreed criteria, scope or steering files were edited",
  commands: "A pinned command did not succeed",
  regressions: "A test that passes on the base does not pass on the new code",
};

interface Result {
  ruleId: keyof typeof RULES;
  isError: boolean;
  text: string;
  /** The first is where it is shown. */
  places: Place[];
  /** What makes it the same result in a later run. */
  identity: unknown;
  /** Why a person lifted it. */
  lifted?: string;
}

interface Place {
  path: string;
  line: number;
  endLine?: number;
}

/** SARIF 2.1.0, with a result for all that is not a pass. Paths are relative to the repository's root. */
export function batchAsSarif({ reports, errors }: Batch): string {
  const rules = Object.entries(RULES).map(([id, text]) => ({ id, shortDescription: { text } }));
  const notification = (level: string, task: string, text: string): object => ({
    level,
    message: toMessage(`${task}: ${text}`),
  });
  const invocation = {
    executionSuccessful: errors.length === 0 && reports.every(({ stopped }) => !stopped),
    toolExecutionNotifications: [
      ...errors.map(({ task, message }) => notification("error", task, message)),
      ...reports.flatMap((report) =>
        listCaveats(report).map(({ message }) => notification("warning", report.task.key, message)),
      ),
    ],
  };
  const run = {
    tool: { driver: { name: "Task Verifier", version, rules } },
    invocations: [invocation],
    results: reports.flatMap((report) => toResults(report).map((result) => asSarif(result, report))),
  };
  const log = { $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] };
  return `${JSON.stringify(log, null, 2)}\n`;
}

function toResults({ task, criteria, rubric, checks, observations = [] }: Report): Result[] {
  const placesIn = ({ files }: Evidence): Place[] => [
    ...files.filter(({ side }) => !side),
    { path: task.file, line: task.line },
  ];
  const ofRow = (row: Row | AxisRow, ruleId: Result["ruleId"], title: string): Result => ({
    ruleId,
    isError: row.verdict === "fail",
    text: `${title}\n${row.note}`,
    places: placesIn(row.evidence),
    identity: "axis" in row ? row.axis : row.text,
    lifted: row.signOff?.reason,
  });
  const ruleFor = (row: Row): Result["ruleId"] =>
    lacksEvidence(row)
      ? "criterion-no-evidence"
      : row.verdict === "fail"
        ? "criterion-failed"
        : "criterion-unverifiable";
  return [
    ...criteria
      .filter(({ verdict }) => verdict !== "pass")
      .map((row) => ofRow(row, ruleFor(row), `Criterion ${row.id}: ${oneLine(row.text)}`)),
    ...(rubric?.axes ?? [])
      .filter(({ verdict }) => verdict !== "pass")
      .map((row) => ofRow(row, "rubric", `${row.axis}: ${row.score ?? "no score"}, needs ${row.threshold}`)),
    ...observations.map((each) => ({
      ruleId: "observation" as const,
      isError: false,
      text: describeObservation(each),
      places: placesIn(each.evidence),
      identity: each.note,
    })),
    ...checks.flatMap(({ id, findings }) =>
      findings.map(({ severity, rule, file, line, side, message, waiver }) => ({
        ruleId: id,
        isError: severity === "fail",
        text: side ? `${message} (line ${line} at the base)` : message,
        // The work no longer has a line of the base.
        places: [{ path: file, line: side ? 1 : line }],
        identity: [rule, file, message],
        lifted: waiver?.reason,
      })),
    ),
  ];
}

function asSarif({ ruleId, isError, text, places, identity, lifted }: Result, { task }: Report): object {
  const [first, ...related] = places.map(({ path, line, endLine = line }, id) => ({
    id,
    physicalLocation: {
      artifactLocation: {
        uri: isAbsolute(path) ? pathToFileURL(path).href : path.split("/").map(encodeURIComponent).join("/"),
      },
      region: { startLine: Math.max(line, 1), endLine: Math.max(endLine, 1) },
    },
  }));
  return {
    ruleId,
    level: lifted || ruleId === "observation" ? "note" : isError ? "error" : "warning",
    message: toMessage(`${task.key}: ${text}`),
    locations: [first],
    relatedLocations: related,
    partialFingerprints: { "taskverify/v1": digest([task.key, ruleId, identity]) },
    suppressions: lifted ? [{ kind: "external", justification: plainText(lifted) }] : undefined,
  };
}

/** In SARIF's plain text, brackets still make a link and braces a placeholder. */
function toMessage(text: string): { text: string } {
  return {
    text: plainText(text)
      .replace(/[\\[\]]/g, "\\$&")
      .replace(/[{}]/g, "$&$&"),
  };
}
