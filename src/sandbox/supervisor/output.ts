const HEAD = 10_000;
const TAIL = 20_000;

export interface BoundedOutput {
  add(text: string): void;
  text(): string;
}

/** Keeps the start and the end of any amount of text. Test runners sum up last, so the end gets more room. */
export function boundedOutput(): BoundedOutput {
  let head = "";
  let tail = "";
  let total = 0;
  return {
    add(text) {
      const room = HEAD - head.length;
      total += text.length;
      head += text.slice(0, room);
      tail = (tail + text.slice(room)).slice(-TAIL);
    },
    text() {
      if (total <= HEAD + TAIL) return head + tail;
      // A cut may fall inside a character that takes two units.
      const [start, end] = [head.replace(/[\uD800-\uDBFF]$/, ""), tail.replace(/^[\uDC00-\uDFFF]/, "")];
      return `${start}\n[... ${total - start.length - end.length} characters left out ...]\n${end}`;
    },
  };
}
