import type { Contract } from "../domain/contract";
import type { AxisRow, Evidence, Report, ReportedFinding, Row } from "../domain/report";
import { oneLine, plainText } from "../domain/text";
import { codeBlock, inlineCode, lastLines } from "./markup";
import { describeEnding, formatPlace, listCaveats, OUTCOME_MEANINGS, tally } from "./words";

const GROUND_RULES = [
  "Do not edit the criteria, the scope, the pinned commands or anything under .taskverify/. The agreed wording is what is verified; if it is wrong, say so.",
  "Do not delete, skip or weaken tests, or narrow what runs them.",
  "An independent verifier will operate the result. It will not read your summary, your commit messages or your ticks.",
];

/** Added to a brief when rubric scores have stopped rising. */
export const CHANGE_OF_DIRECTION =
  "## Change direction\n\nThe scores have not risen for two rounds, so more polish of this approach is unlikely to reach the thresholds. Keep the criteria passing, and try a clearly different approach to the axes that fail. Earlier rounds are kept, so nothing is lost if it turns out worse.";

/** One thing for an implementer to put right. */
export interface Defect {
  /** A criterion's id, an axis's name or a finding's id. */
  subject: number | string;
  text: string;
}

/** A report, or the diff checks alone. */
type Findings = Pick<Report, "criteria" | "checks" | "rubric" | "ledger"> & { task: { id: string; title: string } };

/** What an implementer is told at hand-off. */
export function implementerBrief(
  task: { id: string; file: string },
  contract: Contract,
  rules: string[],
  last?: Report,
): string {
  const criteria = contract.criteria.map(({ text, context, check }, index) =>
    [`${index + 1}. ${text}`, context && `(Under: ${context})`, check && `Check: ${inlineCode(check)}`]
      .filter(Boolean)
      .join("\n")
      .replaceAll("\n", "\n   "),
  );
  const defects = last ? defectsIn(last) : [];
  const parts = [
    `# ${task.id}: ${contract.title}`,
    `Implement this task, which is kept in ${task.file}.`,
    contract.why && `Why: ${contract.why}`,
    contract.description,
    `## Acceptance criteria\n\n${criteria.join("\n")}`,
    listed("Scope: change only this", contract.scope),
    listed("Out of scope: leave this alone", contract.outOfScope),
    listed("These commands must succeed", contract.verificationCommands.map(inlineCode)),
    contract.rubric &&
      `The result is also scored on the "${contract.rubric}" rubric: quality, originality, craft and functionality.`,
    rules.length > 0 && `## The project's rules\n\n${rules.join("\n\n").trim()}`,
    listed("Ground rules", GROUND_RULES),
    defects.length > 0 && `## Found by the last verification${last?.stale ? " (the work has changed since)" : ""}`,
    ...defects.map(({ text }) => text),
  ];
  return `${plainText(parts.filter(Boolean).join("\n\n"))}\n`;
}

/** What to fix, for an agent that already has the task. With `subject`, that one defect alone. "" if there is none. */
export function findingsBrief(report: Findings, subject?: number | string): string {
  const defects = defectsIn(report).filter((defect) => subject === undefined || defect.subject === subject);
  if (defects.length === 0) return "";
  const heading = `# ${report.task.id} is not done: ${report.task.title}\n\nAn independent verifier found the following. Fix the cause of each, and keep what works.`;
  return `${plainText([heading, ...defects.map(({ text }) => text), listed("Ground rules", GROUND_RULES)].join("\n\n"))}\n`;
}

/** The whole answer to an agent that asked whether its work is done. */
export function answerToAgent(report: Report): string {
  const { outcome, task, criteria, rubric } = report;
  const isOpen = (row: Row | AxisRow): boolean =>
    !row.signOff &&
    (row.verdict === "unverifiable" || ("score" in row ? row.score === null : row.decidedBy === "no-evidence"));
  const open = [...criteria, ...(rubric?.axes ?? [])]
    .filter(isOpen)
    .map((row) => oneLine(`${"axis" in row ? row.axis : `${row.id}. ${row.text}`}: ${row.note}`));
  const meaning = report.stale ? "" : ` ${OUTCOME_MEANINGS[outcome]}`;
  const parts = [
    `${report.stale ? "STALE" : outcome}: ${oneLine(task.key)}.${meaning} ${tally(criteria)}.`,
    ...listCaveats(report).map((caveat) => oneLine(caveat)),
    findingsBrief(report).trim(),
    listed("Not decided, and no known defect: tell the person", open),
  ];
  return `${plainText(parts.filter(Boolean).join("\n\n"))}\n`;
}

/** Worst first. A fail for lack of evidence is the verifier's shortcoming and not the work's, so it is never among them. */
export function defectsIn({ criteria, checks, rubric, ledger }: Findings): Defect[] {
  const failedRows = criteria.filter((row) => row.verdict === "fail" && row.decidedBy !== "no-evidence");
  const shortfall = ({ threshold, score }: AxisRow): number => threshold - (score ?? 0);
  const failedAxes = (rubric?.axes ?? [])
    .filter((axis) => axis.verdict === "fail" && axis.score !== null)
    .sort((a, b) => shortfall(b) - shortfall(a));
  const findings = checks.flatMap(({ id, findings }) =>
    findings.filter(({ severity, waiver }) => severity === "fail" && !waiver).map((finding) => ({ id, finding })),
  );
  const outputOf = ({ message }: ReportedFinding): string | undefined => {
    const run = ledger.find(
      (entry) =>
        entry.kind === "command" && entry.by === "pinned" && message.includes(inlineCode(entry.command).slice(0, 100)),
    );
    return run?.kind === "command" ? codeBlock(lastLines(run.output, 40)) : undefined;
  };
  return [
    ...failedRows.map(rowDefect),
    ...findings.map(({ id, finding }) => ({
      subject: finding.id,
      text: [
        `### The ${id} check fails`,
        `Place: ${finding.file}:${finding.line}\nObserved: ${finding.message}\nExpected: ${EXPECTED[id]}`,
        id === "commands" && outputOf(finding),
      ]
        .filter(Boolean)
        .join("\n\n"),
    })),
    ...failedAxes.map(axisDefect),
  ];
}

const EXPECTED = {
  scope: "the file is as it was at the base.",
  tests: "the test is as strong as it was, and the code satisfies it.",
  contract: "the agreed wording is restored.",
  commands: "the command succeeds.",
};

function rowDefect({ id, text, note, evidence }: Row): Defect {
  return {
    subject: id,
    text: [`### Criterion ${id} fails`, `Expected: ${text}`, `Observed: ${note}`, ...describeEvidence(evidence)].join(
      "\n\n",
    ),
  };
}

function axisDefect({ axis, score, threshold, note, evidence }: AxisRow): Defect {
  return {
    subject: axis,
    text: [`### ${axis} scores ${score} of 5 and needs ${threshold}`, note, ...describeEvidence(evidence)].join("\n\n"),
  };
}

function describeEvidence({ files, commands, screenshots }: Evidence): string[] {
  return [
    ...(files.length > 0 ? [`Place: ${files.map(formatPlace).join(", ")}`] : []),
    ...commands.map(({ command, exitCode, output }) => {
      const scratch = command.includes("SCRATCH") ? "; $SCRATCH is any empty folder" : "";
      return `Reproduction (${describeEnding(exitCode)}${scratch}):\n${codeBlock(command, "sh")}${output.trim() ? `\n${codeBlock(lastLines(output, 30))}` : ""}`;
    }),
    ...screenshots
      .filter(({ steps }) => steps.length > 0)
      .map(({ steps }) => `Reproduction in a browser:\n${codeBlock(steps.join("\n"))}`),
  ];
}

function listed(title: string, items: string[]): string {
  return items.length > 0 ? `## ${title}\n\n${items.map((item) => `- ${item}`).join("\n")}` : "";
}
