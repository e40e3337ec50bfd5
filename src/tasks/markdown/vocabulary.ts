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
const DONE_NAME = new RegExp(`^(?:${DEFINITION_OF_DONE})(?: checklist)?${SUFFIX}`, "iu");
const MENTION = new RegExp(`${ACCEPTANCE}|${DEFINITION_OF_DONE}|# ACs?\\b`, "i");

/** A heading about the criteria, in which someone reports on them. */
const REPORT =
  /(?:[(（[:：/|—–-]|and|&)\s*(?:status|results?|coverage|mapping|met|verified|evidence|validation|review|traceability|結果|確認結果)\s*[)）\]]?$/i;

const IMPLEMENTER =
  /\b(implementation (plan|notes?|summary|details|log|status|steps|approach|report|results?|phase|findings|complete\w*)|plan|sub-?tasks?|progress|(work|change|debug|session|activity) ?logs?|(dev|developer|agent|completion|review|technical) (agent )?(notes?|record|summary|report)|final (summary|report)|summary of (changes|work)|changes made|what (i|we|was|has been) (did|done|changed|built|implemented)|work (done|completed)|files? (list|changed|modified)|(modified|changed) files|(test|qa|verification|validation) (results?|evidence|report)|(code|developer|self)[ -]review|review (findings|follow-ups)|checklist|execution (flow|status)|hand-?off|retrospective|lessons learned|learnings)\b|^(implementation|tasks?|to-?do|status|log|results?|outcome|resolution|solution|changes|comments|review|verification|evidence|done|completed?|completion|updates?|history)$|実装(メモ|ノート|計画|内容|結果|方針|手順|ログ|記録)|作業(メモ|ログ|内容|記録|報告)|完了(報告|メモ)|対応(内容|結果)|変更(履歴|ファイル)|(テスト|検証|確認)結果|進捗|^計画|サブタスク|^タスク$|实[现施](计划|笔记|说明|记录|总结|步骤)|开发(记录|笔记)|完成(情况|总结|记录)|进度|测试结果|子任务|구현 ?(계획|노트|내용)|진행 ?상황|(notes?|plan) d['’]impl[ée]mentation|avancement|(umsetzungs|implementierungs)(plan|notizen|hinweise)|fortschritt|(notas|plano?) de implementa|progres+o|(note|piano) di implementazione/i;

/** These open a request as often as they close a report. */
const AMBIGUOUS =
  /^((executive )?summary|findings|notes?|メモ|まとめ|備考|总结|备注|résumé|zusammenfassung|notizen|resumen|resumo|notas)$/i;

const REQUEST =
  /^(description|(user )?story|context|background|overview|problem( statement)?|goals?|non-goals|objectives?|purpose|motivation|why|((non-)?functional )?requirements?|constraints|assumptions|edge cases|examples?|glossary|key entities|(in |out of )?scope|(expected|desired) behaviou?r|steps to reproduce|deliverables|success criteria)\b|^(概要|背景|目的|説明|非?(機能)?要件|仕様|制約|非?スコープ|対象外|エッジケース|描述|目标|需求|范围|约束|contexte|objectifs?|beschreibung|kontext|ziele?|anforderungen|descripción|descrição|descrizione|contexto|objetivos?|requisitos)/i;

const WHY = /^(why|motivation|purpose|目的|動機|なぜ|为什么|动机|pourquoi|warum|por ?qu[eé]|perché)\??$/i;

/** A cheap test that spares most Markdown files from being parsed. */
export function mentionsAcceptance(text: string): boolean {
  return MENTION.test(text.normalize("NFC").replace(/[\u00a0\u3000]/g, " "));
}

export function isAcceptanceName(heading: string): boolean {
  const name = normalizeName(heading);
  if (REPORT.test(name) || /^acceptance\s*(and|&|-\S)/i.test(name)) return false;
  return ACCEPTANCE_NAME.test(name) || ACCEPTANCE_NAME.test(/[(（]([^()（）]{6,})[)）]$/.exec(name)?.[1] ?? "");
}

export function isDefinitionOfDoneName(heading: string): boolean {
  return DONE_NAME.test(normalizeName(heading));
}

/** Whether a section is where an implementer plans the work or reports on it. */
export function isImplementerName(heading: string): boolean {
  return IMPLEMENTER.test(normalizeName(heading));
}

export function isAmbiguousName(heading: string): boolean {
  return AMBIGUOUS.test(normalizeName(heading));
}

export function isRequestName(heading: string): boolean {
  return REQUEST.test(normalizeName(heading));
}

export function isWhyName(heading: string): boolean {
  return WHY.test(normalizeName(heading));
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

/** Among the criteria, a subheading of exactly these names opens a plan or a report, not a group. */
export function isPlanName(heading: string): boolean {
  return /^(implementation (plan|notes|summary)|plan|(tasks ?\/ ?)?sub-?tasks|review checklist|final summary|dev notes|実装(計画|メモ)|サブタスク|子任务)$/i.test(
    normalizeName(heading),
  );
}
