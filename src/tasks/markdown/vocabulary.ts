const ACCEPTANCE = [
  "acceptance[ -]?(?:criteri(?:a|on|as)|scenarios?|conditions?|requirements)",
  "acceptance",
  "(?:completion|done) criteria|conditions of satisfaction|done when",
  "(?:受け?入れ?|検収)の?(?:基準|条件|シナリオ|要件)|(?:完了|達成|合格)の?(?:条件|基準)|アクセプタンス・?クライテリア",
  "[验驗]收(?:标准|標準|条件|條件|准则|準則|场景|場景|情境|要求)|接受(?:标准|標準)|完成(?:标准|標準|条件|條件)",
  "(?:인수|수락|수용|승인|완료) ?(?:기준|조건|시나리오)",
  "(?:crit[èe]res?|sc[ée]narios?|conditions?) d['’ ]\\s?accepta(?:tion|nce)|crit[èe]res de recette",
  "(?:akzeptanz|abnahme|annahme)-?(?:kriteri(?:en|um)|szenarien)",
  "(?:criterios?|escenarios?|condiciones) de aceptaci[óo]n",
  "(?:crit[ée]rios?|cen[áa]rios?) de aceit(?:a[çc][ãa]o|e)",
  "(?:criteri|scenari) (?:di |d['’])accettazione",
  "acceptatie-?(?:criteria|scenario['’]?s)|acceptanskriterier|acceptkriterier|akseptansekriterier",
  "(?:kryteria|scenariusze) akceptacji|akceptační kritéria|hyväksymiskriteerit",
  "(?:критерии|сценарии) при[её]мки|критерії прийняття",
].join("|");

const DEFINITION_OF_DONE =
  "definition of done|dod|完了の?定義|doneの定義|完成的?定[义義]|완료 ?정의|d[ée]finition (?:de|du) (?:termin[ée]|fini|done)|definici[óo]n de (?:hecho|terminado)|defini[çc][ãa]o de (?:pronto|feito)|definizione di fatto";

/** What may follow the name: an aside or a translation, but not a word that changes its meaning, as "checklist" does. */
const SUFFIX = "(?:\\s*(?:$|[(（[:：/|—–-]|(?:for|and|&) |一覧$|\\d[\\d.]*$))";

const ACCEPTANCE_NAME = new RegExp(
  `^(?:(?:functional|technical|overall|final|story|feature|detailed|user|general) |機能|全体の?|总体|整体|功能)?(?:${ACCEPTANCE})${SUFFIX}|^(?:acs?|acceptance criteria checklist)$`,
  "iu",
);
export const isDefinitionOfDoneName = namedLike(new RegExp(`^(?:${DEFINITION_OF_DONE})(?: checklist)?${SUFFIX}`, "iu"));
const MENTION = new RegExp(`${ACCEPTANCE}|${DEFINITION_OF_DONE}|# ACs?\\b`, "i");

/** A heading about the criteria, in which someone reports on them. */
const REPORT =
  /(?:[(（[:：/|—–-]|and|&)\s*(?:status|results?|coverage|mapping|met|verified|evidence|validation|review|traceability|結果|確認結果)\s*[)）\]]?$/i;

/** A section in which an implementer plans the work or reports on it. */
export const isImplementerName = namedLike(
  /\b(implementation (plan|notes?|summary|details|log|status|steps|approach|report|results?|phase|findings|complete\w*)|plan|sub-?tasks?|progress|(work|change|debug|session|activity) ?logs?|(dev|developer|agent|completion|review|technical) (agent )?(notes?|record|summary|report)|final (summary|report)|summary of (changes|work)|changes made|what (i|we|was|has been) (did|done|changed|built|implemented)|work (done|completed)|files? (list|changed|modified)|(modified|changed) files|(test|qa|verification|validation) (results?|evidence|report)|(code|developer|self)[ -]review|review (findings|follow-ups)|checklist|execution (flow|status)|hand-?off|retrospective|lessons learned|learnings)\b|^(implementation|tasks?|to-?do|status|log|results?|outcome|resolution|solution|changes|comments|review|verification|evidence|done|completed?|completion|updates?|history)$|実装(メモ|ノート|計画|内容|結果|方針|手順|ログ|記録)|作業(メモ|ログ|内容|記録|報告)|完了(報告|メモ)|対応(内容|結果)|変更(履歴|ファイル)|(テスト|検証|確認)結果|進捗|^計画|サブタスク|^タスク$|实[现施](计划|笔记|说明|记录|总结|步骤)|开发(记录|笔记)|完成(情况|总结|记录)|进度|测试结果|子任务|구현 ?(계획|노트|내용)|진행 ?상황|(notes?|plan) d['’]impl[ée]mentation|avancement|(umsetzungs|implementierungs)(plan|notizen|hinweise)|fortschritt|(notas|plano?) de implementa|progres+o|(note|piano) di implementazione/i,
);

/** These open a request as often as they close a report. */
export const isAmbiguousName = namedLike(
  /^((executive )?summary|findings|notes?|メモ|まとめ|備考|总结|备注|résumé|zusammenfassung|notizen|resumen|resumo|notas)$/i,
);

export const isRequestName = namedLike(
  /^(description|(user )?story|context|background|overview|problem( statement)?|goals?|non-goals|objectives?|purpose|motivation|why|((non-)?functional )?requirements?|constraints|assumptions|edge cases|examples?|glossary|key entities|(in |out of )?scope|(expected|desired) behaviou?r|steps to reproduce|deliverables|success criteria)\b|^(概要|背景|目的|説明|非?(機能)?要件|仕様|制約|非?スコープ|対象外|エッジケース|描述|目标|需求|范围|约束|contexte|objectifs?|beschreibung|kontext|ziele?|anforderungen|descripción|descrição|descrizione|contexto|objetivos?|requisitos)/i,
);

export const isWhyName = namedLike(
  /^(why|motivation|purpose|目的|動機|なぜ|为什么|动机|pourquoi|warum|por ?qu[eé]|perché)\??$/i,
);

/** Among the criteria, a subheading of exactly these names opens a plan or a report, not a group. */
export const isPlanName = namedLike(
  /^(implementation (plan|notes|summary)|plan|(tasks ?\/ ?)?sub-?tasks|review checklist|final summary|dev notes|実装(計画|メモ)|サブタスク|子任务)$/i,
);

/** A cheap test that spares most Markdown files from being parsed. */
export function mentionsAcceptance(text: string): boolean {
  return MENTION.test(text.normalize("NFC").replace(/[\u00a0\u3000]/g, " "));
}

export function isAcceptanceName(heading: string): boolean {
  const name = normalizeName(heading);
  if (REPORT.test(name) || /^acceptance\s*(and|&|-\S)/i.test(name)) return false;
  return ACCEPTANCE_NAME.test(name) || ACCEPTANCE_NAME.test(/[(（]([^()（）]{6,})[)）]$/.exec(name)?.[1] ?? "");
}

export function namedLike(pattern: RegExp): (heading: string) => boolean {
  return (heading) => pattern.test(normalizeName(heading));
}

/** A heading without its number, emphasis, pictures or final colon. */
function normalizeName(heading: string): string {
  if (/^[A-Za-z]{2,}(?: [A-Za-z]+){0,5}$/.test(heading)) return heading;
  return heading
    .slice(0, 200)
    .normalize("NFC")
    .replace(/[*_`【】]|\p{Extended_Pictographic}|\ufe0f/gu, "")
    .replace(/\s+/g, " ")
    .replace(/^[^\p{L}]*(?:(?:[一二三四五六七八九十]+[、.．]|[IVX]+\.|[A-Z][.)] )\s*)?/u, "")
    .replace(/[\s:：]+$/, "");
}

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
