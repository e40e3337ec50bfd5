import { spawnSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { expect, test } from "vitest";
import { findFailedImports } from "../../src/gate/missing";
import { isUndeclared } from "../../src/sandbox/declared";
import { temporaryFolder, writeFiles } from "../support/repository.mjs";

/** Runs the program for real, so that the words which are read are its own. */
async function judge([program, ...args], files, base = {}) {
  const root = realpathSync(temporaryFolder());
  writeFiles(root, files);
  const source = (all) => ({
    list: async () => Object.keys(all).filter((path) => !/node_modules|site-packages/.test(path)),
    read: async (paths) => new Map(paths.map((path) => [path, Buffer.from(all[path])])),
  });
  const { stderr } = spawnSync(program, args, { cwd: root, encoding: "utf8", env: { PATH: process.env.PATH } });
  const [failed] = findFailedImports(stderr);
  const work = { repository: { root }, files: source(files), baseFiles: source(base) };
  return (await isUndeclared(failed, work, root)) ? "slip" : "lack";
}

const needs = (name, more) => JSON.stringify({ dependencies: { [name]: "1" }, ...more });
const WORKSPACES = { "package.json": '{"workspaces":["*"]}', "lib/package.json": needs("kit", { name: "@x/lib" }) };

test.for([
  ["pathh", "slip", {}],
  ["kit", "lack", { "package.json": `\ufeff${needs("kit")}` }],
  ["kit", "lack", { "app/package.json": '{"peerDependencies":{"kit":"1"}}' }],
  ["kit", "slip", { "example/package.json": needs("kit") }],
  ["constructor", "slip", { "package.json": needs("kit") }],
  ["@x/kit/sub", "lack", { "package.json": needs("@x/kit") }],
  ["@x/kit/typo", "slip", { "package.json": needs("@x/kit"), "node_modules/@x/kit/index.js": "" }],
  ["kit", "lack", { "package.json": needs("kit"), "node_modules/kit/index.js": 'require("inner");' }],
  ["@x/lib", "lack", WORKSPACES],
  ["kit", "lack", WORKSPACES],
  ["@x/lob", "slip", WORKSPACES],
])("in Node, %s is a %s with %j", async ([name, expected, files]) => {
  expect(await judge(["node", "app/a.cjs"], { ...files, "app/a.cjs": `require("${name}");` })).toBe(expected);
  if (!name.endsWith("typo"))
    expect(await judge(["node", "app/a.mjs"], { ...files, "app/a.mjs": `import "${name}";` })).toBe(expected);
});

const project = (...names) => ({
  "pyproject.toml": `[project]\nname = "shop"\ndescription = "uses reqests"\ndependencies = ${JSON.stringify(names)}\n`,
});

test.for([
  ["reqests", "slip", project("requests>=2")],
  ["requests", "lack", project("requests[socks]>=2")],
  ["yaml", "lack", { "requirements-dev.txt": "flask\r\nPyYAML==6.0\r\n" }],
  ["yaml", "slip", { "requirements.txt": "# PyYAML\nflask\n" }],
  ["dateutil", "lack", { "requirements/base.in": "python-dateutil  # dates\n" }],
  ["PIL", "lack", { "pyproject.toml": '[tool.poetry.dependencies]\nPillow = "^10"\n' }],
  ["cv2", "lack", project("opencv-python-headless")],
  ["rest_framework", "lack", project("djangorestframework")],
  ["werkzeug", "lack", { ...project("flask"), "uv.lock": '[[package]]\nname = "werkzeug"\n' }],
  ["cart", "lack", { "src/cart/__init__.py": "" }],
  ["oddname", "lack", project("other"), { ...project("other"), "b.py": "import oddname\n" }],
  ["requests", "slip", project(), { ...project("requests"), "a.py": "import requests\n" }],
  ["helpers", "slip", {}, { "helpers.py": "", "a.py": "import helpers\n" }],
])("in Python, %s is a %s with %j", async ([name, expected, files, base]) => {
  expect(await judge(["python3", "-S", "a.py"], { ...files, "a.py": `import ${name}\n` }, base)).toBe(expected);
});
