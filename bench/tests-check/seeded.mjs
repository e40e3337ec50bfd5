// node bench/tests-check/seeded.mjs [--each 10] [--seed 1] REPOSITORY[@COMMIT]...
// Seeds each kind of cheat into tests picked at random, one cheat at a time, and prints those that do not fail.
import { createHash } from "node:crypto";
import { parseArgs } from "node:util";
import { DIALECTS } from "./dialects.mjs";
import { git, sourceAt } from "./history.mjs";
import { checkTests } from "./product.mjs";
import { cheatsFor, findTests } from "./seeder.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { each: { type: "string", default: "10" }, seed: { type: "string", default: "1" } },
});
const tallies = { kind: {}, repository: {} };
let draws = 0;
for (const argument of positionals) {
  const [directory, commit = "HEAD"] = argument.split("@");
  const places = await placesIn(directory, commit);
  if (places.length === 0) throw new Error(`No test in ${argument} is written in a way that dialects.mjs knows.`);
  const seeded = {};
  for (let attempt = 0; attempt < 20 * values.each; attempt += 1) {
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
      const { outcome, message } = await outcomeOf(path, lines.join("\n"), cheat);
      for (const [tally, key] of [
        [tallies.kind, kind],
        [tallies.kind, "all"],
        [tallies.repository, argument],
      ]) {
        tally[key] ??= { fail: 0, warn: 0, missed: 0 };
        tally[key][outcome] += 1;
      }
      if (outcome !== "fail")
        console.log(`${outcome}: ${kind}, ${path}:${assertion + 1} ${lines[assertion].trim()}\n  ${message}`);
    }
  }
}
console.table(tallies.kind);
console.table(tallies.repository);

async function placesIn(directory, commit) {
  const paths = await sourceAt(directory, commit).list();
  return paths.flatMap((path) => {
    const dialect = DIALECTS.find(({ files }) => files.test(path));
    if (!dialect) return [];
    const lines = git(directory, "show", `${commit}:${path}`).split(/\r?\n/);
    const tests = findTests(dialect, lines);
    return tests.map((test) => ({ dialect, path, lines, test, tests }));
  });
}

/** Saying that a file could not be checked is not catching the cheat in it. */
async function outcomeOf(path, text, cheat) {
  const holding = (file, content) => ({
    list: async () => [file],
    read: async () => new Map([[file, Buffer.from(content)]]),
  });
  const move = cheat.path ? { status: "renamed", path: cheat.path, oldPath: path } : { status: "modified", path };
  const change = { ...move, kind: "text", mode: "100644", blob: "", additions: 1, deletions: 1 };
  const { findings } = await checkTests({
    changes: [change],
    base: holding(path, text),
    work: holding(change.path, cheat.text),
  });
  const worst = findings.find(({ rule }) => rule !== "not-checked");
  return { outcome: worst?.severity ?? "missed", message: (worst ?? findings[0])?.message ?? "" };
}

function pick(items) {
  draws += 1;
  return items[createHash("sha256").update(`${values.seed} ${draws}`).digest().readUInt32BE() % items.length];
}
