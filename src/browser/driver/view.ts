import { diffArrays } from "diff";
import type { Browser, Locator, Page, PageScreenshotOptions } from "playwright-core";
import { count, cut } from "../../domain/text";
import { type EncodedImage, LARGEST_IMAGE_SIDE, type Operations } from "../actions";
import { type Markup, readMarkup, scrollPosition } from "./in-page";
import { WINDOW } from "./session";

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

/** Past this a page is mostly photographs, which JPEG holds in far less. */
const LARGEST_PNG = 600_000;
const TIMEOUT_MS = 15_000;

/** The window, the page from the scroll position on, or one element, cut to a size that a model's API takes. */
export async function photograph(page: Page, element: Locator | undefined, fullPage: boolean): Promise<EncodedImage> {
  await element?.scrollIntoViewIfNeeded();
  const box = await element?.boundingBox();
  if (!box && !fullPage) return capture(page, {});
  const { x, y, width, height } = box ?? { x: 0, y: 0, ...(page.viewportSize() ?? WINDOW), height: Infinity };
  const clip = {
    x,
    y: y + (await page.evaluate(scrollPosition)),
    width: Math.min(Math.floor(width), LARGEST_IMAGE_SIDE),
    height: Math.min(Math.floor(height), LARGEST_IMAGE_SIDE),
  };
  return capture(page, { fullPage: true, clip });
}

export async function shrink(browser: Browser, image: Parameters<Operations["shrink"]>[0]): Promise<EncodedImage> {
  const scale = Math.min(LARGEST_IMAGE_SIDE / Math.max(image.width, image.height), 1);
  const [width = 1, height = 1] = [image.width, image.height].map((side) => Math.max(Math.floor(side * scale), 1));
  const page = await browser.newPage({ viewport: { width, height } });
  try {
    const style = "position:fixed;inset:0;width:100%;height:100%;object-fit:contain";
    await page.setContent(`<img style="${style}" src="data:${image.mediaType};base64,${image.data}">`);
    await page.evaluate("document.images[0].decode()");
    return await capture(page, {});
  } finally {
    await page.close();
  }
}

async function capture(page: Page, options: PageScreenshotOptions): Promise<EncodedImage> {
  // Hiding the caret would rewrite the style of every field.
  const settings = { ...options, caret: "initial" as const, timeout: TIMEOUT_MS };
  const png = await page.screenshot(settings);
  if (png.length <= LARGEST_PNG) return { mediaType: "image/png", data: png.toString("base64") };
  const jpeg = await page.screenshot({ ...settings, type: "jpeg", quality: 75 });
  return { mediaType: "image/jpeg", data: jpeg.toString("base64") };
}
