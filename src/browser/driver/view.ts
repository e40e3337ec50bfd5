import { diffArrays } from "diff";
import type { Page } from "playwright-core";
import { count, cut } from "../../domain/text";
import { type Markup, readMarkup } from "./in-page";

/** A page at one moment. */
export interface View extends Markup {
  url: string;
  title: string;
  /** The lines of its accessibility snapshot. */
  outline: string[];
  /** The line of the element that has the focus. It is kept apart, since nearly every action moves it. */
  focus: string;
}

const LONGEST_OUTLINE = 12_000;
const ACTIVE = / \[active\](?= \[)/;
const MOST_TAGS = 30;
const REF = / \[ref=\w+\]/;

export async function captureView(page: Page): Promise<View> {
  const lines = (await page.ariaSnapshot({ mode: "ai" })).split("\n");
  const outline = lines.map((line) => line.replace(ACTIVE, ""));
  const focused = outline[lines.findLastIndex((line) => ACTIVE.test(line))];
  const focus = focused?.startsWith(" ") ? focused.replace(/^\s*- |(?<=\[ref=\w+\]).*/g, "") : "the page itself";
  return { url: page.url(), title: await page.title(), outline, focus, ...(await page.evaluate(readMarkup)) };
}

export function describeWhole(view: View, outline = view.outline): string[] {
  const blanks = view.blanks.map((blank) => `Drawn, but not in the snapshot: ${cut(blank, 400)}`);
  return [...heading(view), ...shortened(outline), ...blanks];
}

/** What differs, so that a long run of actions does not pay for the same page each time. */
export function describeChange(before: View | undefined, after: View, step: string): string[] {
  if (!before || before.url !== after.url) return describeWhole(after);
  const parts = diffArrays(before.outline, after.outline, { timeout: 500 });
  const changed = parts?.flatMap(({ added, removed, value }) =>
    added || removed ? value.map((line) => `${added ? "now:" : "was:"} ${line.trim()}`) : [],
  );
  // A grid or a chart changes in ways that the accessibility tree does not show.
  const tags = Object.entries(after.tags).flatMap(([place, tag]) =>
    place in before.tags && before.tags[place] !== tag ? [cut(tag, 240)] : [],
  );
  const isSmall = changed && condensed(changed).length <= condensed(after.outline).length;
  return [
    ...(isSmall ? [...heading(after), ...shortened(changed)] : describeWhole(after)),
    ...(tags.length > 0
      ? [`Attributes changed on ${count(tags.length, "element")}:`, ...tags.slice(0, MOST_TAGS)]
      : []),
    ...(tags.length > MOST_TAGS ? [`and ${tags.length - MOST_TAGS} more`] : []),
    ...(changed?.length === 0 && tags.length === 0
      ? [`No text or attribute changed after: ${step}`, "(Canvas drawing and CSS effects show only in a screenshot.)"]
      : []),
  ];
}

function heading({ url, title, focus, overflow }: View): string[] {
  const wide = overflow > 0 ? [`The page is ${overflow} pixels wider than the window.`] : [];
  return [`Page: ${cut(url, 300)} ${JSON.stringify(cut(title, 200))}; focus on ${cut(focus, 120)}`, ...wide];
}

function shortened(lines: string[]): string[] {
  const all = condensed(lines).map((line) => cut(line, 2000));
  let room = LONGEST_OUTLINE;
  const kept = all.filter((line) => {
    room -= line.length + 1;
    return room >= 0;
  });
  const rest = all.length - kept.length;
  return rest > 0 ? [...kept, `[${count(rest, "more line")}; give snapshot or inspect a target to see a part]`] : kept;
}

/** A run of lines that differ only in their refs, as the cells of an empty grid do, is given by its ends. */
function condensed(lines: string[]): string[] {
  const runs: string[][] = [];
  for (const line of lines) {
    const run = runs.at(-1);
    if (run && run[0]?.replace(REF, "") === line.replace(REF, "")) run.push(line);
    else runs.push([line]);
  }
  return runs.flatMap((run) =>
    run.length > 5 ? [...run.slice(0, 1), `[${run.length - 2} more like it]`, ...run.slice(-1)] : run,
  );
}
