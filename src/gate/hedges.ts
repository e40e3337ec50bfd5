const HEDGES = [
  /\b(probably|presumably|perhaps|likely|hopefully|arguably)\b/i,
  /\b(should|would|ought to) (still |also )?(work|be fine|be ok(ay)?)\b/i,
  /\b(seems|appears|looks) to (work|be correct|be fine|handle)\b/i,
  /\b(I|we) (assume|believe|guess|think)\b|\bassuming\b/i,
  /\b(could ?n[o']t|did ?n[o']t|unable to) (fully |actually )?(verify|test|confirm|check)\b|\b(untested|not tested)\b/i,
  /\b(minor|small|slight) (issue|bug|flaw|defect|problem|gap|caveat)s?\b/i,
  /\b(good enough|mostly works|partially (works|implemented|met))\b/i,
  /\b(fine|acceptable|ok(ay)?) for (now|a first|an? (MVP|initial|prototype)|v1)\b|\b(may|might) be (intended|intentional)\b/i,
  /\b(but|although|though|however,?) (it |this |that )?(still )?(crashes|breaks|is broken|is wrong|does ?n[o']t work)\b/i,
  /おそらく|恐らく|たぶん|と思われ|かもしれ|はずで|未確認|確認できな|確認していな|軽微な(問題|不具合)|概ね|おおむね|許容範囲/,
];

/** The words with which a passing note doubts itself or excuses a fault. Quotations and the criterion's own words don't count. */
export function findHedge(note: string, criterion: string): string | undefined {
  const ownWords = note.replace(/`[^`]*`|"[^"]*"|「[^」]*」/g, " ");
  return HEDGES.map((hedge) => hedge.exec(ownWords)?.[0]).find(
    (words) => words !== undefined && !criterion.toLowerCase().includes(words.toLowerCase()),
  );
}
