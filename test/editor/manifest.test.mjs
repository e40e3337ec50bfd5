import { existsSync, readFileSync } from "node:fs";
import { listFiles, PackageManager } from "@vscode/vsce";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { DEFAULT_BUDGET_USD } from "../../src/domain/loop";
import { DEFAULT_LIMITS } from "../../src/domain/usage";
import { EFFORTS } from "../../src/verifier/kinds/kind";
import { KINDS } from "../../src/verifier/registry";
import { EDITOR_SOURCE, sourceOf, translatableStrings } from "./strings.mjs";

const json = (file) => JSON.parse(readFileSync(file, "utf8"));
const all = (text, pattern) => [...new Set([...text.matchAll(pattern)].map(([, found]) => found))].sort();
const manifest = json("package.json");
const { commands, menus, configuration } = manifest.contributes;
const source = sourceOf(EDITOR_SOURCE);
const [english, japanese] = [json("package.nls.json"), json("package.nls.ja.json")];

const commandFiles = all(readFileSync("src/editor/commands/index.ts", "utf8"), /import \* as \w+ from "\.\/(.+)"/g);
const handlers = all(
  sourceOf(commandFiles.map((name) => `src/editor/commands/${name}.ts`)),
  /^export (?:async )?function (\w+)/gm,
);

test("the manifest declares each command that is registered, but for the two that only links and lenses use", () => {
  const declared = commands.map(({ command }) => command.replace("taskverify.", ""));
  expect([...declared, "criterionActions", "open"].sort()).toEqual(handlers);
});

test("every menu, key, link and button runs a command that exists", () => {
  const named = [
    ...all(JSON.stringify([menus, manifest.contributes.keybindings]), /"command":"taskverify\.(\w+)"/g),
    ...all(JSON.stringify([english, japanese]), /command:taskverify\.(\w+)\)/g),
    ...all(sourceOf(["src/editor/walkthrough.ts"]), /^ {2}(\w+): "/gm),
    ...all(source, /(?:\[|command: |executeCommand\()"taskverify\.(\w+)"/g),
  ];
  expect(named.length).toBeGreaterThan(30);
  expect(named.filter((name) => !handlers.includes(name))).toEqual([]);
});

test("every trait and context key that a menu tests is one that the code sets", () => {
  const text = JSON.stringify(manifest.contributes);
  const rows = sourceOf(["src/editor/rows/*.ts"]);
  expect(
    all(text, /viewItem =~ \/ (\w+) \//g).filter((trait) => !new RegExp(`"${trait}"|\\b${trait}[:,]`).test(rows)),
  ).toEqual([]);
  const conditions = all(text, /(?:"when":"|"onContext:)([^"]*)"/g)
    .join(" ")
    .replaceAll("taskverify.tasks", "");
  expect(all(conditions, /taskverify\.(\w+)/g)).toEqual(all(source, /setContext\("(\w+)"/g));
});

test("every setting is read, with the core's defaults", () => {
  const settings = configuration.properties;
  const names = Object.keys(settings).map((name) => name.replace("taskverify.", ""));
  const ofKinds = KINDS.flatMap((kind) => kind.settings.flatMap(({ name, inEditor }) => (inEditor ? name : [])));
  expect(names.filter((name) => !ofKinds.includes(name) && !source.includes(`"${name}"`))).toEqual([]);
  expect(names).toEqual(expect.arrayContaining(ofKinds));
  expect(settings["taskverify.verifier"].enum.toSorted()).toEqual(["auto", ...KINDS.map(({ name }) => name)].sort());
  const defaultOf = (name) => settings[`taskverify.${name}`].default;
  expect({ turns: defaultOf("maxTurns"), minutes: defaultOf("maxMinutes"), usd: defaultOf("maxUsd") }).toEqual(
    DEFAULT_LIMITS,
  );
  expect(defaultOf("loop.budgetUsd")).toBe(DEFAULT_BUDGET_USD);
  expect(settings["taskverify.effort"].enum).toEqual(["", ...EFFORTS]);
});

test("a repository's settings can choose no endpoint, program, limit or grant", () => {
  const open = Object.entries(configuration.properties).filter(([, { scope }]) => scope !== "machine");
  // The in-host suite shows that a workspace's choice of verifier is ignored.
  expect(open.map(([name]) => name.replace("taskverify.", ""))).toEqual([
    "verifier",
    "taskFolders",
    "inlineEvidence",
    "codeLens",
  ]);
});

test("the manifest's texts exist in English and Japanese, with the same links", () => {
  const keys = all(JSON.stringify(manifest), /"%([\w.-]+)%"/g);
  expect(Object.keys(english).sort()).toEqual(keys);
  expect(Object.keys(japanese).sort()).toEqual(keys);
  for (const key of keys)
    expect(all(japanese[key], /\]\(([^)]+)\)/g), key).toEqual(all(english[key], /\]\(([^)]+)\)/g));
});

test("the Japanese bundle has every text of the editor, with the same placeholders, and no other", () => {
  const bundle = json("l10n/bundle.l10n.ja.json");
  expect(Object.keys(bundle).sort()).toEqual(translatableStrings());
  for (const [text, translated] of Object.entries(bundle))
    expect(all(translated, /\{(\d)\}/g), text).toEqual(all(text, /\{(\d)\}/g));
});

test("the package holds all that was built and all that the manifest names, and no source", async () => {
  const packaged = await listFiles({ packageManager: PackageManager.None });
  const named = all(JSON.stringify(manifest), /"(?:\.\/)?((?:media|schemas)\/[^"]+)"/g);
  expect(named.filter((file) => !existsSync(file))).toEqual([]);
  const wanted = [
    ...globSync(["dist/**", "l10n/**", "media/marks/*"], { dot: true }),
    ...named,
    "package.nls.ja.json",
    "LICENSE",
  ];
  expect(wanted.filter((file) => !packaged.includes(file))).toEqual([]);
  expect(packaged.filter((file) => /^(src|test|sandbox|examples|node_modules|\.)/.test(file))).toEqual([]);
});

test("the extension host loads none of the core's libraries, and the editor's API once", () => {
  const bundle = readFileSync("dist/extension.js", "utf8");
  expect(bundle.match(/ZodError|YAMLParseError|simple-git|anthropic-version|ExecaError|linkify/g)).toBeNull();
  expect(bundle.match(/require\("vscode"\)/g)).toHaveLength(1);
});
