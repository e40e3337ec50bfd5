import { namedLike } from "../markdown/vocabulary";

/** The whole name, with at most an aside, a translation or a second name after it. */
const named = (...names: string[]): ((heading: string) => boolean) =>
  namedLike(new RegExp(`^(?:${names.join("|")})(?:\\s*(?:$|[(（[:：/|?？.—–]|- |(?:and|&) ))`, "iu"));

export const isSuccessName = named(
  "(?:success|exit) (?:criteri(?:a|on)|conditions?)|definition of success|done (?:means|looks like)",
  "what (?:done|success) (?:means|looks like)",
  "成功の?(?:基準|条件)|成功(?:标准|標準)|성공 ?기준|crit[èe]res de (?:succès|réussite)|erfolgskriterien",
  "criterios de [ée]xito|crit[ée]rios de sucesso",
);

export const isExpectedName = named(
  "(?:describe )?(?:the |your )?(?:expected|desired)(?: (?:behaviou?rs?|results?|outcomes?|output|end state))?",
  "what (?:did|do) you expect(?: to (?:see|happen))?(?: instead)?|what you expected(?: to happen)?",
  "what (?:is|was) (?:the )?expected(?: (?:behaviou?r|result))?|what should (?:happen|have happened)",
  "期待(?:する|される)(?:動作|挙動|結果)|期待(?:値|結果|動作)|[预期][期望]的?(?:行为|结果)|(?:기대|예상) ?(?:동작|결과)",
  "(?:comportement|résultat) attendu|erwartetes (?:verhalten|ergebnis)|(?:comportam[ie]+nto|resultado) esperado",
);

export const isRequirementsName = named(
  "(?:(?:non-)?functional )?requirements",
  "(?:機能)?要件|(?:功能)?需求|요구 ?사항|exigences|anforderungen|requisitos",
);

/** GitHub's form for a feature asks this where its form for a bug asks what was expected. */
export const isWishName = named("describe the solution you(?:['’]d| would) like");

export const isGoalsName = named(
  "to-?dos?|やること|goals?|objectives?|deliverables(?: \\w+)*|目標|ゴール|目标|목표|objectifs?|ziele?|objetivos?",
);

export const isEdgeCasesName = named("(?:edge|error|corner) cases|エッジケース");

export const isVerificationName = named(
  "(?:(?:manual|automated|final|end-to-end) )?(?:verification|validation|testing)(?: (?:plan|steps|checklist|strategy))?",
  "test plan|how to (?:verify|test|validate)|verify",
  "(?:検証|確認)(?:方法|手順|項目)?|動作確認|验证(?:方式|方法|步骤)?|검증(?: ?방법)?|vérification|verificaci[óo]n|verifica[çc][ãa]o",
);

/** The other parts of a report. They end the part before them, however they are marked up. */
export const isReportName = named(
  "(?:actual|current|observed)(?: (?:behaviou?r|results?|outcome|output))?|what (?:actually )?happened(?: instead)?",
  "(?:steps )?to reproduce|repro(?:duction)?(?: steps)?|steps|describe the bug|environment|screenshots|logs?",
  "additional (?:context|info(?:rmation)?)|versions?|out of scope|non-goals",
  "実際の(?:動作|挙動|結果)|再現手順|環境|实际(?:行为|结果)|复现步骤",
);

/** A part of a form whose boxes are about the reporter or the kind of report, and not about the product. */
export const isFormName = named(
  "before (?:you )?(?:fil|submit|post|open|creat)\\w*.*|pre-?(?:requisites|flight.*|submission.*|checks?)",
  "(?:issue|pr|pull request|submission|contributor|author|reviewer|review|readiness|standards|(?:pre-)?merge|dod) checklist|code of conduct|terms|confirmations?",
  "is there an existing .*|are you willing .*|would you like to .*|contributi(?:on|ng)|participation|search before asking",
  "(?:types? of (?:changes?|issue|request)|(?:issue|change|pr|request) type)|i['’]m submitting a.*|this is a.*",
);

/** A form has choices under these, and a plan has work to do. */
export const isChoiceName = named(
  "(?:affected )?(?:platforms?|browsers?|components?|packages?|areas?|operating systems?)(?: affected)?|priority|severity|environment",
  "checks|validations",
);

const DECLARATION =
  /^[*_\s]*(?:yes\b|no,|I(?:['’](?:ve|m|d|ll)| (?:have|had|am|agree|confirm|understand|acknowledge|accept|would|will|did|read|can reproduce|\w+ed))\b|my (?:code|changes?|pr|commits?)\b|this (?:issue|bug|feature request|request|pr|pull request|is not) )|code of conduct|contribut(?:ing|ion|or) (?:guide|licen[sc]e)|existing issues|\bduplicates? (?:issue|report)|我(?:已|同意|确认|愿意)|(?:確認し|検索し|読み|同意し)ま[しす]/i;

/** Beside a box: what the reporter declares or is asked, such as whether they searched first. */
export function isDeclaration(text: string): boolean {
  return DECLARATION.test(text) || /[?？]$/.test(text);
}

/** What a form writes for an empty answer, and the hints of GitHub's own templates. */
export function isFormHint(text: string): boolean {
  return /^(?:[_*]?No response[_*]?|A clear and concise description of [^\n]*|(?:Add any other context|If applicable, add screenshots) [^\n]*)$/i.test(
    text.trim(),
  );
}

/** Such as "It works properly", which says nothing without the rest of the report. */
export function isVague(text: string): boolean {
  const isShort = text.length < 40 && /\b(?:properly|correctly|works?|as expected|no errors?|not crash)\b/i.test(text);
  // Bytes, since one Japanese or Chinese character says as much as several letters.
  return isShort || Buffer.byteLength(text.replace(/\P{L}/gu, "")) < 15;
}

const CHORE_COMMAND =
  /`[^`]*\b(?:tests?|pytest|vitest|jest|lint|eslint|ruff|mypy|clippy|fmt|format|build|check|typecheck|tsc|vet)\b[^`]*`/gi;
const CHORE_WORDS =
  /\b(?:run|runs|running|re-?run|ensure|verify|confirm|make|sure|that|the|all|any|no|new|existing|full|unit|integration|e2e|tests?|tasks?|steps?|suite|lint(?:er|ing)?|types?|typescript|type-?check(?:ing)?|checks?|builds?|compil\w+|ci|code|review(?:ed)?|docs|documentation|updated?|added|written|merged|deployed|staging|main|peer|changelog|coverage|pr|approved|still|should|must|pass(?:es|ing|ed)?|succeeds?|successful(?:ly)?|green|clean(?:ly)?|errors?|warnings?|regressions?|with(?:out)?|and|is|are|to|in|it|npm|pnpm|yarn|cargo|go)\b/gi;

/** Such as "`npm test` passes", or a template's "Task 1": it would hold of any change, so it does not say what this one is for. */
export function isChore(text: string): boolean {
  return !/\p{L}/u.test(text.replace(CHORE_COMMAND, "").replace(CHORE_WORDS, ""));
}
