import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { defineConfig } from "vitest/config";
import { fastTests } from "./test/support/fast-tier.mjs";

const ALL_TESTS = ["test/**/*.test.mjs"];

/** Mirrors esbuild's text loader, with which the prompts are bundled. */
const markdownAsText = {
  name: "markdown-as-text",
  load: (id) => (id.endsWith(".md") ? `export default ${JSON.stringify(readFileSync(id, "utf8"))}` : undefined),
};

export default defineConfig(({ mode }) => ({
  plugins: [markdownAsText],
  define: { DIST_DIR: JSON.stringify(resolve("dist")) },
  test: {
    include: mode === "fast" ? fastTests(ALL_TESTS) : ALL_TESTS,
    globalSetup: "test/support/build.mjs",
    setupFiles: "test/support/isolate.mjs",
    reporters: ["dot", "./test/support/skip-reporter.mjs"],
    testTimeout: 120_000,
    hookTimeout: 240_000,
    maxWorkers: 2,
  },
}));
