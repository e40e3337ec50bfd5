import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const root = fileURLToPath(new URL("../..", import.meta.url));

/** A folder for this run, removed at exit. */
export const scratch = mkdtempSync(join(tmpdir(), "tests-check-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

// The check is measured as it ships: minified CommonJS, with the grammars from `npm run build`.
buildSync({
  stdin: {
    contents: 'export * from "./checks/tests"; export * from "./git/diff"; export * from "./domain/paths";',
    resolveDir: join(root, "src"),
  },
  outfile: join(scratch, "product.cjs"),
  bundle: true,
  minify: true,
  platform: "node",
  mainFields: ["module", "main"],
  define: { DIST_DIR: JSON.stringify(join(root, "dist")) },
});

export const { checkTests, isTestPath, listChanges } = createRequire(import.meta.url)(join(scratch, "product.cjs"));
