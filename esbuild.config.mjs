import { cp, rm } from "node:fs/promises";
import * as esbuild from "esbuild";

const watch = process.argv.includes("--watch");

/** Each entry is its own file in dist/. */
const entryPoints = {
  cli: "src/cli/main.ts",
  supervisor: "src/sandbox/supervisor/main.ts",
  browser: "src/browser/driver/main.ts",
};

/** Files that cannot be bundled, as [source, place in dist/]. Code finds them with `assetPath`. */
const assets = [
  // One line for each asset.
  // Playwright does not survive bundling. Its trace viewer, command line and types are left out.
  ...[
    ...["package.json", "index.js", "browsers.json", "LICENSE", "NOTICE", "ThirdPartyNotices.txt"],
    ...["bootstrap.js", "coreBundle.js", "utilsBundle.js", "utilsBundle.js.LICENSE"].map((file) => `lib/${file}`),
  ].map((file) => [`node_modules/playwright-core/${file}`, `playwright-core/${file}`]),
  ...["", "-javascript", "-typescript", "-tsx", "-python", "-go", "-rust", "-java"].map((grammar) => [
    `node_modules/@vscode/tree-sitter-wasm/wasm/tree-sitter${grammar}.wasm`,
    `grammars/tree-sitter${grammar}.wasm`,
  ]),
];

const options = {
  entryPoints,
  outdir: "dist",
  bundle: true,
  platform: "node",
  target: "node20",
  format: "cjs",
  mainFields: ["module", "main"],
  external: ["vscode"],
  minify: !watch,
  sourcemap: watch,
  loader: { ".md": "text" },
  define: { DIST_DIR: "__dirname", "import.meta.url": "importMetaUrl" },
  banner: { js: '"use strict";const importMetaUrl = require("node:url").pathToFileURL(__filename).href;' },
  logLevel: watch ? "info" : "warning",
};

await rm("dist", { recursive: true, force: true });
await Promise.all(assets.map(([from, to]) => cp(from, `dist/${to}`, { recursive: true })));
if (watch) await (await esbuild.context(options)).watch();
else await esbuild.build(options);
