const CRITERION_ID = String.raw`(?:AC|CA|AK)[ _-]?#?\d+(?:[.-]\d+)*[a-z]?`;
const SEPARATOR = String.raw`\s*[:：.)—–-]`;
const SCENARIO = `(?:Acceptance )?(?:Scenario|Sc[ée]nario|Szenario|Escenario|Cen[áa]rio|Criterion|シナリオ|场景|場景|시나리오)`;

/** "AC1:", "**AC-2** —" or "**1.1.3:**" at the start of an item. */
export const ITEM_LABEL = new RegExp(
  [
    String.raw`(?:\*\*|\x60)(?:${CRITERION_ID}|\d+(?:\.\d+)+)(?:${SEPARATOR})?(?:\*\*|\x60)(?:${SEPARATOR})?\s+`,
    String.raw`[[(]${CRITERION_ID}[\])](?:${SEPARATOR})?\s+`,
    String.raw`${CRITERION_ID}(?:\s*[:：]\s*|${SEPARATOR}\s+)`,
  ].join("|"),
);

const CRITERION_HEADING = new RegExp(
  String.raw`^\W{0,6}?(?:${CRITERION_ID}|${SCENARIO}(?:\s*#?\d[\d.]*[a-z]?|(?=\s*[:：])))(?![A-Za-z\d])(?:\*\*|\])?(?:${SEPARATOR})?(?:\*\*)?\s*`,
  "iu",
);

const TITLE_ID =
  /^(?:(?:user )?story|task|ticket|issue|feature|タスク|ストーリー|任务)\s*#?(\d+[a-z]?(?:[.-]\d+[a-z]?)*)(?![\w-])|^(?:(?:user )?story |task )?\[?([A-Z][A-Z\d]{0,11}(?:-[A-Z]+)*[-_]\d+(?:[.-]\d+)*[a-z]?)\]?(?![\w-])/i;
const TITLE_LABEL =
  /^(?:feature specification|specification|spec|change(?: proposal)?|proposal|prd|task|story|feature|requirements(?: document)?|機能仕様書?|タスク|功能规格(?:说明)?书?|功能规范|变更|提案)\s*[:：]\s*/i;
const TITLE_TICK =
  /\s*(?:[✅☑✔✓⬜☐🚧]\ufe0f?(?:\s*[(（]?(?:done|completed?|完了|已完成)[)）]?)?|\[[ xX~]\]|[([](?:done|completed?|完了|已完成)[)\]])\s*/giu;

/** For a heading such as "AC1: Export" or "Scenario: Export", the label and the name after it. */
export function criterionHeading(heading: string): { label: string; name: string } | undefined {
  const label = CRITERION_HEADING.exec(heading)?.[0];
  return label ? { label, name: heading.slice(label.length) } : undefined;
}

/** A task's heading in its parts. Ticking the heading changes neither the id nor the title. */
export function splitTitle(heading: string): { id?: string; title: string; isTicked: boolean } {
  const plain = heading
    .replace(/\s+/g, " ")
    .replace(TITLE_TICK, " ")
    .trim()
    .replace(/^\*\*(.+)\*\*$/, "$1");
  const isTicked = /[✅☑✔✓]|\[x\]|[([](done|completed?|完了|已完成)[)\]]/iu.test(heading);
  const unlabelled = plain.replace(TITLE_LABEL, "");
  const match = TITLE_ID.exec(unlabelled);
  const rest = unlabelled.slice(match?.[0].length);
  // "UTF-8 support" begins with what looks like an id, so one of letters needs a separator or brackets.
  const isId =
    match &&
    (match[1] ||
      match[0].endsWith("]") ||
      /^\s*([:：.—–-]|$)|^(US|TASK|STORY)-/.test(rest || ":") ||
      /^(US|TASK|STORY|T)-/.test(match[0]));
  if (!isId) return { title: unlabelled, isTicked };
  return { id: match[1] ?? match[2], title: rest.replace(/^\s*[:：.—–-]?\s*/, "") || unlabelled, isTicked };
}

const PLACEHOLDER =
  /\{\{[^{}]*\}\}|\$?\{[\w ]+\}|\[[^[\]]*\](?!\()|<[^<>]*>|\.{3}|…|\b(?:TBD|TBA|TODO|N\/A|X{3,})\b|未定|待定/gi;
const FRAME = /\b(?:given|when|then|and|if|while|where|the|system|shall|must)\b|前提|実行|結果|もし|ならば|[^\p{L}]/giu;

/** Whether nothing of a template's blanks has been filled in, as in "Given [state], Then [outcome]". */
export function isPlaceholder(text: string): boolean {
  if (/^(?:(?:acceptance )?criteri(?:on|a) ?\d+|none|なし|无|no acceptance criteria defined)\.?$/i.test(text))
    return true;
  const filled = text.replace(PLACEHOLDER, "");
  return text === "" || (filled !== text && !text.includes("`") && filled.replace(FRAME, "") === "");
}
