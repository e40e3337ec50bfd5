import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { defineConfig } from "vitest/config";

/** Mirrors esbuild's text loader, with which the prompts are bundled. */
const markdownAsText = {
  name: "markdown-as-text",
  load: (id) => (id.endsWith(".md") ? `export default ${JSON.stringify(readFileSync(id, "utf8"))}` : undefined),
};

export default defineConfig({
  plugins: [markdownAsText],
  define: { DIST_DIR: JSON.stringify(resolve("dist")) },
  test: {
    include: ["test/**/*.test.mjs"],
    globalSetup: "test/support/build.mjs",
    setupFiles: "test/support/isolate.mjs",
    reporters: ["dot", "./test/support/skip-reporter.mjs"],
    testTimeout: 120_000,
    hookTimeout: 240_000,
    maxWorkers: 2,
  },
});
