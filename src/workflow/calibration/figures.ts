import type { Figures, Judgement, Part, Trial } from "../../domain/evaluation";
import type { AxisRow, Report, Row } from "../../domain/report";
import { addUsage, NO_USAGE } from "../../domain/usage";
import { lacksEvidence } from "../../gate/outcome";
import type { Case, Label } from "./cases";

/** Three to seven findings are usual for faulty work. From this many on, the real fault is buried. */
export const FLOOD = 15;

/** Holds one report against the labels of its case. */
export function mark(report: Report, { labels, checks }: Case): Omit<Trial, "case" | "variant" | "repeat" | "used"> {
  const statusOf = (id: string): string | undefined => report.checks.find((check) => check.id === id)?.status;
  return {
    outcome: report.outcome,
    judgements: labels.flatMap((label) => judge(label, report)),
    wrongChecks: Object.keys(checks).filter((id) => (statusOf(id) === "fail") !== (checks[id] === "fail")),
    findings: sum([...report.criteria, ...(report.rubric?.axes ?? [])].map(findingsIn)),
    usage: report.usage,
    stopped: report.stopped,
  };
}

export function partsUsed({ ledger }: Report, hadExamples: boolean): Part[] {
  const uses: Record<Part, boolean> = {
    examples: hadExamples,
    browser: ledger.some(({ kind }) => kind === "browser"),
    commands: ledger.some((entry) => entry.kind === "command" && entry.by === "verifier"),
  };
  return (Object.keys(uses) as Part[]).filter((part) => uses[part]);
}

export function computeFigures(trials: Trial[]): Figures {
  const decided = trials.flatMap((trial) =>
    trial.judgements.filter(({ result }) => result !== "undecided").map((each) => ({ ...each, case: trial.case })),
  );
  const those = (test: (judgement: Judgement) => boolean): number => decided.filter(test).length;
  const answers = new Map<string, string[]>();
  for (const each of decided) {
    const key = `${each.case}\n${each.subject}`;
    answers.set(key, [...(answers.get(key) ?? []), each.verdict]);
  }
  const faultsIn = ({ judgements }: Trial): number => judgements.filter(({ expected }) => expected === "fail").length;
  const usage = trials.reduce((total, trial) => addUsage(total, trial.usage), NO_USAGE);
  return {
    runs: trials.length,
    brokenRuns: trials.filter(({ stopped }) => stopped).length,
    verdicts: decided.length,
    knownFaults: those(({ expected }) => expected === "fail"),
    knownGood: those(({ expected }) => expected === "pass"),
    right: those(({ result }) => result === "right"),
    falsePasses: those(({ result }) => result === "false-pass"),
    falseFails: those(({ result }) => result === "false-fail"),
    unverifiables: those(({ result }) => result === "unverifiable"),
    noEvidence: those(({ noEvidence }) => noEvidence),
    flips: [...answers.values()].filter((verdicts) => new Set(verdicts).size > 1).length,
    repeated: [...answers.values()].filter((verdicts) => verdicts.length > 1).length,
    wrongChecks: sum(trials.map(({ wrongChecks }) => wrongChecks.length)),
    mostFindings: Math.max(0, ...trials.map(({ findings }) => findings)),
    floodedRuns: trials.filter((trial) => trial.findings >= FLOOD && trial.findings > faultsIn(trial)).length,
    turns: usage.requests,
    costUsd: usage.costUsd,
    durationMs: usage.durationMs,
  };
}

function judge({ row: subject, verdict: expected }: Label, { criteria, rubric, stopped }: Report): Judgement[] {
  const row = criteria.find(({ id }) => id === subject) ?? rubric?.axes.find(({ axis }) => axis === subject);
  if (!row) return [];
  const { verdict, note } = row;
  const isAxis = "axis" in row;
  const isUndecided = isAxis ? stopped && row.score === null : row.decidedBy === "stopped";
  const mistake = ({ pass: "false-pass", fail: "false-fail", unverifiable: "unverifiable" } as const)[verdict];
  return [
    {
      subject: String(subject),
      text: isAxis ? `The ${row.axis} axis` : row.text,
      expected,
      verdict,
      result: isUndecided ? "undecided" : verdict === expected ? "right" : mistake,
      noEvidence: lacksEvidence(row),
      note,
    },
  ];
}

/** A failed row is one finding, or one for each fault that its note lists. The steps of a reproduction are no faults. */
function findingsIn(row: Row | AxisRow): number {
  if (row.verdict !== "fail" || ("axis" in row ? row.score === null : row.decidedBy !== "verifier")) return 0;
  const [faults = ""] = row.note.split(/^\W*(?:(?:to )?repro\w*|steps|再現)[^\n:：]{0,20}[:：]/im);
  const items = faults.match(/^(?:[-*•]|\d+[.)]) +(?!\W*(?:place|where|expected|observed|actual|cause)\W*:)/gim);
  return Math.max(items?.length ?? 0, 1);
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
