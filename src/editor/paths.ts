import { isAbsolute, relative, sep } from "node:path";

/** `path` as the core writes it, relative to `folder` and with "/", or undefined if it lies outside. */
export function pathWithin(folder: string, path: string): string | undefined {
  const inner = relative(folder, path);
  return isAbsolute(inner) || inner.split(sep)[0] === ".." ? undefined : inner.replaceAll(sep, "/");
}
