import type { Locator } from "playwright-core";
import { oneLine } from "../../domain/text";
import { describeElements } from "./in-page";
import type { Session } from "./session";

/** An element, a point in one, or a point in the window. */
export interface Place {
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
  const name = oneLine(named || element?.replace(/ \| .*/, "") || target, 160);
  return point ? `${point} in ${name}` : name;
}

/** Where a place is in the window, after scrolling to it if asked. */
export async function findPoint(session: Session, place: Place, scroll = true): Promise<{ x: number; y: number }> {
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
