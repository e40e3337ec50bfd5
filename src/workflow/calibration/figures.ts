import type { Comparison, Figures, Judgement, Part, Trial, VariantResult } from "../../domain/evaluation";
import { groupBy } from "../../domain/lists";
import type { AxisRow, Report, Row } from "../../domain/report";
import { count } from "../../domain/text";
import { addUsage, NO_USAGE } from "../../domain/usage";
import { lacksEvidence } from "../../gate/outcome";
import type { Case, Label } from "./cases";

/** Three to seven findings are usual for faulty work. From this many on, the real fault is buried. */
const FLOOD = 15;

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
  const answers = [...groupBy(decided, (each) => `${each.case}\n${each.subject}`).values()];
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
    flips: answers.filter((same) => new Set(same.map(({ verdict }) => verdict)).size > 1).length,
    repeated: answers.filter((same) => same.length > 1).length,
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

const NAMES: Record<Part, string> = { examples: "the examples", browser: "the browser", commands: "running commands" };
/** Below this many labelled verdicts, one lucky run moves the figures by more than most changes do. */
const FEW_VERDICTS = 30;

/** A single false pass makes a verifier lenient and a single false fail strict, because a team trusts each verdict. */
export function findLeaning(figures: Figures): VariantResult["leaning"] {
  const { verdicts, unverifiables, falsePasses, falseFails, floodedRuns } = figures;
  const [isLenient, isStrict] = [falsePasses > 0, falseFails > 0 || floodedRuns > 0];
  if (isLenient || isStrict) return isLenient && isStrict ? "both" : isLenient ? "lenient" : "strict";
  return unverifiables * 2 >= verdicts ? "unknown" : "balanced";
}

/** What to change, worst first. */
export function adviceOn(trials: Trial[], figures: Figures): string[] {
  const { falsePasses, falseFails, floodedRuns, noEvidence, unverifiables, flips, brokenRuns, verdicts } = figures;
  const lenient = trials.filter(({ judgements }) => judgements.some(({ result }) => result === "false-pass"));
  const onlyRead = lenient.every(({ used }) => !used.includes("commands") && !used.includes("browser"));
  const hasInventedFaults = trials.some(({ judgements }) =>
    judgements.some((each) => each.result === "false-fail" && !each.noEvidence),
  );
  return [
    falsePasses > 0 &&
      `It passed ${count(falsePasses, "criterion", "criteria")} that should not pass. ${
        onlyRead
          ? "In those runs it only read the code: let it run commands and use the browser, and say in .taskverify/context/ how to start the project."
          : 'Read their notes. If it never tried the failing case, name that case in the criterion or pin a check. If it saw the fault and excused it, keep an example with "taskverify overrule --example".'
      } Otherwise try a stronger model or a higher --effort.`,
    falseFails > 0 &&
      hasInventedFaults &&
      'It failed work that is known to be good. Keep one such verdict as an example of a pass with "taskverify overrule --example", take demands that no criterion makes out of .taskverify/rules.md, and reword criteria that can be read in two ways.',
    floodedRuns > 0 &&
      `${count(floodedRuns, "run")} had ${FLOOD} or more findings, where 3 to 7 are usual, so the real fault is buried. Drop rules and examples about trivia, and keep an example of good work.`,
    noEvidence > 0 &&
      `${count(noEvidence, "verdict")} failed for lack of evidence: the model does not cite what it ran. Use a model that is better with tools.`,
    unverifiables > 0 &&
      `${count(unverifiables, "verdict")} that could have been decided went to a person. Install what their notes name; "taskverify doctor" shows what is missing.`,
    flips > 0 &&
      `${count(flips, "criterion", "criteria")} changed verdict between repeats. Say more exactly what is to be observed, or pin a check.`,
    brokenRuns > 0 &&
      `${count(brokenRuns, "run")} broke off, and what was left undecided is not counted. ${trials.find(({ stopped }) => stopped)?.stopped?.message}`,
    verdicts > 0 && figures.knownFaults === 0 && "No case has a known fault, so leniency would not show. Add one.",
    verdicts > 0 && figures.knownGood === 0 && "No case has known good work, so strictness would not show. Add one.",
  ].filter((advice) => advice !== false);
}

/** Compares like with like: a run that either side lacks or broke off is left out of both. */
export function compare(first: VariantResult, other: VariantResult, trials: Trial[]): Comparison {
  const finished = ({ name }: VariantResult): Trial[] =>
    trials.filter((each) => each.variant === name && !each.stopped);
  const pairedWith = (others: Trial[]) => (trial: Trial) =>
    others.some((each) => each.case === trial.case && each.repeat === trial.repeat);
  const ours = finished(first).filter(pairedWith(finished(other)));
  const [before, after] = [computeFigures(ours), computeFigures(finished(other).filter(pairedWith(ours)))];
  const difference = {
    runs: before.runs,
    right: after.right - before.right,
    falsePasses: after.falsePasses - before.falsePasses,
    falseFails: after.falseFails - before.falseFails,
    turns: after.turns - before.turns,
    costUsd: before.costUsd === null || after.costUsd === null ? null : after.costUsd - before.costUsd,
  };
  const part = other.without.find((each) => !first.without.includes(each));
  // A false pass ships a defect, so no number of other right verdicts makes up for one.
  const merit = Math.sign(-difference.falsePasses || difference.right);
  const caution =
    before.verdicts < FEW_VERDICTS || (merit !== 0 && Math.abs(difference.right) <= before.flips + after.flips)
      ? " The difference may be chance: add cases or --repeats before you act on it."
      : "";
  const conclude = (): string => {
    if (before.runs === 0) return "No run finished on both sides, so there is nothing to compare.";
    if (part && !ours.some(({ used }) => used.includes(part)))
      return `No run made use of ${NAMES[part]}, so these cases cannot tell what that is worth.`;
    const finding = part
      ? [
          `Keep ${NAMES[part]}: the verdicts were worse without.`,
          `The verdicts were as good without ${NAMES[part]}, so that part did not earn its cost on these cases.`,
          `The verdicts were better without ${NAMES[part]}; look for what misleads the verifier there.`,
        ]
      : ["worse than", "as well as", "better than"].map((how) => `${other.name} judged ${how} ${first.name}.`);
    return finding[merit + 1] + caution;
  };
  return { variant: other.name, ...difference, conclusion: conclude() };
}
