import { EXAMPLES_FOLDER } from "../../contract/steering";
import { UserError } from "../../domain/errors";
import type { Evaluation, Part, Trial, VariantResult } from "../../domain/evaluation";
import type { Emit } from "../../domain/events";
import type { Report } from "../../domain/report";
import { DEFAULT_LIMITS, type Limits, type Stop } from "../../domain/usage";
import type { Agent } from "../../verifier/agent";
import { budgetPrice, priceTokens } from "../../verifier/models/prices";
import type { Permissions } from "../verify/conditions";
import { checkVerifiable, verify } from "../verify/verify";
import type { Case } from "./cases";
import { adviceOn, compare, computeFigures, findLeaning, mark, partsUsed } from "./figures";

/** One way of setting up the verifier. */
export interface Variant {
  agent: Agent | undefined;
  without: Part[];
}

interface EvaluateOptions extends Permissions {
  /** The others are compared with the first. */
  variants: Variant[];
  repeats?: number;
  /** For all runs together. `limits` are for each. */
  budgetUsd?: number;
  limits?: Partial<Limits>;
  /** Sets up every case and says what would be run, but asks no model. */
  dryRun?: boolean;
  signal?: AbortSignal;
  /** Told once, after every case has been checked and before anything is spent. */
  onPlan?(plan: Evaluation): void;
  onTrial?(trial: Trial, position: number): void;
  /** The events of each run. */
  emit?: Emit;
}

export const DEFAULT_BUDGET_USD = DEFAULT_LIMITS.usd;
const MOST_RUNS = 2000;
const MOST_FAILURES_IN_A_ROW = 3;

/**
 * cases x repeats x variants -> runs -> figures -> advice.
 *
 * Bad input rejects with a UserError before anything is spent. An evaluation that is cancelled or runs out of money
 * resolves with the runs that it made.
 */
export async function evaluate(
  { cases, notices }: { cases: Case[]; notices: string[] },
  options: EvaluateOptions,
): Promise<Evaluation> {
  const { variants, repeats = 1, budgetUsd = DEFAULT_BUDGET_USD, signal } = options;
  const plannedRuns = cases.length * repeats * variants.length;
  checkPlan(variants, repeats, plannedRuns);
  for (const each of cases) {
    if (signal?.aborted) break;
    await each.open([], (subject) =>
      checkVerifiable(subject.project, subject.task, { ...options, ...subject.options, agent: variants[0]?.agent }),
    );
  }

  const runs: Trial[] = [];
  const told = new Set([...notices, ...variants.flatMap(budgetCaveat)]);
  const summarise = (stopped?: Stop): Evaluation => {
    const results = variants.map((variant) => summarizeVariant(variant, runs));
    const [first, ...others] = results;
    const comparisons = first && runs.length > 0 ? others.map((other) => compare(first, other, runs)) : [];
    const plan = { formatVersion: 1 as const, cases: cases.map(({ name }) => name), repeats, plannedRuns, budgetUsd };
    return { ...plan, variants: results, comparisons, notices: [...told], stopped, runs };
  };
  options.onPlan?.(summarise());
  if (options.dryRun) return summarise();

  const costs: number[] = [];
  const outOfMoney = (): Stop => ({
    reason: "budget",
    message: `The budget of $${budgetUsd} ran out after ${runs.length} of ${plannedRuns} runs; raise --budget-usd, or choose fewer cases.`,
  });
  // Variants take turns on each case, so that an early end still leaves runs to compare.
  for (let repeat = 1; repeat <= repeats; repeat++) {
    for (const each of cases) {
      for (const variant of variants) {
        if (signal?.aborted) return summarise({ reason: "cancelled", message: "The evaluation was cancelled." });
        const left = costs.reduce((rest, cost) => rest - cost, budgetUsd);
        // A run that is squeezed for money hurries its verdicts, and would not be a fair sample.
        if (left <= 0 || left < Math.max(...costs)) return summarise(outOfMoney());
        const usd = Math.min(options.limits?.usd ?? DEFAULT_LIMITS.usd, left);
        const report = await runOnce(each, variant, { ...options, limits: { ...options.limits, usd } });
        const hadExamples = Object.keys(report.contract.steering).some((path) => path.startsWith(EXAMPLES_FOLDER));
        const used = partsUsed(report, hadExamples && !variant.without.includes("examples"));
        const trial = { case: each.name, variant: variantName(variant), repeat, ...mark(report, each), used };
        options.onTrial?.(trial, runs.push(trial));
        costs.push(chargeFor(report));
        for (const notice of report.notices) told.add(notice);

        if (report.stopped?.reason === "cancelled") return summarise(report.stopped);
        if (report.stopped?.reason === "budget" && usd === left) return summarise(outOfMoney());
        const recent = runs.filter((run) => run.variant === trial.variant).slice(-MOST_FAILURES_IN_A_ROW);
        const failures = recent.filter(({ stopped }) => stopped?.reason === "service");
        if (failures.length === MOST_FAILURES_IN_A_ROW) return summarise(report.stopped);
      }
    }
  }
  return summarise();
}

function runOnce(each: Case, { agent, without }: Variant, options: EvaluateOptions): Promise<Report> {
  return each.open(without, (subject) =>
    verify(subject.project, subject.task, { ...options, ...subject.options, agent, without, unrecorded: true }),
  );
}

function checkPlan(variants: Variant[], repeats: number, plannedRuns: number): void {
  if (!Number.isInteger(repeats) || repeats < 1)
    throw new UserError("misuse", "Give a whole number of repeats, from 1.");
  if (plannedRuns > MOST_RUNS) {
    throw new UserError(
      "too-large",
      `That is ${plannedRuns} runs, over the limit of ${MOST_RUNS}; choose fewer cases or repeats.`,
    );
  }
  const names = variants.map(variantName);
  const twice = names.find((name, index) => names.indexOf(name) !== index);
  if (twice) throw new UserError("misuse", `That would compare "${twice}" with itself; name another model or part.`);
}

function summarizeVariant(variant: Variant, runs: Trial[]): VariantResult {
  const name = variantName(variant);
  const trials = runs.filter((run) => run.variant === name);
  const figures = computeFigures(trials);
  const { kind = "none", model = "" } = variant.agent ?? {};
  const findings = { leaning: findLeaning(figures), advice: adviceOn(trials, figures) };
  return { name, kind, model, without: variant.without, figures, ...findings };
}

function variantName({ agent, without }: Variant): string {
  const parts = [...new Set(without)].sort();
  return `${agent?.model ?? "no model"}${parts.length > 0 ? ` without ${parts.join(" and ")}` : ""}`;
}

/** What a run takes from the budget, by the same prices that keep a single run within its limit. */
function chargeFor({ usage, verifier }: Report): number {
  const price = budgetPrice(verifier.kind === "claude-code" ? "claude" : verifier.model);
  return usage.costUsd ?? (price ? priceTokens(usage, price) : 0);
}

function budgetCaveat({ agent }: Variant): string[] {
  if (!agent?.isUnpriced) return [];
  return [
    `The price of ${agent.model} is not known, so the budget cannot limit it; only the turns and minutes of each run do.`,
  ];
}
