// Shows that projects of each common kind run their tests in the sandbox with no configuration, on the snapshot's code.
//
//   npm run build && node bench/ecosystems.mjs [--isolation=bubblewrap|sandbox-runtime|none] [KIND...]
//
// Each project is installed and built as its owner would, with a library that answers 1 on the base and 2 in the work.
// After the capture the owner's copy is changed to answer 3. The test expects 2, so it must pass on the branch, and on
// the base it must fail and print 1. Installing needs the network; Maven takes its plugins from Debian's packages.
import { execSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { build } from "esbuild";

const json = (value) => JSON.stringify(value);

function nodeWorkspace(link, files) {
  return {
    files: {
      "packages/library/package.json": json({ name: "library", version: "1.0.0", dependencies: { ms: "2.1.3" } }),
      "packages/app/package.json": json({
        name: "app",
        scripts: { test: "mocha" },
        dependencies: { library: link },
        devDependencies: { mocha: "11" },
      }),
      "packages/app/test/answer.js": `it("answers", () => {
        console.log("answer=" + require("library"));
        require("node:assert").equal(require("library"), 2);
      });`,
      ...files,
    },
    library: (answer) => ({ "packages/library/index.js": `module.exports = require("ms")("${answer}ms");` }),
  };
}

const plugin = (name, version) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;

const PROJECTS = {
  npm: {
    ...nodeWorkspace("*", { "package.json": json({ private: true, workspaces: ["packages/*"] }) }),
    install: "npm install",
    test: "npm test --workspace app",
  },
  pnpm: {
    ...nodeWorkspace("workspace:*", {
      "package.json": json({ private: true }),
      "pnpm-workspace.yaml": "packages: [packages/*]\n",
    }),
    install: "pnpm install",
    test: "pnpm --recursive test",
  },
  python: {
    files: {
      "pyproject.toml": '[project]\nname = "library"\nversion = "1.0"\n',
      "tests/test_answer.py":
        'from library import ANSWER\ndef test_answer():\n    print(f"answer={ANSWER}")\n    assert ANSWER == 2\n',
    },
    library: (answer) => ({ "src/library/__init__.py": `ANSWER = ${answer}\n` }),
    install:
      "/usr/bin/python3 -m venv --system-site-packages .venv && .venv/bin/pip install --no-index --no-build-isolation -e .",
    test: "python -m pytest -s",
  },
  cargo: {
    files: {
      "Cargo.toml": '[package]\nname = "library"\nversion = "1.0.0"\nedition = "2021"\n',
      "tests/answer.rs":
        '#[test]\nfn answers() { println!("answer={}", library::ANSWER); assert_eq!(library::ANSWER, 2); }\n',
    },
    library: (answer) => ({ "src/lib.rs": `pub const ANSWER: u8 = ${answer};\n` }),
    install: "cargo build",
    test: "cargo test -- --nocapture",
  },
  maven: {
    files: {
      "pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>sample</groupId><artifactId>library</artifactId><version>1</version>
        <properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
        <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>
        <build><plugins>${plugin("resources", "3.3.0")}${plugin("compiler", "3.10.1")}${plugin("surefire", "2.22.3")}</plugins></build></project>`,
      "src/test/java/AnswerTest.java": `public class AnswerTest { @org.junit.Test public void answers() {
        System.out.println("answer=" + Library.answer()); org.junit.Assert.assertEquals(2, Library.answer()); } }`,
    },
    library: (answer) => ({
      "src/main/java/Library.java": `class Library { static int answer() { return ${answer}; } }`,
    }),
    install:
      "mkdir -p ~/.m2 && cp -rL /usr/share/maven-repo ~/.m2/repository; mvn -B -o -Dmaven.repo.local=$HOME/.m2/repository compile",
    test: "mvn -B test",
  },
};

const { values, positionals } = parseArgs({ options: { isolation: { type: "string" } }, allowPositionals: true });
const folder = realpathSync(mkdtempSync(join(tmpdir(), "taskverify-ecosystems-")));
try {
  // The installs fill a throwaway home folder. Rust's toolchain stays where it is.
  const rustup = join(process.env.HOME, ".rustup");
  if (existsSync(rustup)) process.env.RUSTUP_HOME ??= rustup;
  process.env.HOME = join(folder, "home");
  mkdirSync(process.env.HOME);
  const product = await loadProduct();
  const isolation = values.isolation ?? (await product.detectIsolation()).isolation;
  for (const kind of positionals.length > 0 ? positionals : Object.keys(PROJECTS)) {
    const verdict = await tryProject(product, isolation, PROJECTS[kind], join(process.env.HOME, kind));
    console.log(`${kind.padEnd(7)}${isolation}: ${verdict}`);
    if (!verdict.startsWith("ok")) process.exitCode = 1;
  }
} finally {
  execSync(`chmod -R u+rwX "${folder}"`);
  rmSync(folder, { recursive: true });
}

async function tryProject(product, isolation, project, root) {
  const shell = (command) => execSync(command, { cwd: root, stdio: "pipe" });
  const write = (files) => {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), content);
    }
  };
  write({
    ...project.files,
    ...project.library(1),
    ".gitignore": "node_modules\ntarget\n.venv\n*.egg-info\n__pycache__\n",
  });
  try {
    shell(project.install);
  } catch (error) {
    return `NOT RUN, as it could not be installed: ${error.message}${error.stdout}`;
  }
  shell("git init -q -b main && git add -A && git -c user.name=Owner -c user.email=owner@example.com commit -qm Base");
  write(project.library(2));
  const repository = await product.openRepository(root);
  const work = await product.captureWork(repository, await product.detectBase(repository));
  write(project.library(3));

  const { signal } = new AbortController();
  const sandbox = await product.openSandbox({ work, isolation, sideEffects: "workspace", generated: [], signal });
  try {
    const run = (on) => sandbox.run({ command: project.test, on, timeoutMs: 180_000 });
    const [branch, base] = [await run("branch"), await run("base")];
    const isRight =
      branch.exitCode === 0 &&
      branch.output.includes("answer=2") &&
      base.exitCode > 0 &&
      base.output.includes("answer=1") &&
      branch.touched.length + base.touched.length + sandbox.missingDependencies.length === 0;
    if (isRight) return `ok, green on the work (${branch.durationMs} ms) and red on the base`;
    return `FAILED ${JSON.stringify({ branch, base, missing: sandbox.missingDependencies }, null, 2)}`;
  } finally {
    await sandbox.close();
  }
}

async function loadProduct() {
  const outfile = join(folder, "product.cjs");
  await build({
    stdin: { contents: 'export * from "./src/git"; export * from "./src/sandbox";', resolveDir: resolve() },
    outfile,
    bundle: true,
    platform: "node",
    define: { DIST_DIR: json(resolve("dist")), "import.meta.url": json(import.meta.url) },
  });
  return createRequire(import.meta.url)(outfile);
}
