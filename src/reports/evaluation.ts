import type { Comparison, Evaluation, Figures, Trial, VariantResult } from "../domain/evaluation";
import { count, oneLine } from "../domain/text";
import { columns } from "./markup";
import type { Paint } from "./terminal";
import { formatCost, formatDuration } from "./words";

const MOST_MISTAKES = 20;

const LEANINGS: Record<VariantResult["leaning"], string> = {
  balanced: "leans neither way on these cases",
  lenient: "leans lenient",
  strict: "leans strict",
  both: "errs both ways",
  unknown: "decided too little to show a leaning",
};

const ROWS: [string, (figures: Figures) => string][] = [
  ["Runs", ({ runs, brokenRuns }) => `${runs}${brokenRuns > 0 ? ` (${brokenRuns} broke)` : ""}`],
  ["Right verdicts", ({ right, verdicts }) => `${right} of ${verdicts}`],
  ["False passes", ({ falsePasses, verdicts, knownGood }) => `${falsePasses} of ${verdicts - knownGood}`],
  ["False fails", ({ falseFails, verdicts, knownFaults }) => `${falseFails} of ${verdicts - knownFaults}`],
  [
    "Left unverifiable",
    ({ unverifiables, knownFaults, knownGood }) => `${unverifiables} of ${knownFaults + knownGood}`,
  ],
  ["Fails with no evidence", ({ noEvidence }) => String(noEvidence)],
  ["Flips", ({ flips, repeated }) => (repeated > 0 ? `${flips} of ${repeated}` : "no repeats")],
  ["Most findings in a run", ({ mostFindings }) => String(mostFindings)],
  ["Wrong diff checks", ({ wrongChecks }) => String(wrongChecks)],
  ["Turns", ({ turns, runs }) => `${turns} (${(turns / (runs || 1)).toFixed(1)} a run)`],
  ["Cost", ({ costUsd }) => formatCost(costUsd)],
  ["Time", ({ durationMs }) => formatDuration(durationMs)],
];

export function planAsText({ cases, repeats, variants, plannedRuns, budgetUsd, notices }: Evaluation): string {
  const names = variants.map(({ name }) => name).join("; ");
  const plan = `${count(plannedRuns, "run")}: ${count(cases.length, "case")}, ${count(repeats, "time")} each, by ${names}. Budget: $${budgetUsd} in all.`;
  return [plan, ...notices].map((line) => oneLine(line)).join("\n");
}

export function trialAsText({ case: name, variant, judgements, usage, stopped }: Trial): string {
  const right = judgements.filter(({ result }) => result === "right").length;
  return oneLine(
    `${name}, ${variant}: ${right} of ${judgements.length} right, ${formatCost(usage.costUsd)}. ${stopped?.message ?? ""}`,
  );
}

export function evaluationAsText({ variants, comparisons, runs, notices, stopped }: Evaluation, paint: Paint): string {
  const table = columns([
    ["", ...variants.map(({ name }) => oneLine(name))],
    ...ROWS.map(([label, cell]) => [label, ...variants.map(({ figures }) => cell(figures))]),
  ]);
  const parts = [
    table,
    ...variants.map(({ name, leaning, advice }) => [
      paint("bold", `${oneLine(name)} ${LEANINGS[leaning]}.`),
      ...mistakes(
        runs.filter(({ variant }) => variant === name),
        paint,
      ),
      ...advice.map((line) => `  - ${oneLine(line)}`),
    ]),
    ...comparisons.map((comparison) => describeComparison(comparison, variants[0]?.name ?? "", paint)),
    [...notices, ...(stopped ? [`Stopped: ${stopped.message}`] : [])].map((line) => paint("yellow", oneLine(line))),
  ];
  return parts
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

/** False passes first. A mistake that several repeats made is listed once. */
function mistakes(trials: Trial[], paint: Paint): string[] {
  const found = new Map<string, { times: number; note: string }>();
  for (const kind of ["false-pass", "false-fail", "unverifiable"]) {
    for (const trial of trials) {
      for (const { subject, text, note } of trial.judgements.filter(({ result }) => result === kind)) {
        const title = oneLine(`${kind.replace("-", " ")}: ${trial.case}, ${subject}. ${oneLine(text, 100)}`);
        found.set(title, { times: (found.get(title)?.times ?? 0) + 1, note });
      }
    }
  }
  const checks = trials.flatMap((trial) =>
    trial.wrongChecks.map((id) => `  ${oneLine(`wrong ${id} check: ${trial.case}`)}`),
  );
  return [
    ...[...found]
      .slice(0, MOST_MISTAKES)
      .flatMap(([title, { times, note }]) => [
        `  ${title}${times > 1 ? ` (${times} times)` : ""}`,
        paint("dim", `      ${oneLine(note, 200)}`),
      ]),
    ...(found.size > MOST_MISTAKES ? [`  and ${found.size - MOST_MISTAKES} more; --json lists all`] : []),
    ...new Set(checks),
  ];
}

function describeComparison(comparison: Comparison, first: string, paint: Paint): string[] {
  const { variant, runs, right, falsePasses, falseFails, turns, costUsd, conclusion } = comparison;
  const signed = (value: number): string => (value > 0 ? `+${value}` : String(value));
  const cost = costUsd === null ? "unknown" : `${costUsd < 0 ? "-" : "+"}$${Math.abs(costUsd).toFixed(2)}`;
  return [
    paint("bold", oneLine(`${variant} against ${first}, on ${count(runs, "run")} each`)),
    `  Right verdicts ${signed(right)}, false passes ${signed(falsePasses)}, false fails ${signed(falseFails)}, turns ${signed(turns)}, cost ${cost}.`,
    `  ${oneLine(conclusion)}`,
  ];
}
