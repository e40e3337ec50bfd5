import { join } from "node:path";

/** The path of a file that the build puts beside the bundles. */
export function assetPath(...segments: string[]): string {
  return join(DIST_DIR, ...segments);
}
