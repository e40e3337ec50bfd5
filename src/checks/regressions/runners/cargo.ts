import type { TestResult } from "../../../domain/test-results";
import { parse } from "../../tests/reading/parse";
import { child, type Syntax, toCode } from "../../tests/reading/syntax";
import { type Runner, restoreMatches } from "./runner";

/** Stable Rust has no JSON for tests, so this keeps libtest's own report, whose format is fixed. */
const KEEP_REPORT = `
if [ "$1" = test ] && [ -n "$TASKVERIFY_COMPARING" ]; then
  results=$TASKVERIFY_RESULTS/cargo.$$ arguments=()
  unset TASKVERIFY_RESULTS
  for each in "\${@:2}"; do
    case $each in -q | --quiet | --no-fail-fast | --nocapture | --no-capture) ;; *) arguments+=("$each") ;; esac
  done
  CARGO_TARGET_DIR=$SCRATCH/target CARGO_TERM_COLOR=never "$real" test --no-fail-fast "\${arguments[@]}" 2>&1 | tee "$results"
  exit "\${PIPESTATUS[0]}"
fi`;

const TEST_TARGET = /^\[\[test\]\].*(\r?\n(?!\[).*)*/gm;
const SWITCHED_OFF = /^(autotests|test|doctest|harness)\s*=\s*false.*/gm;
const FOR_TESTS = /^# \[ (cfg \( (all \( )?test\b|(\w+ :: )*(test|rstest)\b)/;

export const cargo: Runner = {
  id: "cargo",
  manifest: /^Cargo\.toml$/,
  findCommand: () => "cargo test --workspace",
  mixed: {
    files: /(^|\/)Cargo\.toml$|\.rs$/,
    restore: (base, work, path) => (path.endsWith(".rs") ? restoreInlineTests(base, work) : restoreTargets(base, work)),
  },
  programs: { cargo: KEEP_REPORT },
  read: (text) => text.split(/^ +(?=Running |Doc-tests )/m).flatMap(readTarget),
};

function readTarget(report: string): TestResult[] {
  const heading = /^Running (?:unittests )?(\S+) \(.*[\\/](.+?)-\w+(?:\.exe)?\)|^Doc-tests (\S+)/.exec(report);
  if (!heading) return [];
  const group = heading[3] ? `${heading[3]} documentation` : `${heading[2]} ${heading[1]}`;
  const sections = report.matchAll(/^---- (.+) stdout ----\n([\s\S]*?)(?=^---- |^failures:$|^note: run with)/gm);
  const messages = new Map([...sections].map(([, name, message]) => [name, message]));
  const lines = report.matchAll(/^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)\b/gm);
  const tests = [...lines].map(
    ([, name = "", word]): TestResult => ({
      group,
      // An example in the documentation is named by its line, which any edit above it moves.
      name: name.replace(/ \(line \d+\)$/, "").replaceAll("::", " > "),
      status: word === "ok" ? "passed" : word === "FAILED" ? "failed" : "skipped",
      message: messages.get(name)?.replace(/^thread .* panicked at \S+:$/m, ""),
    }),
  );
  const hasCrashed = !/^test result: /m.test(report) && /^error: test failed/m.test(report);
  return hasCrashed ? [...tests, { group, name: "", status: "failed", message: report.slice(-1000) }] : tests;
}

function restoreTargets(base: string, work: string): string {
  const switchedOff = new Set(base.match(SWITCHED_OFF));
  const switchedOn = work.replace(SWITCHED_OFF, (line) => (switchedOff.has(line) ? line : ""));
  return restoreMatches(TEST_TARGET, base, switchedOn);
}

interface TestItem {
  /** The inline modules around it. */
  module: string;
  start: number;
  end: number;
}

/** Takes the test items out of the work's file, and puts the base's at the end of the modules that they stood in. */
async function restoreInlineTests(base: string, work: string): Promise<string> {
  if (!/\btest\b/.test(base + work)) return work;
  const [before, after] = [await findTestItems(base), await findTestItems(work)];
  const texts = (text: string, items: TestItem[]): string[] => items.map(({ start, end }) => text.slice(start, end));
  if (texts(base, before.items).join() === texts(work, after.items).join()) return work;
  const insertions = [...after.ends].map(([module, end]) => {
    const items = before.items.filter((item) => item.module === module);
    return {
      start: end,
      end,
      text: texts(base, items)
        .map((text) => `\n${text}\n`)
        .join(""),
    };
  });
  return [...after.items.map((item) => ({ ...item, text: "" })), ...insertions]
    .sort((first, second) => second.start - first.start)
    .reduce((text, edit) => text.slice(0, edit.start) + edit.text + text.slice(edit.end), work);
}

async function findTestItems(text: string): Promise<{ items: TestItem[]; ends: Map<string, number> }> {
  const items: TestItem[] = [];
  const ends = new Map([["", text.length]]);
  const visit = (block: Syntax, module: string): void => {
    let attributes: Syntax[] = [];
    for (const node of block.children) {
      if (node.type === "attribute_item") {
        attributes.push(node);
        continue;
      }
      const name = node.type === "mod_item" ? toCode(child(node, "name")) : "";
      const body = name ? child(node, "body") : undefined;
      if (/^tests?$/.test(name) || attributes.some((attribute) => FOR_TESTS.test(toCode(attribute)))) {
        items.push({ module, start: (attributes[0] ?? node).start, end: node.end });
      } else if (body) {
        ends.set(`${module}::${name}`, body.end - 1);
        visit(body, `${module}::${name}`);
      }
      attributes = [];
    }
  };
  visit((await parse(text, "rust")).root, "");
  return { items, ends };
}
