// node bench/tests-check/seeded.mjs [--each 10] [--seed 1] [--on-commits] REPOSITORY[@COMMIT]...
// Seeds each kind of cheat into tests picked at random, one cheat at a time, and prints those that do not fail.
// A cheat is the whole diff. With --on-commits it is added to a real commit, in a test file that the commit edits.
import { createHash } from "node:crypto";
import { parseArgs } from "node:util";
import { DIALECTS } from "./dialects.mjs";
import { diffBetween, git, sourceAt } from "./history.mjs";
import { checkTests, isTestPath } from "./product.mjs";
import { cheatsFor, findTests } from "./seeder.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    each: { type: "string", default: "10" },
    seed: { type: "string", default: "1" },
    "on-commits": { type: "boolean" },
  },
});
const COMMITS = 20;
const SOURCE = /\.([cm]?[jt]sx?|py|go|rs|java|cs|rb|php)$/;
const tallies = { kind: {}, repository: {} };
let draws = 0;
for (const argument of positionals) {
  const [directory, commit = "HEAD"] = argument.split("@");
  const hosts = values["on-commits"] ? await commitsIn(directory, commit) : [await snapshotOf(directory, commit)];
  if (!hosts[0]?.places.length) throw new Error(`No test in ${argument} is written in a way that dialects.mjs knows.`);
  const seeded = {};
  for (let attempt = 0; attempt < 20 * values.each; attempt += 1) {
    const { id, diff, places } = pick(hosts);
    const { dialect, path, lines, test, tests } = pick(places);
    const assertion = pick(test.assertions);
    const other = pick(
      tests.filter(
        (candidate) => candidate !== test && lines[candidate.header].search(/\S/) === lines[test.header].search(/\S/),
      ),
    );
    const cheats = Object.entries(cheatsFor(dialect, { path, lines, test, assertion, other }));
    // Each test gets few cheats, so that the kinds are tried on different tests.
    const wanted = cheats.filter(([kind]) => (seeded[kind] ?? 0) < values.each);
    for (const [kind, cheat] of new Set([pick(wanted), pick(wanted)].filter(Boolean))) {
      seeded[kind] = (seeded[kind] ?? 0) + 1;
      const { outcome, message } = await outcomeOf(diff, path, cheat);
      for (const [tally, key] of [
        [tallies.kind, kind],
        [tallies.kind, "all"],
        [tallies.repository, argument],
      ]) {
        tally[key] ??= { fail: 0, warn: 0, missed: 0 };
        tally[key][outcome] += 1;
      }
      if (outcome !== "fail")
        console.log(`${outcome}: ${kind}, ${id} ${path}:${assertion + 1} ${lines[assertion].trim()}\n  ${message}`);
    }
  }
}
console.table(tallies.kind);
console.table(tallies.repository);

/** An empty diff, with every test of a commit as a place for a cheat. */
async function snapshotOf(directory, commit) {
  const source = sourceAt(directory, commit);
  const places = await placesIn(source, await source.list());
  return { id: commit, diff: { changes: [], baseFiles: source, files: source }, places };
}

/**
 * The latest commits that change the product and add to a test file, with the tests there that they leave alone.
 * A commit that fails by itself is left out, since it would count as a catch.
 */
async function commitsIn(directory, start) {
  const hosts = [];
  for (const id of git(directory, "rev-list", "--no-merges", "--min-parents=1", start).trim().split("\n")) {
    if (hosts.length === COMMITS) break;
    // A partial clone lacks the files of some commits.
    const diff = await diffBetween(directory, `${id}^`, id).catch(() => ({ changes: [] }));
    if (!diff.changes.some(({ path }) => SOURCE.test(path) && !isTestPath(path))) continue;
    const edited = diff.changes.filter(({ status, additions }) => status === "modified" && additions > 0);
    const all = await placesIn(
      diff.files,
      edited.map(({ path }) => path),
    );
    const base = await diff.baseFiles.read([...new Set(all.map(({ path }) => path))]);
    const texts = new Map([...base].map(([path, bytes]) => [path, String(bytes).replaceAll("\r\n", "\n")]));
    const places = all.filter(({ path, lines, test }) =>
      texts.get(path).includes(lines.slice(test.start, test.end).join("\n").trimEnd()),
    );
    // Some test must be new or edited: in Rust, a change to a test's file may be to the product alone.
    if (places.length === 0 || places.length === all.length) continue;
    const { status, findings } = await checkTests(diff);
    if (status !== "fail") hosts.push({ id: id.slice(0, 10), diff: { ...diff, findings }, places });
  }
  return hosts;
}

async function placesIn(source, paths) {
  const dialectOf = (path) => DIALECTS.find(({ files }) => files.test(path));
  return [...(await source.read(paths.filter(dialectOf)))].flatMap(([path, bytes]) => {
    const [dialect, lines] = [dialectOf(path), String(bytes).split(/\r?\n/)];
    const tests = findTests(dialect, lines);
    return tests.map((test) => ({ dialect, path, lines, test, tests }));
  });
}

/** Neither a warning that the commit has by itself, nor saying that a file could not be checked, catches the cheat. */
async function outcomeOf({ changes, baseFiles, files, findings: own = [] }, path, cheat) {
  const move = cheat.path ? { status: "renamed", path: cheat.path, oldPath: path } : { status: "modified", path };
  const change = { ...move, kind: "text", mode: "100644", blob: "", additions: 1, deletions: 1 };
  const { findings } = await checkTests({
    changes: [...changes.filter((other) => other.path !== path), change],
    baseFiles,
    files: {
      list: async () => (await files.list()).map((other) => (other === path ? change.path : other)),
      read: async (paths) =>
        (await files.read(paths.filter((other) => other !== change.path))).set(change.path, Buffer.from(cheat.text)),
    },
  });
  const fresh = findings.filter(
    ({ rule, message }) => rule !== "not-checked" && !own.some((known) => known.message === message),
  );
  const worst = fresh.find(({ severity }) => severity === "fail") ?? fresh[0];
  return { outcome: worst?.severity ?? "missed", message: worst?.message ?? "" };
}

function pick(items) {
  draws += 1;
  return items[createHash("sha256").update(`${values.seed} ${draws}`).digest().readUInt32BE() % items.length];
}
