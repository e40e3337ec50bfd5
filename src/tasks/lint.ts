import { type Message, say } from "../domain/message";
import { isGlob, matcherFor } from "../domain/scope";
import type { Task } from "../domain/task";
import { isPlaceholder } from "./markdown/vocabulary";
import { comparable } from "./text";

export interface LintFinding extends Message {
  rule: WordingRule | "duplicate" | "no-criteria" | "empty-scope";
  file: string;
  line: number;
  /** Absent for a finding about the task as a whole. */
  criterion?: number;
}

/** Finds criteria that no verifier could decide and, given `files`, scopes that match none. It stays quiet when unsure. */
export function lintTask(task: Task, { files }: { files?: string[] } = {}): LintFinding[] {
  const findings: LintFinding[] = [];
  const report = (rule: LintFinding["rule"], message: Message): void => {
    findings.push({ rule, file: task.file, line: task.line, ...message });
  };
  if (task.criteria.length === 0) report("no-criteria", say("This task has no acceptance criteria: add at least one."));

  const seen = new Map<string, number>();
  for (const { id, text, context, file, line } of task.criteria) {
    const plain = comparable(text).toLowerCase();
    const wording = `${context} ${plain.replace(/[.。]$/, "")}`;
    const first = seen.get(wording);
    if (!first) seen.set(wording, id);
    const fault = first
      ? { rule: "duplicate" as const, ...say("This repeats criterion {0}: delete one.", first) }
      : lintWording(text);
    if (fault) findings.push({ ...fault, file, line, criterion: id });
  }

  if (!files) return findings;
  const unmatched = (globs: string[]): string[] =>
    globs.filter((glob) => isGlob(glob) && !glob.startsWith("!") && !files.some(matcherFor([glob])));
  for (const glob of unmatched(task.scope))
    report("empty-scope", say('The scope "{0}" matches no file: correct it, unless the task creates it.', glob));
  for (const glob of unmatched(task.outOfScope))
    report("empty-scope", say('The out-of-scope "{0}" matches no file: check its spelling.', glob));
  return findings;
}

type WordingRule = "placeholder" | "unobservable" | "vague" | "two-claims";

const LONGEST_READ = 2000;

const PLACEHOLDER =
  /\b(?:TBD|TBA|FIXME|XXX+)\b|^TODO\b|\bTODO[:：]|\[(?:NEEDS CLARIFICATION|TODO|insert |describe |specific |expected |initial state|action\])[^\]]*\]?|\?{3,}|lorem ipsum|要確認|要検討|未定(?![義ー])|[〇○]{2}|あとで書く/;

/** The whole criterion says only that the thing works, or that work was done on it. */
const UNOBSERVABLE = [
  /^(?:the |all |this )?(?:it|everything|feature|code|app|application|system|implementation|change|functionality)s? (?:should |must )?(?:works?|functions?|(?:is|are|be) (?:done|complete[d]?|implemented|working|finished|ready|good|correct|fine))(?: (?:fine|well|correctly|properly|as expected))?\.?$/i,
  /^(?:investigate|consider|think about|look into|explore|research|understand|try to|make sure it works|improve|optimi[sz]e|clean up|polish)\b/i,
  /^(?:done|works|working|finished|complete|no bugs|looks good)\.?$/i,
  /^(?:(?:機能|全て|すべて)が)?(?:正常に|正しく|ちゃんと|問題なく)?(?:動く|動作する|完了する|実装され(?:る|ている)|実装する)(?:こと)?。?$/,
  /を(?:検討|調査|考慮|意識|改善|最適化)する(?:こと)?。?$/,
];

/** Words of judgement. Each is vague only where the criterion gives nothing to measure it by. */
const VAGUE =
  /\b(?:user[- ]friendly|intuitive(?:ly)?|seamless(?:ly)?|robust|performant|elegant|nice(?:ly)?|easy to (?:use|read|understand|maintain)|reasonabl[ey]|(?:appropriate|adequate|sufficient)(?:ly)?|gracefully|as (?:needed|appropriate|expected)|(?:if|where) (?:possible|appropriate)|best practices|high[- ]quality|maintainable|scalable|(?:is|are|be|feels?|looks?) (?:very |really )?(?:fast|quick|good|better|modern|smooth|efficient)|(?:works?|functions?|behaves?|handled|handles \w+) (?:correctly|properly|well)|(?:loads?|responds?|runs?) (?:quickly|fast))(?![\w-])|使いやす[いくさ]|[分わ]かりやす[いく]|見やす[いく]|適切[なに]|適宜|いい感じ|なるべく|できるだけ|可能な限り|必要に応じて|十分[なに]|直感的|高速[にで]|スムーズ[にな]|柔軟[にな]|ちゃんと|きちんと|問題なく|(?:正しく|正常に)動/i;
const OPEN_ENDED = /\betc\b\.?(?=\s*$)|\band so on\b|\band\/or\b|(?:など|等)。?$/i;
const MEASURE = /\d|[０-９]|\bby \w+ing\b|\bsuch as\b|\be\.g\.|[:：(（]|§/;

/** "And" mostly joins the parts of one outcome, so only the ways of adding a second claim count. */
const SECOND_CLAIM =
  /\b(?:and also|and additionally|and separately)\b|[.;] +(?:Also|Additionally|In addition|Furthermore|Separately)\b|。\s*(?:また|さらに|加えて|あわせて)[、,]?|こと[。、]\S.*こと。?$/i;
const TWO_DUTIES = /\b(?:must|should)\b[^.;\n]*,? and (?:the|an?|all|every) [^.;\n,]{1,40}\b(?:must|should)\b/i;

/** What is wrong with one criterion's wording: the gravest fault only, since mending it usually mends the rest. */
export function lintWording(text: string): (Message & { rule: WordingRule }) | undefined {
  const fault = (rule: WordingRule, message: Message) => ({ rule, ...message });
  // Quoted text and code are what the product must show, not the writer's own words.
  const prose = text
    .slice(0, LONGEST_READ)
    .replace(/```[\s\S]*?```|`[^`\n]*`|"[^"\n]*"|“[^”\n]*”|「[^」\n]*」/g, "§")
    .replace(/\*\*/g, "");
  const blank = isPlaceholder(text) ? text : PLACEHOLDER.exec(prose)?.[0];
  if (blank) return fault("placeholder", say('"{0}" is a placeholder: write what must be true.', blank));

  const hasMeasure = MEASURE.test(prose);
  if (!hasMeasure && UNOBSERVABLE.some((pattern) => pattern.test(prose)))
    return fault("unobservable", say("Nothing here can be observed: say what someone does and what they then see."));
  const vague = OPEN_ENDED.exec(prose)?.[0] ?? (hasMeasure ? undefined : VAGUE.exec(prose)?.[0]);
  if (vague)
    return fault("vague", say('"{0}" can be judged either way: name the result, limit or cases that you mean.', vague));

  if (SECOND_CLAIM.test(prose) || TWO_DUTIES.test(prose))
    return fault("two-claims", say("This makes two claims that can fail apart: give each a criterion of its own."));
  return undefined;
}
