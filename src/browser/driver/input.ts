import { setTimeout as sleep } from "node:timers/promises";
import type { Locator } from "playwright-core";
import { cut, oneLine } from "../../domain/text";
import type { Action, Repeatable } from "../actions";
import { describeElements } from "./in-page";
import { type Session, WINDOW } from "./session";

const LONGEST_TYPED = 300;
/** Fields that a user sets with a picker, or with keys that depend on the locale. */
const PICKED = /^(date|time|datetime-local|month|week|color|range)$/;

/**
 * Does an action that a user could take, or throws a sentence that says what is missing from it. The step is told to
 * `name` first, because doing it may fail or remove what it was done to.
 */
export async function giveInput(action: Action, session: Session, name: (step: string) => void): Promise<unknown> {
  const page = session.page();
  const place = await nameElement(session, action);
  const button = action.button ?? "left";
  const moves = { steps: action.moves ?? 10 };
  const withButton = button === "left" ? "" : ` with the ${button} button`;
  const on = (word: string): string => (place ? ` ${word} ${place}` : "");
  const element = (): Locator => locate(session, required(action, "target"));
  const moveTo = async (where: Place): Promise<void> => {
    const { x, y } = await findPoint(session, where);
    await page.mouse.move(x, y, moves);
  };

  switch (action.action) {
    case "click": {
      const options = { button, clickCount: action.clicks ?? 1 };
      const position = action.x == null || action.y == null ? undefined : { x: action.x, y: action.y };
      name(`${["", "double-", "triple-"][options.clickCount - 1]}click ${place}${withButton}`);
      if (action.target) return element().click({ ...options, position });
      const { x, y } = await findPoint(session, action);
      return page.mouse.click(x, y, options);
    }
    case "type": {
      const text = required(action, "text");
      name(`type ${quoteTyped(text)}${on("into")}`);
      return action.target ? replaceText(element(), text) : page.keyboard.type(text);
    }
    case "press": {
      const key = required(action, "key").replace(/\bctrl\b/i, "Control");
      name(`press ${key.replace(/(?<=^|\+)\s$/, quoteTyped)}${on("in")}`);
      return (action.target ? element() : page.keyboard).press(key);
    }
    case "select":
      name(`select ${JSON.stringify(required(action, "text"))}${on("in")}`);
      return element().selectOption(required(action, "text"));
    case "upload":
      name(`upload ${required(action, "text")}${on("through")}`);
      return upload(element(), required(action, "text"));
    case "drag": {
      if (!action.to && (action.to_x == null || action.to_y == null))
        throw new Error("drag needs to, or to_x and to_y.");
      const end = { target: action.to ?? action.target, x: action.to_x, y: action.to_y };
      name(`drag from ${place} to ${await nameElement(session, end)}${withButton}`);
      await moveTo(action);
      // Pressing may redraw the page and replace the element, so the end is found first.
      const { x, y } = await findPoint(session, end, false);
      const { width, height } = page.viewportSize() ?? WINDOW;
      await page.mouse.down({ button });
      const isInWindow = x >= 0 && y >= 0 && x < width && y < height;
      return moveTo(isInWindow ? { x, y } : end).finally(() => page.mouse.up({ button }));
    }
    case "hover":
      name(`move the mouse to ${place}`);
      return moveTo(action);
    case "mouse_down":
    case "mouse_up": {
      const way = action.action === "mouse_down" ? "down" : "up";
      name(`${way === "down" ? "press" : "release"} the ${button} mouse button${on("at")}`);
      if (place) await moveTo(action);
      return page.mouse[way]({ button });
    }
    case "scroll": {
      const pixels = action.pixels ?? (place ? 0 : WINDOW.height - 100);
      name(pixels ? `scroll ${pixels} pixels${on("over")}` : `scroll to ${place}`);
      if (place) await moveTo(action);
      return page.mouse.wheel(0, pixels);
    }
    case "resize": {
      const now = page.viewportSize() ?? WINDOW;
      const size = { width: action.width ?? now.width, height: action.height ?? now.height };
      const scheme = action.color_scheme ?? undefined;
      name(`set the window to ${size.width}x${size.height}${scheme ? `, ${scheme}` : ""}`);
      return Promise.all([page.setViewportSize(size), page.emulateMedia({ colorScheme: scheme })]);
    }
    case "wait": {
      const awaited = action.target ? element() : action.text ? page.getByText(action.text) : undefined;
      const seconds = action.seconds ?? (awaited ? 10 : 1);
      const timeout = Math.max(seconds * 1000, 1);
      name(awaited ? `wait for ${place || JSON.stringify(action.text)}` : `wait ${seconds} s`);
      return awaited?.filter({ visible: true }).first().waitFor({ timeout }) ?? sleep(timeout);
    }
    case "reload":
      name("reload the page");
      return page.reload();
    case "back":
      name("go back");
      return page.goBack();
    case "close_tab":
      if (session.context.pages().length < 2) throw new Error("This is the only tab.");
      name("close the tab");
      return page.close();
    default:
      throw new Error(`${action.action} is not an input.`);
  }
}

/** Text as a step gives it, with its white space, which may be the very thing that is tried. */
export function quoteTyped(text: string): string {
  const start = cut(text, LONGEST_TYPED);
  return JSON.stringify(start) + (start === text ? "" : `… (${text.length} characters in all)`);
}

export function required(action: Action, field: "url" | "target" | "text" | "key"): string {
  const value = action[field];
  if (value == null || (value === "" && field !== "text")) throw new Error(`${action.action} needs ${field}.`);
  return value;
}

/** Types over the field's text with real key events. Playwright's own `clear` would press Delete, which apps act on. */
async function replaceText(field: Locator, text: string): Promise<void> {
  if (!(await field.isEditable())) throw new Error("That field is disabled or read-only.");
  if (text.length > LONGEST_TYPED || PICKED.test((await field.getAttribute("type")) ?? "")) return field.fill(text);
  await field.selectText();
  const { keyboard } = field.page();
  await (text ? keyboard.type(text) : keyboard.press("Backspace"));
}

async function upload(control: Locator, file: string): Promise<void> {
  if ((await control.getAttribute("type")) === "file") return control.setInputFiles(file);
  const [chooser] = await Promise.all([control.page().waitForEvent("filechooser"), control.click()]);
  await chooser.setFiles(file);
}

/** An element, a point in one, or a point in the window. */
interface Place {
  target?: string | null;
  x?: number | null;
  y?: number | null;
}

const REF = /^\[?(?:ref=)?((?:f\d+)?e\d+)\]?$/;

export function locate(session: Session, target: string): Locator {
  const ref = REF.exec(target.trim())?.[1];
  if (ref && !findLine(ref, session)) {
    throw new Error(`${ref} is no longer on the page. Use a ref from the latest state, or a selector.`);
  }
  return session.page().locator(ref ? `aria-ref=${ref}` : target);
}

/** A place in words that still mean something after the run, as a ref does not. */
export async function nameElement(session: Session, { target, x, y }: Place): Promise<string> {
  const point = x == null || y == null ? "" : `(${x}, ${y})`;
  if (!target) return point;
  const ref = REF.exec(target.trim())?.[1];
  const line = ref && findLine(ref, session);
  const named = line && /^\s*- '?(\w+ ".*") \[/.exec(line)?.[1];
  const [element] =
    line && !named ? await locate(session, target).evaluateAll(describeElements, { styles: [], most: 1 }) : [];
  const seen = named || element?.replace(/ \| .*/, "");
  // A selector such as [value="a  b"] must still match when the step is repeated.
  const name = seen ? oneLine(seen, 160) : cut(target.trim(), LONGEST_TYPED);
  return point ? `${point} in ${name}` : name;
}

const TARGETS = ["target", "to"] as const;

export function findAnchors(action: Action, session: Session): Repeatable["anchors"] {
  const anchors: Repeatable["anchors"] = {};
  for (const field of TARGETS) {
    const ref = REF.exec(action[field]?.trim() ?? "")?.[1];
    const line = ref && findLine(ref, session)?.split("[ref=")[0]?.trim();
    if (!ref || !line) continue;
    const alike = listRefs(line, session);
    anchors[field] = { line, index: alike.indexOf(ref), total: alike.length };
  }
  return anchors;
}

/** The action with this page's refs. An element that the page lacks gets one that nothing has, so the action fails. */
export function followAnchors({ action, anchors }: Repeatable, session: Session | undefined): Action {
  const moved = { ...action };
  for (const field of TARGETS) {
    const anchor = anchors[field];
    if (!anchor || !session) continue;
    const alike = listRefs(anchor.line, session);
    if (alike.length > 0 && alike.length !== anchor.total) throw new Error("Several elements could be meant.");
    moved[field] = alike[anchor.index] ?? "e0";
  }
  return moved;
}

function listRefs(start: string, { view }: Session): string[] {
  return (view?.outline ?? []).flatMap((line) => {
    const [, before = "", ref] = /^(.*?)\[ref=(\w+)\]/.exec(line) ?? [];
    return ref && before.trim() === start ? [ref] : [];
  });
}

/** Where a place is in the window, after scrolling to it if asked. */
async function findPoint(session: Session, place: Place, scroll = true): Promise<{ x: number; y: number }> {
  const { target, x, y } = place;
  if (!target) {
    if (x == null || y == null) throw new Error("Give a target, or both x and y.");
    return { x, y };
  }
  const element = locate(session, target);
  if (scroll) await element.scrollIntoViewIfNeeded();
  const box = await element.boundingBox();
  if (!box) throw new Error(`${target} is not visible.`);
  return { x: box.x + (x ?? box.width / 2), y: box.y + (y ?? box.height / 2) };
}

function findLine(ref: string, { view }: Session): string | undefined {
  return view?.outline.find((line) => line.includes(`[ref=${ref}]`));
}
