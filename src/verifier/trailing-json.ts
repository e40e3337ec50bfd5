const MOST_STARTS = 200;

/** The JSON object with which a reply ends, fenced or bare. Undefined if it ends in anything else. */
export function trailingJson(reply: string): unknown {
  const text = reply
    .trimEnd()
    .replace(/(`{3,}|~{3,})$/, "")
    .trimEnd();
  if (!text.endsWith("}")) return undefined;
  // Only one start can give an object that reaches the end. One that begins a line is by far the likeliest.
  const starts = [...text.matchAll(/\{\s*"/g)].map(({ index }) => index).reverse();
  const atLineStart = starts.filter((index) => index === 0 || text[index - 1] === "\n");
  for (const start of [...atLineStart.slice(0, MOST_STARTS), ...starts.slice(0, MOST_STARTS)]) {
    try {
      return JSON.parse(text.slice(start));
    } catch {
      // This brace belongs to the prose, or to an object inside the one that we want.
    }
  }
  return undefined;
}
