import { type Check, checkFrom, type Finding } from "../domain/check";
import type { Ledger } from "../domain/ledger";
import { type Message, say, toMessage } from "../domain/message";
import type { PinnedComparison } from "../domain/test-results";
import { count, listSome, oneLine, quoteLog } from "../domain/text";
import { commandSteps, describeFailure, isRed, pinnedRun, type Step } from "../gate/commands";
import { environmentGap } from "../gate/missing";
import { readTestRun } from "../gate/test-runs";

type Remark = Pick<Finding, "severity" | "rule" | "message" | "phrase">;

/** Judges the task's pinned commands, and reports what commands rewrote by right. Findings stand at `place`. */
export function checkCommands(
  commands: string[],
  ledger: Ledger,
  pinned: Map<string, PinnedComparison>,
  place: { file: string; line: number },
): Check {
  const steps = commandSteps(ledger).filter(({ entry }) => entry.on === "branch");
  const setup = steps.find(({ entry }) => entry.by === "setup");
  const remarks = [
    ...(setup && isRed(setup.entry) ? [remarkOnSetup(setup, ledger)] : []),
    ...commands.flatMap((command) => remarksOn(command, pinnedRun(ledger, command), pinned.get(command))),
    ...steps.filter((step) => step === setup || ["pinned", "verifier"].includes(step.entry.by)).flatMap(rewrites),
  ];
  const findings = remarks.map((remark) => ({ ...remark, ...place }));
  if (commands.length === 0)
    return { ...checkFrom("commands", say("The task pins no commands."), []), status: "skipped", findings };
  const green = commands.map((command) => pinnedRun(ledger, command)).filter((run) => run && !isRed(run.entry));
  return checkFrom("commands", `${green.length} of ${count(commands.length, "pinned command")} succeeded.`, findings);
}

/** The work may have broken a build or a migration, or may need a package that has yet to be installed. */
function remarkOnSetup(setup: Step, ledger: Ledger): Remark {
  const onBase = commandSteps(ledger).find(({ entry }) => entry.by === "setup" && entry.on === "base");
  if (onBase?.entry.exitCode !== 0) return warning("setup-failed", `The setup command ${describeFailure(setup)}.`);
  const { command, output } = setup.entry;
  return warning(
    "setup-broken",
    say("The setup command {0} succeeds on the base and fails on the branch. {1}", named(command), quoteLog(output)),
  );
}

function remarksOn(command: string, run: Step | undefined, comparison: PinnedComparison | undefined): Remark[] {
  if (!run) return [warning("not-run", `${named(command)} was not run.`)];
  const gap = environmentGap(run.entry);
  if (gap) return [warning("not-run", say("{0} could not run. {1}", named(command), gap))];
  if (comparison) return [remarkOnComparison(named(command), run, comparison)];
  if (isRed(run.entry))
    return [{ severity: "fail", rule: "command-failed", message: `${named(command)} ${describeFailure(run)}.` }];
  return readTestRun(run.entry) === "none-run" ? [warning("no-tests", `${named(command)} ran no test.`)] : [];
}

function remarkOnComparison(name: string, run: Step, { kind, detail }: PinnedComparison): Remark {
  const detailed = (sentence: Message): Message => (detail ? say("{0} {1}", sentence, detail) : sentence);
  switch (kind) {
    case "failed":
      return { severity: "fail", rule: "command-failed", ...detailed({ message: `${name} ${describeFailure(run)}.` }) };
    case "lost-its-tests":
      return { severity: "fail", rule: "no-tests", ...say("{0} runs tests on the base, and none now.", name) };
    case "flaky":
      return { severity: "warn", rule: "flaky", ...say("{0} is flaky: it failed once and then passed.", name) };
    case "red-on-both": {
      const sentence = say(
        "{0} fails on the base too, and names no test, so a person has to see whether the branch made it worse.",
        name,
      );
      return { severity: "warn", rule: "red-on-both", ...sentence };
    }
    case "already-failing": {
      const sentence = say("{0} already fails on the base, so it is not held against the branch.", name);
      return { severity: "warn", rule: "already-failing", ...detailed(sentence) };
    }
  }
}

/** What else the verifier touches is undone at once, so only its changes to generated files remain to report. */
function rewrites({ entry }: Step): Remark[] {
  const paths = [...(entry.by === "verifier" ? [] : entry.touched), ...(entry.regenerated ?? [])];
  return paths.length > 0
    ? [warning("rewrote", `${named(entry.command)} rewrote ${listSome(paths)} in the snapshot.`)]
    : [];
}

function warning(rule: string, text: string | Message): Remark {
  return { severity: "warn", rule, ...toMessage(text) };
}

function named(command: string): string {
  return `\`${oneLine(command, 120)}\``;
}
