import { groupBy } from "../domain/lists";
import type { Verification } from "../domain/loop";
import { advise, type Message, say } from "../domain/message";
import type { Span } from "../domain/reach";
import type {
  AxisRow,
  FileEvidence,
  Observation,
  Outcome,
  Report,
  ReportedCheck,
  Row,
  Strength,
} from "../domain/report";
import { count, listSome } from "../domain/text";
import type { Usage } from "../domain/usage";
import { lacksEvidence, stillFails, wasNotReached } from "../gate/outcome";

/** An outcome, or the reason why there is none for the whole of today's work. The terminal shows it as it is. */
export type ResultState = Outcome | "STALE" | "PARTIAL";

export const RESULT_WORDS: Record<ResultState, Message & { meaning: string }> = {
  PASS: { ...say("Pass"), meaning: "Nothing is left open." },
  NEEDS_WORK: { ...say("Needs work"), meaning: "Something failed." },
  NEEDS_HUMAN: { ...say("Needs a person"), meaning: "Nothing failed, but a person has to look." },
  ERROR: { ...say("Stopped"), meaning: "The run broke before it could decide everything." },
  STALE: { ...say("Stale"), meaning: "These verdicts are not about today's work." },
  PARTIAL: { ...say("Partial run"), meaning: "The task has not been verified as a whole." },
};

export function resultState({ outcome, stale, partial }: Pick<Report, "outcome" | "stale" | "partial">): ResultState {
  if (stale) return "STALE";
  return partial && outcome === "NEEDS_HUMAN" ? "PARTIAL" : outcome;
}

/** A sign-off, a pre-existing fault and a fail that shows no defect each have their own word, so none is taken for another. */
export const VERDICT_WORDS = {
  pass: say("Pass"),
  fail: say("Fail"),
  unverifiable: say("Unverifiable"),
  signedOff: say("Signed off"),
  preExisting: say("Pre-existing"),
  noEvidence: say("Fail (no evidence)"),
  notRun: say("Not run"),
};

export function verdictState(row: Row | AxisRow): keyof typeof VERDICT_WORDS {
  if (row.signOff) return "signedOff";
  if (lacksEvidence(row)) return "noEvidence";
  if (wasNotReached(row)) return "notRun";
  return "preExisting" in row && row.preExisting ? "preExisting" : row.verdict;
}

export function nameVerdict(row: Row | AxisRow): Message {
  const word = VERDICT_WORDS[verdictState(row)];
  return row.overruled && !row.signOff ? say("{0} (overruled)", word) : word;
}

export function verdictWord(row: Row | AxisRow, { stale }: Pick<Report, "stale"> = {}): string {
  return `${stale ? "stale " : ""}${nameVerdict(row).message.toLowerCase()}`;
}

export const STRENGTH_WORDS: Record<Strength, Message> = {
  read: say("read, not run"),
  ran: say("ran"),
  "red-green": say("red on base, green here"),
};

/** For a row that another run than the report's own decided. */
export function describeOrigin({ from }: Pick<Row, "from">): Message | undefined {
  return from && say("From an earlier run of this work, by {0}.", from.model || say("no model"));
}

export const OBSERVATIONS = say("Observations, which fail nothing");
export const ALSO_ON_BASE = say("The base has it too.");

export function describeObservation({ note, sameOnBase }: Observation): string {
  return sameOnBase ? `${note} ${ALSO_ON_BASE.message}` : note;
}

export function checkWord(check: ReportedCheck): string {
  return check.status === "fail" && !stillFails(check) ? "waived" : check.status;
}

export function formatPlace({ path, line, endLine }: FileEvidence): string {
  return endLine > line ? `${path}:${line}-${endLine}` : `${path}:${line}`;
}

const MOST_FILES = 10;

/** One entry for each file, such as "src/cart.js:4-6, 9". */
export function listSpans(spans: Span[]): string[] {
  const paths = [...new Set(spans.map(({ path }) => path))];
  const entries = paths.slice(0, MOST_FILES).map((path) => {
    const own = spans.filter((span) => span.path === path);
    const numbers = own.map(({ line, endLine }) => (endLine > line ? `${line}-${endLine}` : `${line}`));
    return `${path}:${listSome(numbers, 12)}`;
  });
  return paths.length > MOST_FILES ? [...entries, `and ${count(paths.length - MOST_FILES, "more file")}`] : entries;
}

export function countLines(spans: Span[]): number {
  return spans.reduce((sum, { line, endLine }) => sum + endLine - line + 1, 0);
}

export function describeEnding(exitCode: number | null): string {
  return exitCode === null ? "did not finish" : `exit ${exitCode}`;
}

type Tallied = Partial<Pick<Report, "stale" | "checks">>;

export function tally(rows: Row[], report?: Tallied): string {
  return countVerdicts(rows, report).message.toLowerCase();
}

/**
 * Counts the task's own criteria. The standing one passes on almost any diff, so it is not counted, and is named only
 * where it says what the counts do not. So are old tests that could not be compared, since the counts stand beside a PASS.
 */
export function countVerdicts(rows: Row[], { stale, checks = [] }: Tallied = {}): Message {
  const name = (row: Row): Message => (stale ? say("stale {0}", nameVerdict(row)) : nameVerdict(row));
  const own = rows.filter((row) => !row.standing);
  const isTelling = (row: Row): boolean =>
    own.length === 0 || (row.verdict !== "pass" && !own.some((each) => verdictState(each) === verdictState(row)));
  const standing = rows.filter((row) => row.standing && isTelling(row));
  return joinWords([
    ...countWords(own.map(name)),
    ...standing.map((row) => say("standing criterion: {0}", name(row))),
    ...(checks.some(({ incomplete }) => incomplete) ? [say("old tests unchecked")] : []),
  ]);
}

/** Such as "1 Fail" and "2 Pass". */
export function countWords(words: Message[]): Message[] {
  return [...groupBy(words, ({ message }) => message)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([word, same]) => say("{0} {1}", same.length, same[0] ?? word));
}

export function joinWords([first = { message: "" }, ...rest]: Message[]): Message {
  return rest.reduce((all, each) => say("{0}, {1}", all, each), first);
}

/** How many of the task's own criteria passed in a round, and of how many. A round that does not say keeps its counts. */
export function countPassed({ passed, criteria, standing }: Verification): [number, number] {
  return standing ? [passed - Number(standing === "pass"), criteria - 1] : [passed, criteria];
}

export function formatCost(costUsd: number | null): string {
  if (costUsd === null) return "cost unknown";
  return costUsd > 0 && costUsd < 0.005 ? "under $0.01" : `$${costUsd.toFixed(2)}`;
}

export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  return ms < 59_500 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function describeUsage(usage: Usage): string {
  const time = formatDuration(usage.durationMs);
  if (usage.requests === 0) return `${time}, no model request, ${formatCost(usage.costUsd)}`;
  const input = usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
  const tokens = `${count(input, "token")} in (${usage.cacheReadTokens.toLocaleString("en")} cached), ${usage.outputTokens.toLocaleString("en")} out`;
  return `${time}, ${count(usage.requests, "request")}, ${tokens}, ${formatCost(usage.costUsd)}`;
}

export function describeSubject({ subject, changes }: Pick<Report, "subject" | "changes">): string {
  const commit = subject.base.slice(0, 7);
  const base = subject.baseLabel.startsWith(commit) ? commit : `${subject.baseLabel} (${commit})`;
  const work = `${subject.branch || subject.head.slice(0, 7)}${subject.committedOnly ? " (committed only)" : ""}`;
  return `${work} against ${subject.baseHow === "pinned" ? "the pinned base " : ""}${base}, ${count(changes.length, "changed file")}`;
}

const CHANGED = { tree: say("the files"), base: say("the base"), contract: say("the contract") };

export const REUSED = advise(
  "This work was verified before, so nothing was spent. --force asks the model again.",
  "This work was verified before, so nothing was spent.",
);

/** What a reader has to know before trusting the verdicts, the weightiest first. */
export function listCaveats(report: Omit<Report, "ledger" | "changes">): Message[] {
  const unchecked = report.checks.find(({ incomplete }) => incomplete);
  const { stale, partial, stopped, interrupted, reused, unseenFiles, notices } = report;
  const changed = stale
    ?.map((what) => CHANGED[what])
    .reduce((all, each, index) =>
      index < stale.length - 1 ? say("{0}, {1}", all, each) : say("{0} and {1}", all, each),
    );
  return [
    changed && say("Stale: {0} changed after this run. Verify again.", changed),
    stopped,
    interrupted && say("The latest run stopped, and the earlier verdicts stand. {0}", interrupted),
    partial && say("Partial run of {0}. It cannot pass the task.", partial.map((id) => `#${id}`).join(", ")),
    unchecked &&
      say("Old tests may be broken unnoticed. {0}", { message: unchecked.summary, phrase: unchecked.phrase }),
    reused && REUSED,
    unseenFiles.length > 0 ? say("The verifier saw no line of: {0}", listSome(unseenFiles, 20)) : undefined,
    ...notices.map((message, index) => ({ message, phrase: report.noticePhrases?.[index] ?? undefined })),
  ].filter((caveat) => caveat !== undefined);
}

const BADNESS = ["fail", "unverifiable", "pass"];

/** Real faults, then fails that show none, then what is open, then passes; within each, in the task's order. */
export function worstFirst(rows: Row[]): Row[] {
  const rank = (row: Row): number => BADNESS.indexOf(row.verdict) + (lacksEvidence(row) || row.signOff ? 0.5 : 0);
  return rows.toSorted((a, b) => rank(a) - rank(b));
}
