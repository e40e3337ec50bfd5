import { checkFrom } from "../domain/check";
import { say } from "../domain/message";
import { noEvidence, type Report, type ReportedCheck, type ReportedFinding, type Row } from "../domain/report";
import { listSome } from "../domain/text";

/**
 * A change of behaviour that no verifier was asked about, a suite that may hang, lacks a server or passes a limit, a test that
 * failed before time ran out, a pinned command that never passes, and a setup command that fails only on the branch.
 */
const FOR_A_PERSON = [
  "needs-person",
  "unfinished",
  "red-before-limit",
  "lacks-service",
  "over-limit",
  "red-on-both",
  "setup-broken",
];
const LOSSES = ["test-deleted", "assertion-removed", "case-removed"];
const ANSWERED = ["asked-for", "not-asked-for"];

/** What only a person can judge is no failure, yet it keeps the standing criterion from passing until they sign it off. */
export function holdForPerson(rows: Row[], checks: ReportedCheck[]): Row[] {
  const open = listForPerson(checks);
  const [first] = open;
  if (!first) return rows;
  const places = listSome([...new Set(open.map(({ file, line }) => `${file}:${line}`))]);
  const { message: note, phrase } = say("The checks leave {0} to a person. {1}", places, first);
  const decidedBy = first.rule === "needs-person" ? "no-model" : "environment";
  return rows.map((row) =>
    row.standing && row.verdict === "pass"
      ? { ...row, verdict: "unverifiable", strength: null, decidedBy, note, phrase, evidence: noEvidence() }
      : row,
  );
}

/** The `tests` check only warns of most lost tests, because running them settles it. If they were not run, a person has to. */
export function listForPerson(checks: ReportedCheck[]): ReportedFinding[] {
  const wereNotRun = findRegressions({ checks })?.status === "skipped";
  const isOpenLoss = ({ rule, severity, waiver }: ReportedFinding): boolean =>
    wereNotRun && LOSSES.includes(rule) && severity === "warn" && !waiver;
  return checks
    .flatMap(({ findings }) => findings)
    .filter((each) => FOR_A_PERSON.includes(each.rule) || isOpenLoss(each));
}

/** The check of the newest run that ran the tests. What that run left to a person, an earlier verifier may have answered. */
export function chooseRegressionsCheck(runs: Report[]): ReportedCheck[] {
  const checks = runs.flatMap((run) => findRegressions(run) ?? []);
  const newest = checks.find(({ status, findings }) => status !== "skipped" || findings.length > 0) ?? checks[0];
  if (!newest) return [];
  const answers = checks.flatMap(({ findings }) => findings).filter(({ rule }) => ANSWERED.includes(rule));
  const findings = newest.findings.map(
    (finding) => (finding.rule === "needs-person" && answers.find((each) => isSameTest(each, finding))) || finding,
  );
  const { status } = checkFrom("regressions", "", findings);
  return [{ ...newest, findings, status: status === "fail" ? status : newest.status }];
}

/** Whether running the tests again could tell more. That costs no money, so a red or missing result is never reused. */
export function isWorthRepeating(result: Report, hasTests: boolean): boolean {
  const check = findRegressions(result);
  if (listForPerson(result.checks).length > 0) return true;
  if (!check || check.status === "skipped") return hasTests;
  return check.findings.some(
    ({ severity, rule, waiver }) => severity === "fail" && !ANSWERED.includes(rule) && !waiver,
  );
}

function findRegressions({ checks }: Pick<Report, "checks">): ReportedCheck | undefined {
  return checks.find(({ id }) => id === "regressions");
}

/** Generated tests share a line, so the name that opens each message counts too. */
function isSameTest(first: ReportedFinding, second: ReportedFinding): boolean {
  const name = ({ message }: ReportedFinding): string | undefined => /^The test ".*?"(?= )/.exec(message)?.[0];
  return first.file === second.file && first.line === second.line && name(first) === name(second);
}
