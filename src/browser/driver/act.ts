import { errorMessage } from "../../domain/errors";
import { count, cut, oneLine, plainText } from "../../domain/text";
import type { Action, Observation } from "../actions";
import { describeElements } from "./in-page";
import { giveInput, locate, nameElement, quoteTyped, required } from "./input";
import type { Session } from "./session";
import { captureView, describeChange, describeWhole, photograph } from "./view";

const MOST_INSPECTED = 50;
const ERROR_PAGE = "chrome-error:";
const NOT_LOADED = "The page did not load; open one that does.";

/** Does one action and says what came of it. A failed action is an observation too, with the page as it then stands. */
export async function act(action: Action, session: Session): Promise<Observation> {
  const observation: Observation = { step: action.action, observed: "" };
  const lines: string[] = [];
  const before = session.view;
  let part: string[] | undefined;
  session.action = action;
  try {
    const page = session.page();
    // The rest of a scenario would otherwise wait in vain, step by step.
    if (before?.url.startsWith(ERROR_PAGE) && !["open", "reload", "back"].includes(action.action))
      throw new Error(NOT_LOADED);
    const element = action.target ? locate(session, action.target) : undefined;
    const of = element ? ` of ${await nameElement(session, action)}` : "";
    if (action.action === "open") {
      const url = required(action, "url");
      observation.step = `open ${url}`;
      observation.startsAnew = !(await session.remembers());
      for (const other of session.context.pages()) if (other !== page) await other.close();
      // An address that differs only after "#" would otherwise keep the old page alive.
      if (url.includes("#")) await page.goto("about:blank");
      await page.goto(url);
    } else if (action.action === "snapshot") {
      observation.step = `take a snapshot${of}`;
      part = (await element?.ariaSnapshot({ mode: "ai" }))?.split("\n");
    } else if (action.action === "inspect") {
      observation.step = `inspect ${await nameElement(session, action)}`;
      lines.push(...(await inspect(action, session)));
    } else if (action.action === "screenshot") {
      observation.step = `take a screenshot${of}`;
      observation.image = await photograph(page, element, action.full_page ?? false);
    } else await operate(action, session, observation);
  } catch (error) {
    observation.problem = explain(error);
  }

  const onlyLooks = ["snapshot", "inspect", "screenshot"].includes(action.action);
  if (!onlyLooks) await session.settle();
  await session.saveReach?.();
  session.view = await captureView(session.page()).catch(() => undefined);
  const { view } = session;
  if (!view) lines.push("The page could not be read.");
  // The browser's own error page is not the work, and a picture of it must not pass for evidence.
  else if (view.url.startsWith(ERROR_PAGE)) observation.problem ??= NOT_LOADED;
  else if (action.action === "open" || action.action === "snapshot") lines.push(...describeWhole(view, part));
  else if (!onlyLooks || JSON.stringify(before) !== JSON.stringify(view))
    lines.push(...describeChange(before, view, observation.step));
  return { ...observation, observed: plainText([...lines, ...session.takeEvents()].join("\n")) };
}

async function operate(action: Action, session: Session, observation: Observation): Promise<void> {
  const { keyboard } = session.page();
  const held = action.hold ?? [];
  const answer = action.dialog === "dismiss" ? ", and dismiss the dialog" : "";
  const entry = action.dialog_text ? `, and answer ${quoteTyped(action.dialog_text)}` : "";
  try {
    for (const key of held) await keyboard.down(key);
    await giveInput(action, session, (step) => {
      observation.step = `${step}${held.length > 0 ? `, holding ${held.join("+")}` : ""}${answer || entry}`;
    });
  } finally {
    for (const key of held) await keyboard.up(key);
  }
}

async function inspect(action: Action, session: Session): Promise<string[]> {
  const elements = locate(session, required(action, "target"));
  const total = await elements.count();
  const described = await elements.evaluateAll(describeElements, { styles: action.styles ?? [], most: MOST_INSPECTED });
  return [
    `${await nameElement(session, action)} matches ${count(total, "element")}`,
    ...described.map((line) => cut(line, 800)),
    ...(total > described.length ? [`and ${total - described.length} more`] : []),
  ];
}

/** Playwright's message ends in a log of every retry, of which only the reason for waiting helps. */
function explain(error: unknown): string {
  const [summary = "", log = ""] = plainText(errorMessage(error)).split("Call log:");
  const reason = log.match(/(?<=- ).*(intercepts pointer events|is not \w+|outside of the viewport|did not find .*)/g);
  const isAbsent = /waiting for (locator|getBy)/.test(log) && !/resolved to/.test(summary + log);
  const cause = reason?.at(-1) ?? (isAbsent ? "Nothing on the page matches." : "");
  return `${cut(summary.replace(/^\w+\.\w+: (Error: )?/, "").trim(), 1200)} ${oneLine(cause, 300)}`.trim();
}
