import { knownCost, type Loop, type Round, type Spending, sumSpending } from "../domain/loop";
import { oneLine } from "../domain/text";
import { columns } from "./markup";
import { countPassed, formatCost, formatDuration } from "./words";

/** The trend, and the time and cost by round and by role. */
export function loopAsText(loop: Loop): string {
  const { task, rounds, spending, stop, best } = loop;
  const rows = rounds.map((round) => [
    `${round.number}${round.number === best ? " (best)" : ""}`,
    describeRound(round),
    describeSpending(round.generator),
    describeSpending(round.verifier),
  ]);
  const byRole = (role: "generator" | "verifier"): string => describeTotal(rounds.map((round) => round[role]));
  const all = [spending.planner, ...rounds.flatMap(({ generator, verifier }) => [generator, verifier])];
  const lines = [
    `${oneLine(task.id)}  ${oneLine(task.title)}`,
    "",
    ...columns([
      ["Round", "Result", "Generator", "Verifier"],
      ...rows,
      ["All", "", byRole("generator"), byRole("verifier")],
    ]),
    "",
    ...(spending.planner.durationMs > 0 ? [`Planner: ${describeSpending(spending.planner)}`] : []),
    `Total: ${describeTotal(all)}`,
    stop ? `${loop.outcome}  ${oneLine(stop.message)}` : "This loop is still running, or its process was killed.",
  ];
  return `${lines.join("\n")}\n`;
}

function describeRound({ verifier }: Round): string {
  if (!verifier) return "not verified";
  const { outcome, failedChecks, rubricTotal } = verifier;
  return [
    `${outcome}: ${countPassed(verifier).join(" of ")} pass`,
    ...failedChecks.map((id) => `${id} check fails`),
    ...(rubricTotal === null ? [] : [`rubric ${rubricTotal.toFixed(1)}`]),
  ].join(", ");
}

function describeSpending(spending: Spending | undefined): string {
  return spending ? `${formatDuration(spending.durationMs)}, ${formatCost(spending.costUsd)}` : "-";
}

function describeTotal(parts: (Spending | undefined)[]): string {
  const total = sumSpending(parts);
  const known = knownCost(parts);
  return total.costUsd === null && known > 0
    ? `${formatDuration(total.durationMs)}, ${formatCost(known)} plus an unknown cost`
    : describeSpending(total);
}
