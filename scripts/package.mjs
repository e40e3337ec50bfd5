// Packages the built extension. The .vsix goes to the root, or to the path given.
import { readFileSync } from "node:fs";
import { createVSIX } from "@vscode/vsce";

const { repository } = JSON.parse(readFileSync("package.json", "utf8"));

// Everything is bundled, and the README's links stay relative until the package has a repository to resolve them in.
await createVSIX({
  packagePath: process.argv[2],
  dependencies: false,
  allowMissingRepository: true,
  rewriteRelativeLinks: repository !== undefined,
});
