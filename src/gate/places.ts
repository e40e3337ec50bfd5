import { plainText } from "../domain/text";
import { relativePath } from "./citations";

interface PlaceInText {
  path: string;
  line: number;
  /** Where the words stand in the text. */
  offset: number;
  length: number;
}

const PLACE =
  /File "([^"\n]{1,300})", line (\d{1,7})|(?<![^\s("'`[<=])(?:file:\/\/)?((?:[A-Za-z]:)?[^\s:"'`()[\]<>]{1,300}\.\w+):(\d{1,7})/g;

/** Every `file:line` in a stack trace or a compiler's message, with paths made relative to `root`. They may not exist. */
export function findPlaces(text: string, root: string): PlaceInText[] {
  // The root may hold spaces, which would otherwise end a path.
  const standIn = `/${"_".repeat(Math.max(root.length - 1, 0))}`;
  return [...text.replaceAll(root, standIn).matchAll(PLACE)].map((match) => ({
    path: relativePath(unescaped(match[1] ?? match[3] ?? "").replace(root, standIn), standIn),
    line: Number(match[2] ?? match[4]),
    offset: match.index,
    length: match[0].length,
  }));
}

/** The first few distinct places of the work that a failed command points at. */
export function placesInWork(output: string, root: string, lineCounts: Map<string, number>): PlaceInText[] {
  const places = findPlaces(plainText(output), root).filter(
    ({ path, line }) => line >= 1 && line <= (lineCounts.get(path) ?? 0),
  );
  return [...new Map(places.map((place) => [`${place.path}:${place.line}`, place])).values()].slice(0, 3);
}

/** Node prints the paths of ES modules as URLs. */
function unescaped(path: string): string {
  try {
    return decodeURI(path);
  } catch {
    return path;
  }
}
