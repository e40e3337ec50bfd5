import type { Contract } from "../domain/contract";
import type { AxisRow, Evidence, Report, ReportedFinding, Row } from "../domain/report";
import { oneLine, plainText } from "../domain/text";
import { findNamedRun, lacksEvidence, listRows, showsDefect } from "../gate/outcome";
import { codeBlock, inlineCode, lastLines } from "./markup";
import { describeEnding, formatPlace, listCaveats, RESULT_WORDS, resultState, tally } from "./words";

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

/** A report, or as much of one as still applies. */
export type Findings = Pick<Report, "task" | "criteria" | "checks" | "rubric" | "ledger" | "stale">;

/** What an implementer is told at hand-off. */
export function implementerBrief(
  task: { id: string; file: string },
  contract: Contract,
  rules: string[],
  last?: Findings,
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
export function answerToAgent(report: Report, findings: Findings = report): string {
  const state = resultState(report);
  const open = listRows(report)
    .filter((row) => (row.verdict === "unverifiable" && !row.signOff) || lacksEvidence(row))
    .map((row) => oneLine(`${"axis" in row ? row.axis : `${row.id}. ${row.text}`}: ${row.note}`));
  const parts = [
    `${state}: ${oneLine(report.task.key)}. ${RESULT_WORDS[state].meaning} ${tally(report.criteria, report)}.`,
    ...listCaveats(report).map(({ message }) => oneLine(message)),
    findingsBrief(findings).trim(),
    listed("Not decided, and no known defect: tell the person", open),
  ];
  return `${plainText(parts.filter(Boolean).join("\n\n"))}\n`;
}

/** Worst first. A fail for lack of evidence is the verifier's shortcoming and not the work's, so it is never among them. */
export function defectsIn({ criteria, checks, rubric, ledger }: Findings): Defect[] {
  const shortfall = ({ threshold, score }: AxisRow): number => threshold - (score ?? 0);
  const failedAxes = (rubric?.axes ?? []).filter(showsDefect).sort((a, b) => shortfall(b) - shortfall(a));
  const findings = checks.flatMap(({ id, findings }) =>
    findings.filter(({ severity, waiver }) => severity === "fail" && !waiver).map((finding) => ({ id, finding })),
  );
  const showOutput = (finding: ReportedFinding): string | undefined => {
    const run = findNamedRun(finding, ledger);
    return run && codeBlock(lastLines(run.entry.output, 40));
  };
  return [
    ...criteria.filter(showsDefect).map(rowDefect),
    ...findings.map(({ id, finding }) => ({
      subject: finding.id,
      text: [
        `### The ${id} check fails`,
        `Place: ${finding.file}:${finding.line}\nObserved: ${finding.message}\nExpected: ${EXPECTED[id]}`,
        id === "commands" && showOutput(finding),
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
  commands: "the command succeeds, and runs the tests that it ran.",
  regressions: "the test passes as the base has it. Mend the code, unless a criterion asks for the new behaviour.",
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
