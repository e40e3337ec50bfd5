import picomatch from "picomatch";

/** Whether there is anything to verify: a change besides the task's own files, or a result that leaves no diff. */
export function hasWork({
  contract,
  changes,
}: {
  contract: { noDiff?: string };
  changes: { scope: string }[];
}): boolean {
  return !!contract.noDiff || changes.some(({ scope }) => scope !== "own");
}

/** Whether a scope entry names paths, as opposed to a sentence of prose or a bare word such as "backend". */
export function isGlob(entry: string): boolean {
  const text = entry.trim();
  // A folder's name may hold a space, but a sentence does not end in a wildcard that follows a slash.
  if (/\s/.test(text)) return /^[^\s,;、。]+( [^\s,;、。*]+){1,2}\/\*[\w*./]*$/.test(text) && !/\*.* /.test(text);
  if (/[、。：（）]/.test(text)) return false;
  return (
    /[*/\\]/.test(text) ||
    /\.[A-Za-z\d]+$|\.\{[\w,]+\}$/.test(text) ||
    /^(Make|Docker|Just|Gem)file$|^LICENSE$/.test(text)
  );
}

/**
 * Tests paths against scope entries. An entry also matches all that lies under it, so a folder needs no wildcard, and
 * one with a wildcard but no slash matches at any depth. A leading "!" takes paths out again.
 */
export function matcherFor(globs: string[]): (path: string) => boolean {
  const entries = globs.map((glob) => glob.trim());
  const included = entries.filter((entry) => !entry.startsWith("!")).map(matcherForOne);
  const excluded = entries.filter((entry) => entry.startsWith("!")).map((entry) => matcherForOne(entry.slice(1)));
  return (path) => {
    const name = path.normalize("NFC");
    const inside = included.length === 0 ? excluded.length > 0 : included.some((matches) => matches(name));
    return inside && !excluded.some((matches) => matches(name));
  };
}

function matcherForOne(entry: string): (path: string) => boolean {
  const glob =
    entry
      .normalize("NFC")
      .replaceAll("\\", "/")
      .replace(/^\.?\//, "")
      .replace(/\/$/, "") || "**";
  // Routes such as app/(shop)/[id] use these characters in plain folder names.
  const literal = glob.replace(/[()[\]]/g, "\\$&");
  const forms = [glob, literal].flatMap((form) => (/\/\*$/.test(form) ? [form] : [form, `${form}/**`]));
  const anyDepth = glob.includes("*") && !glob.includes("/") ? [`**/${glob}`] : [];
  const matches = picomatch([...forms, ...anyDepth], { dot: true });
  return (path) => matches(path);
}
