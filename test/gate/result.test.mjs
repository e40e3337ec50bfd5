// Random histories of one task, through the real gate, against what a person who watched them would remember.
import fc from "fast-check";
import { expect, test } from "vitest";
import { checkCommands } from "../../src/checks/commands";
import { Report } from "../../src/domain/report";
import { NO_USAGE } from "../../src/domain/usage";
import { signOffKey } from "../../src/gate/decisions";
import { gate } from "../../src/gate/gate";
import { decideOutcome } from "../../src/gate/outcome";
import { deriveResult } from "../../src/gate/result";

const CRITERIA = [{ text: "Greets" }, { text: "Refuses" }, { text: "Exits", check: "check" }];
const CHANGE = { path: "a.js", status: "modified", kind: "text", mode: "100644", additions: 1, deletions: 0 };
const describeWork = (work, branch) => ({
  task: { id: "T-1", key: "T-1", title: "Greet", format: "native", file: "T-1.md", line: 1 },
  subject: {
    ...{ branch, base: "base", baseLabel: "main", baseHow: "merge-base" },
    ...{ head: work, tree: work, committedOnly: false, fingerprint: work },
  },
  contract: { hash: "agreed", proposedHash: "agreed", source: "base", pendingEdits: [], acceptances: [], steering: {} },
  changes: [{ ...CHANGE, blob: work, scope: "in" }],
  checks: [],
});
const TODAY = describeWork("today", "ours");

const said = fc.constantFrom("pass", "pass", "pass", "pass", "fail", "unverifiable", "nothing");
const colour = fc.constantFrom("green", "green", "green", "red");
const play = fc.record({
  where: fc.constantFrom(...Array(4).fill(["today", "ours"]), ["earlier", "ours"], ["sibling", "theirs"]),
  claims: fc.option(fc.tuple(said, said, said, said), { freq: 4, nil: undefined }),
  only: fc.option(fc.subarray([1, 2, 3, 4], { minLength: 1, maxLength: 3 }), { freq: 2, nil: undefined }),
  stop: fc.constantFrom(undefined, undefined, undefined, "at once", "midway"),
  isReversed: fc.boolean(),
  check: colour,
  command: colour,
  signsOff: fc.constantFrom(false, false, true),
});
const holds = (property) =>
  fc.assert(fc.property(fc.array(play, { minLength: 1, maxLength: 6 }), property), { seed: 11, numRuns: 600 });

function runFrom({ where, claims, only, stop, isReversed, check, command }, index) {
  const id = `run-${index}`;
  const criteria = isReversed ? CRITERIA.toReversed() : CRITERIA;
  const isAsked = (number) => !only || only.includes(number);
  const ran = (text, by, exitCode, on = "branch") => ({
    ...{ kind: "command", command: text, on, by, exitCode, expectExit: 0, background: false },
    ...{ output: id, timedOut: false, durationMs: 1, touched: [], besideServer: false },
  });
  const hasCheck = isAsked(criteria.findIndex((each) => each.check) + 1);
  const ledger = [
    ran("command", "pinned", Number(command === "red")),
    ...(hasCheck ? [ran("check", "pinned", Number(check === "red")), ran("check", "strength", 1, "base")] : []),
    ran("probe", "verifier", 0),
  ].filter(() => stop !== "at once");
  const made = claims
    ?.map((verdict, place) => ({ id: place + 1, verdict, note: id, evidence: { commands: ["probe"] } }))
    .filter(({ verdict }) => verdict !== "nothing" && stop !== "at once");
  const stopped = stop && { reason: "cancelled", message: "Cancelled." };
  const work = describeWork(...where);
  const commands = checkCommands(["command"], ledger, new Map(), { file: "T-1.md", line: 1 });
  const rulings = {
    criteria: gate({
      ...{ contract: { criteria, verificationCommands: ["command"] }, changes: work.changes, withheld: [], root: "/" },
      ...{ ledger, claims: made, only, stopped, rewrittenChecks: new Map(), lineCounts: new Map() },
    }),
    checks: [{ ...commands, findings: commands.findings.map((finding) => ({ ...finding, id: finding.rule })) }],
    ...{ rubric: null, stopped, partial: only },
  };
  return {
    ...{ formatVersion: 1, id, startedAt: "", outcome: decideOutcome(rulings), ...work, ...rulings, ledger },
    verifier: { kind: claims ? "anthropic" : "none", model: "", payer: "" },
    ...{ isolation: "none", sideEffects: "workspace", usage: NO_USAGE, question: "" },
    ...{ unseenFiles: [], uncitedFailures: [], notices: [], baseSuggestions: [] },
  };
}

function playOut(plays) {
  const runs = plays.map(runFrom);
  const decisions = runs
    .filter((_, index) => plays[index].signsOff)
    .flatMap((run) => run.criteria.map((row) => signOffKey(row, run)))
    .map((subject) => ({ kind: "sign-off", subject, reason: "Seen", by: "Ada", at: "" }));
  const records = { runs: runs.toReversed(), decisions, overrules: [] };
  const ours = runs.filter(({ subject }) => subject.fingerprint === "today");
  return { records, ours, result: deriveResult(records, TODAY) };
}

const lastExit = (runs, command) =>
  runs.flatMap(({ ledger }) => ledger).findLast((entry) => entry.by === "pinned" && entry.command === command)
    ?.exitCode;
const verdictsIn = ({ outcome, criteria }) => [outcome, criteria.map((row) => `${row.text} ${row.verdict}`).sort()];

test("each criterion has a model's latest pass or fail, unless its check is red now", () => {
  holds((plays) => {
    const { ours, result } = playOut(plays);
    for (const { text, verdict } of ours.length > 0 ? result.criteria : []) {
      const rows = ours.map(({ criteria }) => criteria.find((row) => row.text === text));
      const judged = rows.findLast((row) => row.decidedBy === "verifier" && row.verdict !== "unverifiable");
      if (text === "Exits" && lastExit(ours, "check") === 1) expect(verdict).toBe("fail");
      else if (judged) expect(verdict).toBe(judged.verdict);
      else if (verdict === "fail") expect(rows.map(({ decidedBy }) => decidedBy)).toContain("no-evidence");
    }
  });
});

test("a PASS takes a whole run of today's work, green commands, and a pass or a sign-off on every row", () => {
  let passes = 0;
  holds((plays) => {
    const { ours, result } = playOut(plays);
    if (result?.outcome !== "PASS") return;
    passes++;
    expect(ours.some(({ partial }) => !partial) && ours.some(({ stopped }) => !stopped)).toBe(true);
    expect([lastExit(ours, "command"), lastExit(ours, "check")]).toEqual([0, 0]);
    expect(result.criteria.filter(({ verdict, signOff }) => verdict === "pass" || signOff)).toHaveLength(4);
  });
  expect(passes).toBeGreaterThan(30);
});

test("a pinned command fails the result exactly while its latest run is red", () => {
  holds((plays) => {
    const { ours, result } = playOut(plays);
    if (ours.length > 0) expect(result.checks[0].status === "fail").toBe(lastExit(ours, "command") === 1);
  });
});

test("other work changes nothing, and another branch's is never shown", () => {
  holds((plays) => {
    const { records, ours, result } = playOut(plays);
    if (ours.length > 0) expect(result).toEqual(deriveResult({ ...records, runs: ours.toReversed() }, TODAY));
    else expect(result?.stale).toEqual(plays.some(({ where }) => where[1] === "ours") ? ["tree"] : undefined);
    expect(result?.subject.branch).not.toBe("theirs");
  });
});

test("a run that is cancelled at once leaves a finished result as it was", () => {
  holds((plays) => {
    const { result } = playOut(plays);
    if (!result || result.stale || result.stopped || result.partial) return;
    const cancelled = { where: ["today", "ours"], claims: [], stop: "at once" };
    const after = playOut([...plays, cancelled]).result;
    expect([verdictsIn(after), after.interrupted?.reason]).toEqual([verdictsIn(result), "cancelled"]);
  });
});

test("the result is a valid report, and each row's evidence is in its ledger and from its own run", () => {
  holds((plays) => {
    const { result } = playOut(plays);
    if (!result) return;
    expect(Report.parse(result).criteria.map(({ id }) => id)).toEqual([1, 2, 3, 4]);
    for (const { evidence, from } of result.criteria)
      for (const { command, step } of evidence.commands)
        expect(result.ledger[step]).toMatchObject({ command, output: from?.run ?? result.id });
  });
});
