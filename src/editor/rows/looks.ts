import { t } from "@vscode/l10n";
import type { Message } from "../../domain/message";
import type { AxisRow, Decision, Report, ReportedCheck, Row, Strength } from "../../domain/report";
import type { Usage } from "../../domain/usage";
import {
  countVerdicts,
  countWords,
  joinWords,
  nameVerdict,
  RESULT_WORDS,
  type ResultState,
  STRENGTH_WORDS,
  VERDICT_WORDS,
  verdictState,
} from "../../reports/words";
import { stillFails } from "../../workflow";
import { inOwnLanguage } from "./core-messages";
import type { Look, Tone } from "./tree-row";

type Shape = Omit<Look, "word">;

const VERDICT_SHAPES: Record<keyof typeof VERDICT_WORDS, Shape> = {
  pass: { icon: "pass", tone: "good" },
  fail: { icon: "error", tone: "bad" },
  unverifiable: { icon: "question", tone: "open" },
  signedOff: { icon: "person", tone: "person" },
  preExisting: { icon: "info", tone: "open" },
  noEvidence: { icon: "circle-slash", tone: "bad" },
  notRun: { icon: "circle-large-outline", tone: "quiet" },
};

const RESULT_SHAPES: Record<ResultState, Shape> = {
  PASS: { icon: "pass-filled", tone: "good" },
  NEEDS_WORK: VERDICT_SHAPES.fail,
  NEEDS_HUMAN: VERDICT_SHAPES.unverifiable,
  ERROR: { icon: "debug-stop", tone: "open" },
  STALE: { icon: "history", tone: "quiet" },
  PARTIAL: { icon: "circle-large", tone: "quiet" },
};

/** What has no tone is still being decided. */
const WORST_FIRST: (Tone | undefined)[] = ["bad", undefined, "open", "quiet", "person", "good"];

export function translated({ message, phrase }: Message): string {
  return inOwnLanguage(message, phrase);
}

export function verdictLook(row: Row | AxisRow | undefined, isStale = false): Look {
  if (!row) return { ...VERDICT_SHAPES.notRun, word: t("Not verified") };
  const [state, word] = [verdictState(row), translated(nameVerdict(row))];
  if (isStale && state !== "notRun") return { ...RESULT_SHAPES.STALE, word: t("Stale ({0})", word.toLowerCase()) };
  return { ...VERDICT_SHAPES[state], word };
}

export function plainVerdictLook(verdict: keyof typeof VERDICT_WORDS): Look {
  return { ...VERDICT_SHAPES[verdict], word: translated(VERDICT_WORDS[verdict]) };
}

export function outcomeLook(state: ResultState): Look {
  return { ...RESULT_SHAPES[state], word: translated(RESULT_WORDS[state]) };
}

export function checkLook(check: ReportedCheck): Look {
  if (stillFails(check)) return plainVerdictLook("fail");
  if (check.findings.some(({ severity, waiver }) => severity === "warn" && !waiver)) return warningLook();
  if (check.findings.length > 0) return waivedLook();
  if (check.status === "pass") return plainVerdictLook("pass");
  return check.status === "warn" ? warningLook() : { word: t("Skipped"), icon: "debug-step-over", tone: "quiet" };
}

export function warningLook(): Look {
  return { word: t("Warning"), icon: "warning", tone: "open" };
}

export function waivedLook(): Look {
  return { word: t("Waived"), icon: "person", tone: "person" };
}

export function strengthWords(strength: Strength): string {
  return translated(STRENGTH_WORDS[strength]);
}

export function endingWords(exitCode: number | null): string {
  return exitCode === null ? t("did not finish") : t("exit {0}", exitCode);
}

/** An unknown price is never shown as zero. */
export function costWords({ costUsd, requests }: Pick<Usage, "costUsd" | "requests">): string {
  if (costUsd !== null) return moneyWords(costUsd);
  return requests === 1 ? t("1 request, cost unknown") : t("{0} requests, cost unknown", requests);
}

export function moneyWords(costUsd: number | null): string {
  if (costUsd === null) return t("cost unknown");
  return costUsd > 0 && costUsd < 0.005 ? t("under $0.01") : `$${costUsd.toFixed(2)}`;
}

export function decisionWords({ by, at, reason }: Decision): string {
  return t("{0} on {1}: {2}", by, at.slice(0, 10), reason);
}

export function filesWords(amount: number): string {
  return amount === 1 ? t("1 changed file") : t("{0} changed files", amount);
}

export function tallyWords(report: Pick<Report, "criteria" | "stale">): string {
  return translated(countVerdicts(report.criteria, report)).toLowerCase();
}

/** For a row that stands over others: the shape of the worst, and how many have each word. It is green only if all are. */
export function groupLook(looks: Look[]): Look {
  const worst = WORST_FIRST.map((tone) => looks.find((look) => look.tone === tone)).find(Boolean);
  const word = translated(joinWords(countWords(looks.map((look) => ({ message: look.word }))))).toLowerCase();
  const isPartly = worst?.tone === "quiet" && looks.some(({ icon }) => icon !== worst.icon);
  return { ...(worst && !isPartly ? worst : RESULT_SHAPES.PARTIAL), word };
}
