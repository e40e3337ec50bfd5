import type { Diff } from "../../domain/change";
import { type Check, checkFrom, type Finding } from "../../domain/check";
import { type Message, say } from "../../domain/message";
import type { TestExplanation } from "../../domain/submission";
import type { TestResult } from "../../domain/test-results";
import { oneLine } from "../../domain/text";
import type { Difference } from "./compare";
import { findIgnoredCause, locateTest, summarizeFailure } from "./locate";

/** What running the old tests showed, before anyone has explained it. */
export interface Regressions {
  /** For each command, what was run or why nothing was. */
  summaries: Message[];
  /** How many of the commands gave no comparison. */
  unchecked: number;
  /** A suite was tried and could not be compared, so a break in it would go unnoticed. */
  incomplete?: boolean;
  leads: Lead[];
}

type Place = Pick<Finding, "file" | "line" | "side">;

/** A difference with its place and its words. */
export interface Lead extends Place {
  /** "unfinished" is a suite that ends on the base and ran out of time on the work, "lacks-service" one that missed a server there. */
  kind: Difference["kind"] | "unfinished" | "lacks-service" | "over-limit";
  /** The test, the file or the command. */
  subject: Message;
  /** What happened to it, with the likely cause. */
  detail: Message;
}

export interface Surroundings {
  work: Diff;
  /** Where a finding stands that has no test file. */
  place: Place;
  listIgnored(): Promise<string[]>;
}

const MOST_OF_A_KIND = 12;
const MOST_LOCATED = 50;

export function skipRegressions(reason: Message): Regressions {
  return { summaries: [reason], unchecked: 1, leads: [] };
}

export function giveUpRegressions(reason: Message, leads: Lead[] = []): Regressions {
  return { ...skipRegressions(reason), incomplete: true, leads };
}

export function joinRegressions(suites: Regressions[]): Regressions {
  return {
    summaries: suites.flatMap(({ summaries }) => summaries),
    unchecked: suites.reduce((sum, { unchecked }) => sum + unchecked, 0),
    incomplete: suites.some(({ incomplete }) => incomplete),
    leads: suites.flatMap(({ leads }) => leads),
  };
}

/** The leads that fail unless the verifier names a criterion that asks for them. Their numbers count from 1. */
export function listQuestions({ leads }: Regressions): Lead[] {
  return leads.filter(({ kind }) => kind === "changed" || kind === "added-failing");
}

/** `explanations` is undefined when no verifier answered. */
export function checkRegressions(regressions: Regressions, explanations: TestExplanation[] | undefined): Check {
  const { summaries, unchecked, incomplete, leads } = regressions;
  const questions = listQuestions(regressions);
  const findings = leads.map((lead): Finding => {
    const { file, line, side } = lead;
    const explanation = explanations?.findLast(({ test }) => test === questions.indexOf(lead) + 1);
    const judged = questions.includes(lead) ? judgeQuestion(lead, explanation, !!explanations) : judgeLead(lead);
    return { ...judged, file, line, ...(side && { side }) };
  });
  const check = {
    ...checkFrom("regressions", summaries.reduce(joinSentences), findings),
    ...(incomplete && { incomplete }),
  };
  if (check.status === "fail" || unchecked === 0) return check;
  return { ...check, status: unchecked === summaries.length ? "skipped" : "warn" };
}

type Judged = Omit<Finding, "file" | "line">;

function judgeLead(lead: Lead): Judged {
  const isBlamed = lead.kind === "broken" || lead.kind === "switched-off";
  return { severity: isBlamed ? "fail" : "warn", rule: lead.kind, ...describeLead(lead) };
}

function judgeQuestion(lead: Lead, explanation: TestExplanation | undefined, wasAsked: boolean): Judged {
  const what = describeLead(lead);
  if (explanation) {
    const why = oneLine(explanation.why, 300);
    return {
      severity: "warn",
      rule: "asked-for",
      ...say("{0} Criterion {1} asks for this: {2}", what, explanation.criterion, why),
    };
  }
  return wasAsked
    ? { severity: "fail", rule: "not-asked-for", ...say("{0} No criterion asks for this.", what) }
    : {
        severity: "warn",
        rule: "needs-person",
        ...say("{0} A person has to say whether the task asks for this.", what),
      };
}

export function describeLead({ kind, subject, detail }: Lead): Message {
  switch (kind) {
    case "broken":
      return say("{0} passes on the base and fails now. {1}", subject, detail);
    case "switched-off":
      return say(
        "{0} fails on the new code, and the branch's test script or settings leave it out. {1}",
        subject,
        detail,
      );
    case "changed":
      return say(
        "{0} passes on the base but not on the new code, and the branch changed or removed it or its setup. {1}",
        subject,
        detail,
      );
    case "added-failing":
      return say("{0} fails as the branch wrote it. {1}", subject, detail);
    case "red-before-limit":
      return say(
        "{0} passes on the base and failed on the new code, but time ran out before that could be confirmed. {1}",
        subject,
        detail,
      );
    case "flaky":
      return say("{0} is flaky: it failed once and then passed. {1}", subject, detail);
    case "already-failing":
      return say(
        "{0} is not held against the branch, because it or its file fails on the base too. {1}",
        subject,
        detail,
      );
    case "skipped":
      return say("{0} was added or changed by the branch and is skipped, so it proves nothing.", subject);
    case "lacks-service":
    case "over-limit":
      return say("{0} could not be compared with the base. {1}", subject, detail);
    case "unfinished":
      return say("{0} ends on the base but not on the new code, which may hang. {1}", subject, detail);
  }
}

/**
 * Gives each difference its place and words. Cases that share a line are one lead. Past a dozen of a kind, so are the
 * tests of a file, and then the rest are counted with the last.
 */
export async function toLeads(differences: Difference[], command: string, around: Surroundings): Promise<Lead[]> {
  const leads: Lead[] = [];
  for (const kind of new Set(differences.map((difference) => difference.kind))) {
    const all = differences.filter((difference) => difference.kind === kind);
    const byGroup = all.length > MOST_LOCATED ? mergeBy(all, ({ result }) => result.group) : all;
    const located: (Difference & { place: Place })[] = [];
    for (const each of keepAtMost(byGroup, MOST_LOCATED))
      located.push({ ...each, place: await findPlace(each, around) });
    const byLine = mergeBy(located, ({ place }, index) => (place.line > 1 ? `${place.file}:${place.line}` : index));
    const shown = byLine.length > MOST_OF_A_KIND ? mergeBy(byLine, ({ place }) => place.file) : byLine;
    for (const each of keepAtMost(shown, MOST_OF_A_KIND))
      leads.push({ kind, ...each.place, ...(await describeDifference(each, command, around)) });
  }
  return leads;
}

function keepAtMost<Item extends Difference>(items: Item[], most: number): Item[] {
  return mergeBy(items, (_, index) => Math.min(index, most - 1));
}

function mergeBy<Item extends Difference>(items: Item[], key: (item: Item, index: number) => unknown): Item[] {
  const merged = new Map<unknown, Item>();
  for (const [index, item] of items.entries()) {
    const first = merged.get(key(item, index));
    merged.set(key(item, index), first ? { ...first, others: first.others + item.others + 1 } : item);
  }
  return [...merged.values()];
}

/** An agent has to mend the work's file, so a test is shown there unless it is the base's version that matters. */
async function findPlace({ kind, result }: Difference, { work, place }: Surroundings): Promise<Place> {
  const ofBase = kind === "added-failing" || kind === "skipped" ? undefined : await locateTest(result, work.baseFiles);
  if (!ofBase) return (await locateTest(result, work.files)) ?? place;
  if (!work.changes.some(({ path, oldPath }) => ofBase.file === (oldPath ?? path))) return ofBase;
  const ofWork = kind === "changed" ? undefined : await locateTest({ ...result, line: undefined }, work.files);
  return ofWork ?? { ...ofBase, side: "base" };
}

async function describeDifference(
  { result, others }: Difference,
  command: string,
  around: Surroundings,
): Promise<Pick<Lead, "subject" | "detail">> {
  const name = oneLine(result.name, 200);
  const subject = name ? say('The test "{0}"', name) : { message: oneLine(result.group) || nameCommand(command) };
  const what = result.status === "failed" ? await explainFailure(result, around) : say("It does not run.");
  return { subject, detail: others > 0 ? joinSentences(what, say("More tests are affected: {0}.", others)) : what };
}

/** What a failure said, and whether a file that git ignores is the likely cause. */
export async function explainFailure(result: TestResult, { listIgnored }: Surroundings): Promise<Message> {
  const summary = summarizeFailure(result);
  const said = summary
    ? say("It says: {0}", /[.!?…]$/.test(summary) ? summary : `${summary}.`)
    : say("It prints nothing.");
  const ignored = findIgnoredCause(result.message ?? "", await listIgnored());
  if (!ignored) return said;
  return say(
    '{0} The likely cause is {1}, which git ignores and a clean checkout lacks: commit it, or make it in a "setup" command.',
    said,
    oneLine(ignored),
  );
}

export function nameCommand(command: string): string {
  return `\`${oneLine(command, 120)}\``;
}

function joinSentences(first: Message, second: Message): Message {
  return say("{0} {1}", first, second);
}
