import { type Ledger, ledgerEntries } from "../domain/ledger";
import type { Claim } from "../domain/submission";
import { plainText } from "../domain/text";

/** The lines that a verdict quotes, as short as it gave them: the rest of a line may differ on the base for any reason. */
export function listQuotes({ evidence }: Claim): string[] {
  const lines = plainText(`${evidence?.page ?? ""}\n${evidence?.output ?? ""}`).split("\n");
  return lines.map((line) => line.trim()).filter((line) => /[\p{L}\p{N}]/u.test(steady(line)));
}

export function shows(observed: string, quote: string): boolean {
  return steady(observed).includes(steady(quote));
}

/** A quote of this verdict that our own repetition found on the branch's page and not on the base's. */
export function findLackingOnBase(claim: Claim, ledger: Ledger): string | undefined {
  const lacking = ledgerEntries(ledger, "browser").flatMap(({ lackingOnBase = [] }) => lackingOnBase);
  return listQuotes(claim).find((quote) => lacking.includes(quote));
}

/** Refs shift with any element that was added, and a page may be told whole or by what changed. */
function steady(text: string): string {
  return text.replace(/\[ref=\w+\]|^now:/gm, "").replace(/[^\S\n]/g, "");
}
