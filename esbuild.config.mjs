import { cp, readFile, rm, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import * as esbuild from "esbuild";
import { collectNotices } from "./scripts/notices.mjs";

const watch = process.argv.includes("--watch");

/** Each entry is its own file in dist/. */
const entryPoints = {
  cli: "src/cli/main.ts",
  engine: "src/editor/engine/main.ts",
  supervisor: "src/sandbox/supervisor/main.ts",
  keeper: "src/sandbox/keeper.ts",
  browser: "src/browser/driver/main.ts",
};

/** Files that cannot be bundled, as [source, place in dist/]. Code finds them with `assetPath`. */
const assets = [
  // One line for each asset.
  ...["sitecustomize.py", "_taskverify_recorder.py"].map((file) => [`src/sandbox/reach/${file}`, `recorders/${file}`]),
  // Playwright does not survive bundling. Its trace viewer, command line and types are left out.
  ...[
    ...["package.json", "index.js", "browsers.json", "LICENSE", "NOTICE", "ThirdPartyNotices.txt"],
    ...["bootstrap.js", "coreBundle.js", "utilsBundle.js", "utilsBundle.js.LICENSE"].map((file) => `lib/${file}`),
  ].map((file) => [`node_modules/playwright-core/${file}`, `playwright-core/${file}`]),
  ...["", "-javascript", "-typescript", "-tsx", "-python", "-go", "-rust", "-java", "-c-sharp", "-ruby", "-php"].map(
    (grammar) => [
      `node_modules/@vscode/tree-sitter-wasm/wasm/tree-sitter${grammar}.wasm`,
      `grammars/tree-sitter${grammar}.wasm`,
    ],
  ),
];

/** zod's `z` holds its messages in every language, which are most of its size. We show only the English ones. */
const englishZod = {
  name: "english-zod",
  setup: (build) =>
    build.onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

/**
 * esbuild gives every module behind an index to each chunk that imports it, so `list` would load the whole core. Here
 * each importer gets its own copy of workflow/index.ts, with only the lines whose names it imports.
 */
const narrowIndex = {
  name: "narrow-index",
  setup(build) {
    build.onResolve({ filter: /^[./]+\/workflow$/ }, ({ importer }) => ({
      path: resolve("src/workflow/index.ts"),
      suffix: `?${importer}`,
    }));
    build.onLoad({ filter: /workflow.index\.ts$/ }, async ({ path, suffix }) => {
      const source = await readFile(suffix.slice(1), "utf8");
      // A word in a message must not count, but the names used through `import * as` may stand anywhere.
      const clauses = /\* as \w+ from "[./]+\/workflow"/.test(source)
        ? [source]
        : source.match(/\{[^{}]*\}(?= from "[./]+\/workflow")/g);
      const imported = new Set(clauses.join().match(/\w+/g));
      const lines = [...(await readFile(path, "utf8")).matchAll(/^export \{([^}]*)\}.*$/gm)];
      const isUsed = ([, names]) => names.match(/\w+(?=\s*(,|$))/g).some((name) => imported.has(name));
      return { contents: lines.flatMap((line) => (isUsed(line) ? line[0] : [])).join("\n"), loader: "ts" };
    });
  },
};

const options = {
  plugins: [englishZod, narrowIndex],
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

/** The extension host lists the kinds of verifier but connects none, so what they load on demand is left out of it. */
const withoutModels = {
  name: "without-models",
  setup: (build) =>
    build.onResolve({ filter: /^\.\.\// }, ({ kind, importer }) =>
      kind === "dynamic-import" && /verifier.kinds/.test(importer) ? { external: true } : undefined,
    ),
};

/** esbuild copies the editor's whole API for each file that imports it, which slows activation. Here all share one copy. */
const oneEditorApi = {
  name: "one-editor-api",
  setup(build) {
    build.onResolve({ filter: /^vscode$/, namespace: "file" }, ({ path }) => ({ path, namespace: "shared" }));
    build.onLoad({ filter: /./, namespace: "shared" }, () => ({ contents: 'export * from "vscode";' }));
  },
};

const extension = {
  ...options,
  plugins: [...options.plugins, withoutModels, oneEditorApi],
  entryPoints: { extension: "src/extension.ts" },
};

/** This runs in the project's own Node, which may be older than ours. */
const recorder = {
  ...options,
  entryPoints: { "recorders/taskverify-recorder": "src/sandbox/reach/node/main.ts" },
  outExtension: { ".js": ".cjs" },
  target: "node12",
  banner: {},
};

/** What dist/cli.js loads. Only ES modules can be split, and the CommonJS packages among them still need `require`. */
const cliModules = {
  ...options,
  entryPoints: { program: "src/cli/program.ts" },
  outdir: "dist/cli",
  outExtension: { ".js": ".mjs" },
  format: "esm",
  splitting: true,
  define: {},
  banner: {
    js: [
      'import { createRequire as requireAt } from "node:module"; import { fileURLToPath as pathAt } from "node:url";',
      "const require = requireAt(import.meta.url), __filename = pathAt(import.meta.url);",
      'const __dirname = pathAt(new URL(".", import.meta.url)), DIST_DIR = pathAt(new URL("..", import.meta.url));',
    ].join(""),
  },
};

await rm("dist", { recursive: true, force: true });
await Promise.all(assets.map(([from, to]) => cp(from, `dist/${to}`, { recursive: true })));
const shipped = assets.map(([from]) => from);
for (const each of [options, extension, recorder, cliModules]) {
  if (watch) await (await esbuild.context(each)).watch();
  else shipped.push(...Object.keys((await esbuild.build({ ...each, metafile: true })).metafile.inputs));
}
await writeFile("dist/ThirdPartyNotices.txt", await collectNotices(shipped));
