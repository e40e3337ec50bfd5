// Apart from the schemas in reach.ts, so that a sandbox's supervisor starts without loading zod.
import type { Recording } from "./reach";

export function joinRecordings(recordings: (Recording | undefined)[]): Recording {
  const ran: Recording["ran"] = {};
  for (const [path, lines] of recordings.flatMap((recording) => Object.entries(recording?.ran ?? {})))
    ran[path] = [...new Set([...(ran[path] ?? []), ...lines])].sort((a, b) => a - b);
  return { ran, unmapped: [...new Set(recordings.flatMap((recording) => recording?.unmapped ?? []))] };
}

/** The offset at which each line of a text starts. */
export function listLineStarts(text: string, lineBreak = /\n/g): number[] {
  return [0, ...Array.from(text.matchAll(lineBreak), (match) => match.index + match[0].length)];
}
