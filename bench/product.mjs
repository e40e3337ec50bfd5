import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));

/** Bundles modules of src/ into `folder`, and gives what they export. */
export function loadProduct(folder, modules) {
  buildSync({
    stdin: { contents: modules.map((path) => `export * from "./src/${path}";`).join("\n"), resolveDir: root },
    outfile: join(folder, "product.cjs"),
    bundle: true,
    platform: "node",
    mainFields: ["module", "main"],
    define: { DIST_DIR: JSON.stringify(join(root, "dist")), "import.meta.url": JSON.stringify(import.meta.url) },
  });
  return createRequire(import.meta.url)(join(folder, "product.cjs"));
}
