import type { Regressions } from "../../checks/regressions";
import { hasGlobScope } from "../../checks/scope";
import { fitInstructions, readInstructions } from "../../contract/agent-instructions";
import { CONTEXT_FOLDER, EXAMPLES_FOLDER, filesAt, RULES_FILE } from "../../contract/steering";
import { type ContractCriterion, standingCriterion } from "../../domain/contract";
import type { Row } from "../../domain/report";
import { oneLine } from "../../domain/text";
import { commandNumber, pinnedRun } from "../../gate/commands";
import { gate } from "../../gate/gate";
import { lacksEvidence } from "../../gate/outcome";
import { deriveResult } from "../../gate/result";
import { commitSource } from "../../git";
import type { Sandbox } from "../../sandbox";
import { readRecipes } from "../../store/recipes";
import { type Agent, announcePayer } from "../../verifier/agent";
import { viewCallers } from "../../verifier/callers";
import { examine, type Question } from "../../verifier/examine";
import { viewChanges } from "../../verifier/excerpts";
import { reviewOldTests } from "../../verifier/old-tests";
import { type Brief, describeTask } from "../../verifier/prompt/brief";
import { joinSections } from "../../verifier/prompt/data";
import { instructionsFor } from "../../verifier/prompt/instructions";
import { describeFindings } from "../../verifier/prompt/opening";
import { describePrograms } from "../../verifier/prompt/programs";
import { followUnrun } from "../../verifier/prompt/reach";
import { describeServices } from "../../verifier/prompt/services";
import { examiningTools } from "../../verifier/tools";
import { addInstallHint, expectsPages } from "../../verifier/tools/browser";
import { describeToday } from "../review/status";
import type { Assessment } from "./assess";
import type { BaseTrials } from "./base-trials";
import { openBrowser } from "./page-trials";
import { checkRelevance } from "./relevance";
import { currentChecks, type Run } from "./run";

const LONGEST_DIFF = 120_000;
const LONGEST_INSTRUCTIONS = 16_000;
const LONGEST_CALLERS = 2500;

/** `regressions` resolves when the old tests have run, which they do meanwhile. */
export async function askVerifier(
  agent: Agent,
  run: Run,
  sandbox: Sandbox,
  base: BaseTrials,
  regressions: Promise<Regressions>,
): Promise<void> {
  const { assessment, config, facts, meter, attachments, statements, transcript } = run;
  const { work, contract, changes, withheld } = assessment;
  const checks = await currentChecks(run);
  const { ledger } = facts;
  const without = run.options.without ?? [];
  const network = run.conditions.sideEffects === "network";
  const browser = openBrowser(run, sandbox, "branch");
  const images = new Map<string, number>();
  const unrun = followUnrun(facts);
  const context = {
    work,
    ledger,
    withheld,
    sandbox,
    config,
    attachments,
    browser,
    baseBrowser: openBrowser(run, sandbox, "base"),
    network,
    images,
    emit: meter.emit,
    describeUnrun: unrun.describeChange,
    trials: base,
  };

  // The branch's own version of a steering file is addressed to the verifier, so it is not put before it unasked.
  const unaccepted = assessment.edits.filter(({ kind }) => kind === "steering").map(({ subject }) => subject);
  const hidden = [...withheld, ...unaccepted];
  const visible = changes.filter(({ path }) => !hidden.includes(path));
  // At three or four characters a token, this gives the diff at most a quarter of the context.
  const room = Math.min(LONGEST_DIFF, (agent.contextTokens ?? LONGEST_DIFF) * 0.8);
  const [programs, brief, view, hasPages] = await Promise.all([
    without.includes("commands") ? "" : describePrograms(sandbox),
    briefFor(run, sandbox, agent),
    viewChanges(work, visible, room, true),
    run.rubric?.needs_browser || expectsPages(context),
  ]);
  const callers = await viewCallers(work, visible, { limit: LONGEST_CALLERS, shown: view.shown, hidden });
  const examples = without.includes("examples") ? [] : filesAt(contract.steering, [EXAMPLES_FOLDER]);
  const environment = [...describeEnvironment(run, sandbox), programs].filter(Boolean);
  const background = joinSections(
    describeTask(brief),
    describeFindings({ changes, withheld, view, callers, checks, ledger, environment, examples }),
    unrun.opening,
  );
  const system = await instructionsFor(brief, contract, context);
  ledger.push(...view.shown, ...callers.shown);

  meter.emit(announcePayer(agent, meter.limits));
  const oldTests = reviewOldTests(regressions, contract.criteria.length, statements.changedTests);
  const examination = {
    system,
    background,
    questions: gate(facts).flatMap((row) => (row.decidedBy === "not-run" ? [] : [questionFor(row, run)])),
    rubric: run.rubric?.needs_browser && !browser ? undefined : run.rubric,
    askForUnexplained: !hasGlobScope(contract) && !facts.only,
    hasOldTests: run.testCommands.length > 0,
    oldTests,
    tools: examiningTools(context, without, hasPages),
    record: facts,
    statements,
    transcript,
    beforeBatch: unrun.restart,
    beforeJudging: checkRelevance(run, sandbox),
    tryOnBase: base.trySubmitted,
    onAccepted(id: number): void {
      const row = gate(facts)[id - 1];
      if (row) meter.emit({ type: "verdict", row });
    },
  };
  await examine(agent, examination, meter);
  run.wasAnswered = oldTests.recall() !== "";
  if (!browser) addInstallHint(statements.claims);
}

async function briefFor(
  { assessment, conditions, options, records }: Run,
  sandbox: Sandbox,
  agent: Agent,
): Promise<Brief> {
  const { project, task, work, contract } = assessment;
  const { title, why, description, scope, outOfScope, steering } = contract;
  const textsAt = (places: string[]): string[] => filesAt(steering, places).map(({ text }) => text);
  const finished = records.runs.filter(({ stopped }) => !stopped);
  const failed = deriveResult({ ...records, runs: finished }, describeToday(assessment))?.criteria.filter(
    (row) => row.verdict === "fail" && row.decidedBy === "verifier",
  );
  return {
    task: { id: task.id, title, why, desc: description, scope, out_of_scope: outOfScope },
    acceptance: contract.criteria.map(worded),
    workspace: {
      url: "",
      branch: work.branch,
      base: `${work.baseline.label} (${work.baseline.commit.slice(0, 10)})`,
      path: sandbox.directory,
    },
    repo_context: [
      ...textsAt([CONTEXT_FOLDER, ...task.steeringFiles.context]),
      ...(await describeInstructions(assessment, agent)),
    ],
    rules: textsAt([RULES_FILE, ...task.steeringFiles.rules]),
    recipes: options.unrecorded ? [] : await readRecipes(project.repository),
    feedback: [
      ...(contract.feedback ? [contract.feedback] : []),
      ...(failed ?? []).map(({ text, note }) => `"${oneLine(text)}" failed: ${note}`),
    ],
    side_effects: conditions.sideEffects,
    diff_criterion: standingCriterion(contract.noDiff),
  };
}

/** Read where the contract is, so that a base among the branch's own commits does not bring in the branch's version. */
async function describeInstructions({ work, read, contract, withheld }: Assessment, agent: Agent): Promise<string[]> {
  const all = await readInstructions(
    read.base === work.baseline.commit ? work.baseFiles : commitSource(work.repository, read.base),
    work.changes.map(({ path }) => path),
  );
  const fresh = all.filter(({ path }) => !(path in contract.steering) && !withheld.includes(path));
  const room = Math.min(LONGEST_INSTRUCTIONS, Math.floor((agent.contextTokens ?? LONGEST_DIFF) / 4));
  return fitInstructions(fresh, room).map(
    ({ path, text }) =>
      `${path} on the base, written for implementers. It tells how the project works, and adds no criterion:\n${text}`,
  );
}

function questionFor(row: Row, { facts }: Run): Question {
  const { id, text, decidedBy } = row;
  const criterion = facts.contract.criteria[id - 1];
  const check = criterion?.check && pinnedRun(facts.ledger, criterion.check);
  const rewritten = check && facts.rewrittenChecks.get(check.entry.command);
  const remarks = [
    check && `its own check is #${commandNumber(facts.ledger, check.step)}.`,
    rewritten && `The branch rewrote ${oneLine(rewritten)}, which that check runs, so do not rely on it.`,
    decidedBy === "check" && "That check failed, so the criterion fails; find the cause.",
    decidedBy === "git" && "git has failed it already, and it needs no verdict.",
    criterion?.inherited &&
      "The change only repeats this scenario from the existing spec, so it may have failed before. If it fails, cite a command that shows it, and we try that on the base.",
  ];
  return {
    id,
    text: criterion ? worded(criterion) : text,
    remark: remarks.filter(Boolean).join(" "),
    settled: !lacksEvidence(row),
  };
}

function worded({ text, context }: ContractCriterion): string {
  return context ? `${text}\n(Under: ${context})` : text;
}

function describeEnvironment({ conditions, config, options, testCommands }: Run, sandbox: Sandbox): string[] {
  const { app } = config;
  return [
    `The system is ${process.platform}. $SCRATCH is ${sandbox.scratch}.`,
    conditions.isolation === "none"
      ? "There is no sandbox, so take care that commands change nothing outside the workspace."
      : "",
    "Git has two commits here, `base` and `HEAD`. Ignored files, such as build output and .env, were not copied, but installed dependencies were.",
    testCommands.length > 0
      ? `The project's tests run with ${testCommands.map((command) => `\`${command}\``).join(" and ")}. We run the base's tests and the branch's on the new code while you work, and tell you of any that fail when you submit.`
      : "",
    "The task's own file is withheld from the list of changes and from every tool, since the implementer reports there.",
    options.without?.includes("commands") ? "In this run you cannot run commands: judge by reading." : "",
    app ? `The app starts with \`${app.start}\`, and is ready when ${app.ready_url} answers.` : "",
    app && conditions.browser && !options.without?.includes("browser")
      ? 'The browser starts the app by itself when you open that address, or a path such as "/".'
      : "",
    ...describeServices(config, sandbox),
    // The fix that follows the semicolon is for the user.
    ...sandbox.missingDependencies.map(
      ({ message }) => `${message.split(";")[0]}. Check all that can be checked without them.`,
    ),
  ];
}
