// Packages the built extension. The .vsix goes to the root, or to the path given.
import { createVSIX } from "@vscode/vsce";

// Everything is bundled, and the README's links are relative until the package has a repository to resolve them in.
await createVSIX({
  packagePath: process.argv[2],
  dependencies: false,
  allowMissingRepository: true,
  rewriteRelativeLinks: false,
});
