import { type Change, decodeText } from "../domain/change";
import { lockedManifests } from "../domain/lock-files";
import { isTestPath } from "../domain/paths";
import { splitLines } from "../domain/text";
import type { Work } from "../git";
import { type Excerpt, makeExcerpt, numberedDiff } from "./excerpts";
import { asData } from "./prompt/data";

/** Source is worth seeing whole at a greater length than tests, docs and data are. */
const WHOLE_FILE_LINES = { source: 400, other: 100 };
/** Below this, a cut diff shows too little to be worth its heading. */
const SMALLEST_SHARE = 1500;

export interface ChangesView extends Excerpt {
  /** The text files whose diff is missing or cut short. */
  incomplete: string[];
}

/** As much of the diff as fits in `limit` characters: source before tests, and with room left, short files whole. */
export async function viewChanges(work: Work, changes: Change[], limit: number): Promise<ChangesView> {
  const readable = changes.filter((change) => change.kind !== "binary" && change.additions + change.deletions > 0);
  const ordered = readable.toSorted((a, b) => rank(a) - rank(b)).slice(0, Math.ceil(limit / 200));
  const patches = await work.patches(ordered.map(({ path }) => path));
  const render = (change: Change, room: number, wholeFile?: string[]): Excerpt & { rest: number } => {
    const lines = numberedDiff(change, patches.get(change.path) ?? "", wholeFile);
    const excerpt = makeExcerpt(change.path, lines, room, change.status === "deleted" ? "base" : undefined);
    const text =
      excerpt.rest > 0 ? `${excerpt.text}\n[${excerpt.rest} more lines of this diff are not shown]` : excerpt.text;
    return { ...excerpt, text: asData(`${change.path} (${change.status}${wholeFile ? ", whole file" : ""})`, text) };
  };

  const views = new Map<Change, Excerpt & { rest: number }>();
  let room = limit;
  for (const change of ordered) {
    if (room < SMALLEST_SHARE) break;
    if (isGenerated(change) && ordered.length > 1) continue;
    // One huge file must not crowd out the others.
    const view = render(change, change === ordered.at(-1) ? room : Math.min(room, limit / 3));
    views.set(change, view);
    room -= view.text.length;
  }

  const modified = [...views].filter(
    ([{ status }, view]) => view.rest === 0 && (status === "modified" || status === "renamed"),
  );
  const contents = await work.files.read(room > SMALLEST_SHARE ? modified.map(([{ path }]) => path) : []);
  for (const [change, view] of modified) {
    const bytes = contents.get(change.path);
    const lines = bytes && splitLines(decodeText(bytes));
    if (!lines || lines.length > WHOLE_FILE_LINES[rank(change) === 0 ? "source" : "other"]) continue;
    const whole = render(change, room + view.text.length, lines);
    if (whole.rest > 0) continue;
    views.set(change, whole);
    room -= whole.text.length - view.text.length;
  }

  return {
    text: [...views.values()].map(({ text }) => text).join("\n\n"),
    shown: [...views.values()].flatMap(({ shown }) => shown),
    incomplete: readable.filter((change) => views.get(change)?.rest !== 0).map(({ path }) => path),
  };
}

function rank(change: Change): number {
  if (isGenerated(change)) return 4;
  if (change.status === "deleted") return 3;
  return /\.(md|rst|txt|json|ya?ml|toml)$/i.test(change.path) ? 2 : isTestPath(change.path) ? 1 : 0;
}

function isGenerated({ path }: Change): boolean {
  return lockedManifests(path).length > 0 || /\.(min\.(js|css)|map)$/.test(path);
}
