import { t } from "@vscode/l10n";
import type { AxisRow, Decision, Outcome, ReportedCheck, Row, Strength } from "../../domain/report";
import type { Usage } from "../../domain/usage";
import { stillFails } from "../../workflow";
import type { Look } from "./tree-row";

/** A stale verdict, a sign-off and a fail that shows no defect each look different, so none is taken for another. */
export function verdictLook(row: Row | AxisRow | undefined, isStale = false): Look {
  if (!row) return { word: t("Not verified"), icon: "circle-large-outline", tone: "quiet" };
  const decidedBy = "decidedBy" in row ? row.decidedBy : undefined;
  if (decidedBy === "not-run") return { word: t("Not run"), icon: "circle-large-outline", tone: "quiet" };
  if (isStale) return { word: t("Stale ({0})", verdictLook(row).word.toLowerCase()), icon: "history", tone: "quiet" };
  if (row.signOff) return { word: t("Signed off"), icon: "person", tone: "person" };
  if (row.overruled) {
    const look = plainVerdictLook(row.verdict);
    return { ...look, word: t("{0} (overruled)", look.word) };
  }
  if ("preExisting" in row && row.preExisting) return { word: t("Pre-existing"), icon: "info", tone: "open" };
  if (decidedBy === "no-evidence") return { word: t("Fail (no evidence)"), icon: "circle-slash", tone: "bad" };
  return plainVerdictLook(row.verdict);
}

export function plainVerdictLook(verdict: Row["verdict"]): Look {
  if (verdict === "pass") return { word: t("Pass"), icon: "pass", tone: "good" };
  if (verdict === "fail") return { word: t("Fail"), icon: "error", tone: "bad" };
  return { word: t("Unverifiable"), icon: "question", tone: "open" };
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

export function outcomeLook(outcome: Outcome): Look {
  if (outcome === "PASS") return { word: t("Pass"), icon: "pass-filled", tone: "good" };
  if (outcome === "NEEDS_WORK") return { word: t("Needs work"), icon: "error", tone: "bad" };
  if (outcome === "NEEDS_HUMAN") return { word: t("Needs a person"), icon: "question", tone: "open" };
  return { word: t("Stopped"), icon: "debug-stop", tone: "open" };
}

export function strengthWords(strength: Strength): string {
  return { read: t("read, not run"), ran: t("ran"), "red-green": t("red on base, green here") }[strength];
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

export function tallyWords(rows: Row[]): string {
  const words = rows.map((row) => verdictLook(row).word.toLowerCase());
  return [...new Set(words)]
    .sort()
    .map((word) => t("{0} {1}", words.filter((each) => each === word).length, word))
    .join(", ");
}
