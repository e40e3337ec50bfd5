import type { Contract } from "../domain/contract";
import type { Ledger } from "../domain/ledger";
import type { Visit } from "../domain/probe";
import type { AxisRow, Report, ReportedFinding, Row } from "../domain/report";
import type { Task } from "../domain/task";
import { listSome, oneLine, paragraphs, plainText } from "../domain/text";
import { commandSteps, type Step } from "../gate/commands";
import { findNamedRun, lacksEvidence, listRows, showsDefect } from "../gate/outcome";
import { findProbe } from "../gate/probes";
import { codeBlock, inlineCode, lastLines } from "./markup";
import { writeReproduction } from "./probe-script";
import {
  describeEnding,
  describeObservation,
  formatPlace,
  listCaveats,
  RESULT_WORDS,
  resultState,
  tally,
} from "./words";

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
export type Findings = Pick<Report, "task" | "criteria" | "checks" | "rubric" | "observations" | "ledger" | "stale">;

/** What an implementer is told at hand-off. */
export function implementerBrief(
  task: Pick<Task, "id" | "file" | "request" | "ownFiles">,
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
    // The description leaves out a plan's steps and notes, which the verifier must not read and the implementer needs.
    task.request
      ? `Implement this request. Read all of it first: ${task.ownFiles.at(-1)} ${task.request.origin.url ?? ""}`.trim()
      : `Implement this task, which is kept in ${task.file}.`,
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
    last && listObservations(last),
  ];
  return `${plainText(paragraphs(parts))}\n`;
}

/** What to fix, for an agent that already has the task. With `subject`, that one defect alone. "" if there is none. */
export function findingsBrief(report: Findings, subject?: number | string): string {
  const defects = defectsIn(report).filter((defect) => subject === undefined || defect.subject === subject);
  if (defects.length === 0) return "";
  const heading = `# ${report.task.id} is not done: ${report.task.title}\n\nAn independent verifier found the following. Fix the cause of each, and keep what works.`;
  const observed = subject === undefined && listObservations(report);
  const parts = [heading, ...defects.map(({ text }) => text), observed, listed("Ground rules", GROUND_RULES)];
  return `${plainText(paragraphs(parts))}\n`;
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
    findingsBrief(findings).trim() || listObservations(findings),
    listed("Not decided, and no known defect: tell the person", open),
  ];
  return `${plainText(paragraphs(parts))}\n`;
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
    return run && describeReproduction(run, ledger, 40);
  };
  return [
    ...criteria.filter(showsDefect).map((row) => rowDefect(row, ledger)),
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
    ...failedAxes.map((row) => axisDefect(row, ledger)),
  ];
}

const EXPECTED = {
  scope: "the file is as it was at the base.",
  tests: "the test is as strong as it was, and the code satisfies it.",
  contract: "the agreed wording is restored.",
  commands: "the command succeeds, and runs the tests that it ran.",
  regressions: "the test passes as the base has it. Mend the code, unless a criterion asks for the new behaviour.",
};

/** With no reproduction, so that an agent does not take them for work to do. */
function listObservations({ observations = [] }: Findings): string {
  const items = observations.map((each) => {
    const places = each.evidence.files.map(formatPlace).join(", ");
    return oneLine(`${describeObservation(each)}${places && ` (${places})`}`);
  });
  return listed("Not required: these fail nothing, so only tell the person", items);
}

function rowDefect(row: Row, ledger: Ledger): Defect {
  const { id, text, note } = row;
  return {
    subject: id,
    text: [
      `### Criterion ${id} fails`,
      `Expected: ${text}`,
      `Observed: ${note}`,
      ...describeEvidence(row, ledger),
    ].join("\n\n"),
  };
}

function axisDefect(row: AxisRow, ledger: Ledger): Defect {
  const { axis, score, threshold, note } = row;
  return {
    subject: axis,
    text: [`### ${axis} scores ${score} of 5 and needs ${threshold}`, note, ...describeEvidence(row, ledger)].join(
      "\n\n",
    ),
  };
}

function describeEvidence({ evidence, from }: Row | AxisRow, ledger: Ledger): string[] {
  const { files, commands, screenshots } = evidence;
  const runs = commandSteps(ledger);
  // Version 1 stored no visits, so the steps of its screenshots stand alone.
  const visits: Visit[] = evidence.visits ?? screenshots.filter(({ steps }) => steps.length > 0);
  return [
    ...(files.length > 0 ? [`Place: ${files.map(formatPlace).join(", ")}`] : []),
    ...commands.flatMap(({ step }) => {
      const run = runs.find((each) => each.step === step);
      return run ? [describeReproduction(run, ledger, 30, from?.firstStep)] : [];
    }),
    ...visits.map(({ probe, steps }) =>
      [
        probe &&
          `Start this at the repository's root${describeSetup(ledger)}, and leave it running:\n${codeBlock(writeReproduction(probe), "sh")}\n`,
        `Reproduction in a browser:\n${codeBlock(steps.join("\n"))}`,
      ]
        .filter(Boolean)
        .join("\n"),
    ),
  ];
}

function describeReproduction(run: Step, ledger: Ledger, lines: number, firstStep?: number): string {
  const { exitCode, output, touched } = run.entry;
  const warning = touched.length > 0 ? `; it changes ${listSome(touched)}` : "";
  return [
    `Reproduction (${describeEnding(exitCode)}${warning}), at the repository's root${describeSetup(ledger)}:`,
    codeBlock(writeReproduction(findProbe(ledger, run, firstStep)), "sh"),
    output.trim() && codeBlock(lastLines(output, lines)),
  ]
    .filter(Boolean)
    .join("\n");
}

function describeSetup(ledger: Ledger): string {
  const setup = commandSteps(ledger).find(({ entry }) => entry.by === "setup");
  return setup ? ` after ${inlineCode(setup.entry.command)}` : "";
}

function listed(title: string, items: string[]): string {
  return items.length > 0 ? `## ${title}\n\n${items.map((item) => `- ${item}`).join("\n")}` : "";
}
