import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { isLoopback } from "../domain/config";
import { isWithin } from "../sandbox/files";
import type { Sandbox } from "../sandbox/types";

type Places = Pick<Sandbox, "directory" | "scratch">;

/** What a verifier asked to open, as a URL that it may open. Throws a sentence that it can act on. */
export function parseAddress(given: string, places: Places, options: { base?: string; network: boolean }): URL {
  const text = given.trim().replace(/^(?=(localhost|[\d.]+|\[[\d:]+\]):\d)/, "http://");
  const isUrl = /^[a-z][\w+.-]+:/i.test(text);
  const isRoute = !isUrl && /^([/?#]|$)/.test(text) && !isInside(text, places);
  if (isRoute && !options.base) throw new Error("Give a whole address, such as http://127.0.0.1:3000/.");
  if (!isUrl && !isRoute) {
    const [, path = "", rest = ""] = /^([^?#]*)(.*)$/s.exec(text) ?? [];
    return new URL(rest, pathToFileURL(fileIn(path, places)));
  }
  if (!URL.canParse(text, options.base)) throw new Error(`${text} is not an address.`);
  const url = new URL(text, options.base);
  if (url.protocol === "file:") {
    const path = decodeURIComponent(url.pathname).replace(/^\/(?=[a-z]:|\$\{?SCRATCH)/i, "");
    return new URL(
      url.search + url.hash,
      pathToFileURL(fileIn(url.host ? url.host.toUpperCase() + path : path, places)),
    );
  }
  if (!/^https?:$/.test(url.protocol)) throw new Error("The browser opens only http addresses and files.");
  // Servers print the address that they listen on, which is not one to connect to.
  if (url.hostname === "0.0.0.0" || url.hostname === "[::]") url.hostname = "localhost";
  if (!options.network && !isLoopback(url)) {
    throw new Error("This run has no network: the browser reaches only servers that you start on localhost.");
  }
  return url;
}

/** A path in the snapshot or the scratch folder, as commands see it. */
export function fileIn(path: string, places: Places): string {
  const file = resolve(
    places.directory,
    path.replace(/^\$\{?SCRATCH\b\}?/, () => places.scratch),
  );
  if (!isInside(file, places)) throw new Error(`${path} is outside the repository and $SCRATCH.`);
  return file;
}

function isInside(path: string, { directory, scratch }: Places): boolean {
  return /^([/\\]|[a-z]:)/i.test(path) && [directory, scratch].some((folder) => isWithin(folder, resolve(path)));
}
