import type { CommandEntry } from "../domain/ledger";
import { type Message, say, toMessage } from "../domain/message";
import type { Evidence, Observation, Row } from "../domain/report";
import type { ObservationClaim } from "../domain/submission";
import { oneLine, plainText } from "../domain/text";
import { type Assessment, assessClaim, type RunRecord } from "./citations";
import { baseRun, commandSteps, isRed, type Step } from "./commands";
import { findMissing } from "./missing";

/**
 * Whether the commands that show a fault show it on the base too. Failing there is not enough, since the base may fail
 * for another reason: it has to end in the same way and print the same, or at least the lines that were quoted.
 * Silence on both sides cannot tell a broken feature from an absent one, so it counts only for behaviour that `isOld`.
 */
export function isSameOnBase(
  { commands, quotes, screenshots }: Evidence,
  { ledger }: RunRecord,
  isOld = false,
): boolean {
  const cited = commandSteps(ledger).filter(({ step }) => commands.some((run) => run.step === step));
  const quotedFrom = ({ entry }: Step): string[] =>
    quotes.filter((quote) => splitOutput(entry).some((line) => oneLine(line, 500) === quote));
  // A page is not opened on the base, so nothing is known of a fault that one shows.
  if (screenshots.length > 0 || quotes.some((quote) => !cited.flatMap(quotedFrom).includes(quote))) return false;
  const telling = cited.filter((run) => isRed(run.entry) || quotedFrom(run).length > 0);
  const showing = telling.length > 0 ? telling : cited;
  if (showing.length === 0 || (!isOld && showing.every(({ entry }) => !entry.output.trim()))) return false;
  return showing.every((run) => doesTheSame(run.entry, baseRun(ledger, run)?.entry, quotedFrom(run)));
}

export function doesTheSame(here: CommandEntry, there: CommandEntry | undefined, quotes: string[] = []): boolean {
  if (!there || there.exitCode === null || there.exitCode !== here.exitCode || findMissing(there)) return false;
  const [ours = [], theirs = []] = [here, there].map((entry) => splitOutput(entry).map(steady).sort());
  if (quotes.length === 0) return ours.join("\n") === theirs.join("\n");
  // One probe may show an old fault beside new behaviour that works, but a complaint that the base lacks is a new fault.
  const onBase = new Set(theirs);
  return [...quotes.map(steady), ...ours.filter((line) => COMPLAINT.test(line))].every((line) => onBase.has(line));
}

const COMPLAINT = /error|exception|fail|not ok|expected|actual|✖|✗/i;

/** What differs from one run to the next, or when code merely moves. Other numbers may be the fault itself. */
const UNSTEADY = [
  /(?<=\.[a-z]{1,5}):\d+(:\d+)?|(?<=", line )\d+/g,
  /(?<=duration_ms:? )[\d.]+|\d+\.\d+ ?m?s\b|\(\d+ ?ms\)|(?<= )\d+ms$/g,
  /(?<=Start at )[\d:]+|\b0x[\da-f]{8,}/g,
  /\btmp\.\w{6,}|(?<=\/tmp\/)[\w.-]+|(?<=\/)(branch|base)(?=[/-])/g,
  /(?<=(localhost|127\.0\.0\.1):)\d{5}|(?<=\(node:)\d+/g,
];

function steady(line: string): string {
  return UNSTEADY.reduce((text, pattern) => text.replace(pattern, ""), oneLine(line, 500));
}

function splitOutput({ output }: CommandEntry): string[] {
  return plainText(output)
    .split("\n")
    .filter((line) => line.trim());
}

/**
 * Says so on a fail that the base shares. It stays a fail, since a feature that was never built is missing on both sides.
 * Only a scenario that the change merely repeats was not asked of this work, and that is no pass either: a person decides.
 */
export function compareFail(row: Row, isInherited: boolean, record: RunRecord): Row {
  if (row.verdict !== "fail" || !isSameOnBase(row.evidence, record, isInherited)) return row;
  const said = { message: row.note, phrase: row.phrase };
  if (!isInherited) {
    const note = say("{0}\nThe base has the same fault. It still fails, since the criterion asks for this.", said);
    return { ...row, sameOnBase: true, ...asNote(note) };
  }
  const note = say("Pre-existing: this scenario is unchanged from the base spec and fails on the base too. {0}", said);
  return { ...row, verdict: "unverifiable", preExisting: true, sameOnBase: true, ...asNote(note) };
}

function asNote(text: Message): Pick<Row, "note" | "phrase"> {
  const { message: note, phrase } = toMessage(text);
  return { note, phrase };
}

/** An observation needs the proof that a fail does. */
export function assessObservation({ note, evidence }: ObservationClaim, record: RunRecord): Assessment {
  return assessClaim({ id: 0, verdict: "fail", note, evidence }, record);
}

/** The observations that hold up, once each. Nothing that decides an outcome reads them. */
export function gateObservations(claims: ObservationClaim[], record: RunRecord): Observation[] {
  const sound = claims.flatMap((claim) => {
    const { evidence, objections } = assessObservation(claim, record);
    const sameOnBase = isSameOnBase(evidence, record) || undefined;
    return objections.length > 0 ? [] : [{ note: claim.note?.trim() ?? "", evidence, sameOnBase }];
  });
  return [...new Map(sound.map((observation) => [observation.note, observation])).values()];
}

/** Two runs word one fault differently, so it is also known by the lines, or else the commands, that it cites. */
export function isSameFault(first: Observation, second: Observation): boolean {
  const cited = ({ evidence: { files, commands, quotes } }: Observation): string =>
    JSON.stringify(files.length > 0 ? files : [commands.map(({ command }) => command), quotes]);
  const isPictured = first.evidence.screenshots.length > 0;
  return first.note === second.note || (!isPictured && cited(first) === cited(second));
}
