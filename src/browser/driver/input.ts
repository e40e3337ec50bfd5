import { setTimeout as sleep } from "node:timers/promises";
import type { Locator } from "playwright-core";
import { oneLine } from "../../domain/text";
import type { Action } from "../actions";
import { findPoint, locate, nameElement, type Place } from "./elements";
import { type Session, WINDOW } from "./session";

/** An action that a user could take. It is named first, because doing it may remove what it was done to. */
export interface Input {
  step: string;
  run(): Promise<unknown>;
}

const LONGEST_TYPED = 300;
/** Fields that a user sets with a picker, or with keys that depend on the locale. */
const PICKED = /^(date|time|datetime-local|month|week|color|range)$/;

/** Throws a sentence that says what is missing from the action. */
export async function inputFor(action: Action, session: Session): Promise<Input> {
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
      return {
        step: `${["", "double-", "triple-"][options.clickCount - 1]}click ${place}${withButton}`,
        async run() {
          if (action.target) return element().click({ ...options, position });
          const { x, y } = await findPoint(session, action);
          return page.mouse.click(x, y, options);
        },
      };
    }
    case "type": {
      const text = required(action, "text");
      return {
        step: `type ${JSON.stringify(oneLine(text, 200))}${on("into")}`,
        run: () => (action.target ? replaceText(element(), text) : page.keyboard.type(text)),
      };
    }
    case "press": {
      const key = required(action, "key").replace(/\bctrl\b/i, "Control");
      return { step: `press ${key}${on("in")}`, run: () => (action.target ? element() : page.keyboard).press(key) };
    }
    case "select": {
      const option = required(action, "text");
      return { step: `select ${JSON.stringify(option)}${on("in")}`, run: () => element().selectOption(option) };
    }
    case "upload": {
      const file = required(action, "text");
      return { step: `upload ${file}${on("through")}`, run: () => upload(element(), file) };
    }
    case "drag": {
      if (!action.to && (action.to_x == null || action.to_y == null))
        throw new Error("drag needs to, or to_x and to_y.");
      const end = { target: action.to ?? action.target, x: action.to_x, y: action.to_y };
      return {
        step: `drag from ${place} to ${await nameElement(session, end)}${withButton}`,
        async run() {
          await moveTo(action);
          // Pressing may redraw the page and replace the element, so the end is found first.
          const { x, y } = await findPoint(session, end, false);
          const { width, height } = page.viewportSize() ?? WINDOW;
          await page.mouse.down({ button });
          try {
            await moveTo(x >= 0 && y >= 0 && x < width && y < height ? { x, y } : end);
          } finally {
            await page.mouse.up({ button });
          }
        },
      };
    }
    case "hover":
      return { step: `move the mouse to ${place}`, run: () => moveTo(action) };
    case "mouse_down":
    case "mouse_up": {
      const way = action.action === "mouse_down" ? "down" : "up";
      return {
        step: `${way === "down" ? "press" : "release"} the ${button} mouse button${on("at")}`,
        async run() {
          if (place) await moveTo(action);
          await page.mouse[way]({ button });
        },
      };
    }
    case "scroll": {
      const pixels = action.pixels ?? (place ? 0 : WINDOW.height - 100);
      return {
        step: pixels ? `scroll ${pixels} pixels${on("over")}` : `scroll to ${place}`,
        async run() {
          if (place) await moveTo(action);
          await page.mouse.wheel(0, pixels);
        },
      };
    }
    case "resize": {
      const now = page.viewportSize() ?? WINDOW;
      const size = { width: action.width ?? now.width, height: action.height ?? now.height };
      const scheme = action.color_scheme ?? undefined;
      return {
        step: `set the window to ${size.width}x${size.height}${scheme ? `, ${scheme}` : ""}`,
        run: () => Promise.all([page.setViewportSize(size), page.emulateMedia({ colorScheme: scheme })]),
      };
    }
    case "wait": {
      const awaited = action.target ? element() : action.text ? page.getByText(action.text) : undefined;
      const seconds = action.seconds ?? (awaited ? 10 : 1);
      const timeout = Math.max(seconds * 1000, 1);
      return {
        step: awaited ? `wait for ${place || JSON.stringify(action.text)}` : `wait ${seconds} s`,
        run: () => awaited?.filter({ visible: true }).first().waitFor({ timeout }) ?? sleep(timeout),
      };
    }
    case "reload":
      return { step: "reload the page", run: () => page.reload() };
    case "back":
      return { step: "go back", run: () => page.goBack() };
    case "close_tab":
      if (session.context.pages().length < 2) throw new Error("This is the only tab.");
      return { step: "close the tab", run: () => page.close() };
    default:
      throw new Error(`${action.action} is not an input.`);
  }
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
