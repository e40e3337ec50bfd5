import { isMap, isScalar, isSeq, type Node } from "yaml";
import type { Problem, TaskList } from "../../domain/task";
import type { Field, FrontMatter } from "../front-matter";
import {
  brokenAt,
  findField,
  frontMatterFields,
  listFields,
  nodeRange,
  readProse,
  readText,
  textField,
} from "../front-matter";
import { firstHeading, type MarkdownDocument } from "../markdown/document";
import { readEntries } from "../markdown/entries";
import { describe, findSections } from "../markdown/sections";
import { isImplementerName } from "../markdown/vocabulary";
import { fileStem } from "../paths";
import { createTask, type UnnumberedCriterion, withoutAbsent } from "../task";
import { plainKey } from "../text";

/** One element of the acceptance list. Offsets point into the front matter's source. */
export interface NativeEntry {
  text: string;
  check?: string;
  context?: string;
  ticked?: boolean;
  range: [number, number];
  textRange: [number, number];
}

export const NATIVE_TICK = /^(?:\[([ xX~])\]|(✅))\s+(?=\S)/;

export function readNative(document: MarkdownDocument, matter: FrontMatter): TaskList {
  const { file } = document;
  const criteria = nativeEntries(matter).map(
    ({ text, check, context, ticked, range }): UnnumberedCriterion =>
      withoutAbsent({
        text,
        file,
        line: matter.lineOf(range[0]),
        endLine: matter.lineOf(range[1] - 1),
        ticked,
        check,
        context,
      }),
  );
  const task = createTask("native", file, {
    id: textField(matter, "id") || fileStem(file),
    title: textField(matter, "title") || firstHeading(document)?.name,
    status: textField(matter, "status"),
    description: describe(document, document.blocks),
    criteria,
    ...frontMatterFields(matter),
  });
  return { tasks: [task], problems: [...misspeltKeys(file, matter), ...strayCriteria(document)] };
}

export function acceptanceField(matter: FrontMatter): Field | undefined {
  return findField(matter, "acceptance", "acceptance_criteria");
}

export function nativeEntries(matter: FrontMatter): NativeEntry[] {
  const value = acceptanceField(matter)?.value;
  if (!value) return [];
  if (isMap(value) && !value.has("text")) {
    throw brokenAt(matter, value, '"acceptance" must be a list: begin each criterion with "- ".');
  }
  if (isScalar(value) && /^[*+•・-] .*\s[*+•・-] /s.test(String(value.value))) {
    throw brokenAt(matter, value, '"acceptance" is one text that holds a list: make it a YAML list with "- ".');
  }
  const nodes = isSeq(value) ? (value.items as Node[]) : [value];
  return nodes.map((node) => readEntry(matter, node)).filter((entry) => entry.text);
}

function readEntry(matter: FrontMatter, node: Node): NativeEntry {
  const range = nodeRange(matter, node);
  if (!isMap(node) || !(node.has("text") || node.has("check"))) {
    return { ...readWording(matter, node), range, textRange: range };
  }
  const text = node.get("text", true);
  const unknown = node.items.find((pair) => !/^(text|check|context|id)$/.test(String(pair.key)));
  if (!text || unknown) {
    throw brokenAt(
      matter,
      node,
      'A criterion with keys takes "text", "check" and "context" only, and needs its "text".',
    );
  }
  const [check, context] = ["check", "context"].map((key) => {
    const value = node.get(key, true);
    return (value && readText(matter, value, key)) || undefined;
  });
  return { ...readWording(matter, text), check, context, range, textRange: nodeRange(matter, text) };
}

function readWording(matter: FrontMatter, node: Node): Pick<NativeEntry, "text" | "ticked"> {
  const text = isScalar(node) ? readProse(matter, node) : readText(matter, node, "acceptance");
  // A block scalar is taken to the letter, which lets a criterion begin with what looks like a tick.
  const tick = isScalar(node) && node.type === "BLOCK_LITERAL" ? null : NATIVE_TICK.exec(text);
  return tick ? { text: text.slice(tick[0].length), ticked: /[xX✅]/.test(tick[0]) } : { text };
}

function strayCriteria(document: MarkdownDocument): Problem[] {
  const message = 'The criteria under this heading are not read: move them to "acceptance" in the front matter.';
  const stray = findSections(document).find((section) => {
    const isReport = section.parents.some((index) => isImplementerName(document.blocks[index]?.name ?? ""));
    return !section.isDefinitionOfDone && !isReport && readEntries(document, section).length > 0;
  });
  return stray ? [{ file: document.file, line: stray.title.start + 1, message }] : [];
}

const NEAR_MISSES: [RegExp, string][] = [
  [/^(acc?ept\w*|criteri\w+)$/, "acceptance"],
  [/^(scopes|inscope)$/, "scope"],
  [/^(outscope|outofscopes|notinscope)$/, "out_of_scope"],
  [/^(verify|verification(command)?|verifycommands?|commands)$/, "verification_commands"],
];

/** Unknown keys belong to other tools, but one that is nearly ours would drop a rule without a word. */
function misspeltKeys(file: string, matter: FrontMatter): Problem[] {
  return listFields(matter).flatMap((field) => {
    const meant = NEAR_MISSES.find(([pattern]) => pattern.test(plainKey(field.key.value)))?.[1];
    if (!meant || field === acceptanceField(matter) || findField(matter, meant)) return [];
    const line = matter.lineOf(field.key.range?.[0] ?? 0);
    return [{ file, line, message: `"${field.key.value}" is not read: name it "${meant}".` }];
  });
}
