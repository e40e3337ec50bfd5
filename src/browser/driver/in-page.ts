// These functions are sent to the page as source text, so each must be whole in itself. They only read.

/** The little that we use of the DOM, whose own types would leak into all of the Node code. */
interface PageElement {
  localName: string;
  attributes: Iterable<{ name: string; value: string }>;
  children: Iterable<PageElement>;
  shadowRoot: PageElement | null;
  className: unknown;
  textContent: string | null;
  childElementCount: number;
  innerText?: string;
  value?: unknown;
  scrollWidth: number;
  getBoundingClientRect(): { x: number; y: number; width: number; height: number };
}
declare const document: { documentElement: PageElement };
declare const window: {
  innerWidth: number;
  scrollY: number;
  localStorage: { length: number };
  sessionStorage: { length: number };
  indexedDB: { databases(): Promise<unknown[]> };
  getComputedStyle(element: PageElement): { getPropertyValue(name: string): string };
  MutationObserver: new (changed: () => void) => { observe(node: unknown, what: object): void; disconnect(): void };
};

export interface Markup {
  /** Each element's opening tag, by its place in the tree. */
  tags: Record<string, string>;
  /** How many pixels the page is wider than the window. */
  overflow: number;
  /** Canvases, and kinds of empty box such as a grid's cells, which an accessibility snapshot leaves out. */
  blanks: string[];
}

export function readMarkup(): Markup {
  const tags: Record<string, string> = {};
  const kinds = new Map<string, { amount: number; first: string }>();
  let room = 10_000;
  const visit = (element: PageElement, place: string): void => {
    if (room-- <= 0 || /^(head|script|style)$/.test(element.localName)) return;
    const attributes = [...element.attributes].map(({ name, value }) => ` ${name}="${value.slice(0, 120)}"`);
    tags[place] = `<${element.localName}${attributes.join("")}>`;
    const isEmptyBox = element.localName === "div" && element.childElementCount === 0 && !element.textContent?.trim();
    const box = isEmptyBox || element.localName === "canvas" ? element.getBoundingClientRect() : undefined;
    if (box && box.width > 0 && box.height > 0) {
      const [x, y, width, height] = [box.x, box.y, box.width, box.height].map(Math.round);
      const key = isEmptyBox ? (String(element.className).split(" ")[0] ?? "") : place;
      const kind = kinds.get(key) ?? { amount: 0, first: `${tags[place]} at ${x},${y} size ${width}x${height}` };
      kinds.set(key, { ...kind, amount: kind.amount + 1 });
    }
    for (const [index, child] of [...(element.shadowRoot?.children ?? []), ...element.children].entries())
      visit(child, `${place}/${index}${child.localName}`);
  };
  visit(document.documentElement, "");
  const blanks = [...kinds.values()]
    .filter(({ amount, first }) => amount >= 6 || first.startsWith("<canvas"))
    .map(({ amount, first }) => (amount > 1 ? `${amount} like ${first}` : first));
  return { tags, blanks: blanks.slice(0, 6), overflow: document.documentElement.scrollWidth - window.innerWidth };
}

export function describeElements(
  elements: PageElement[],
  { styles, most }: { styles: string[]; most: number },
): string[] {
  return elements.slice(0, most).map((element) => {
    const attributes = [...element.attributes].map(({ name, value }) => ` ${name}="${value.slice(0, 120)}"`);
    const { x, y, width, height } = element.getBoundingClientRect();
    const computed = window.getComputedStyle(element);
    // biome-ignore lint/performance/useDomNodeTextContent: text that is hidden must not count as shown.
    const text = (element.innerText ?? "").replace(/\s+/g, " ").slice(0, 200);
    return [
      `<${element.localName}${attributes.join("")}>${text}`,
      ...(typeof element.value === "string" && element.value ? [`value ${JSON.stringify(element.value)}`] : []),
      `at ${Math.round(x)},${Math.round(y)} size ${Math.round(width)}x${Math.round(height)}`,
      ...styles.map((name) => `${name}: ${computed.getPropertyValue(name.replace(/[A-Z]/g, "-$&").toLowerCase())}`),
    ].join(" | ");
  });
}

/** Resolves once the document has not changed for `quiet` ms, or after `most` ms on a page that never rests. */
export function rest({ quiet, most }: { quiet: number; most: number }): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      observer.disconnect();
      resolve();
    };
    let timer = setTimeout(finish, quiet);
    const observer = new window.MutationObserver(() => {
      clearTimeout(timer);
      timer = setTimeout(finish, quiet);
    });
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    setTimeout(finish, most);
  });
}

export async function hasStorage(): Promise<boolean> {
  return window.localStorage.length + window.sessionStorage.length + (await window.indexedDB.databases()).length > 0;
}

export function scrollPosition(): number {
  return window.scrollY;
}
