// Seeded: whatever a verifier submits about whatever happened, a pass stands only on evidence that resolves.
import fc from "fast-check";
import { expect, test } from "vitest";
import { findPlaces, parsePlace } from "../../src/gate/citations";
import { gate } from "../../src/gate/gate";
import { decideOutcome } from "../../src/gate/outcome";
import { trailingJson } from "../../src/verifier/agent";

const SEED = { seed: 1225 };
const mostly = (usual, ...others) => fc.constantFrom(usual, usual, usual, ...others);
const few = (item, maxLength = 2) => fc.array(item, { maxLength });
const line = fc.integer({ min: 0, max: 5 });
const path = fc.constantFrom("a.js", "b.js", "task.md");
const command = fc.constantFrom("one", "two", "three");
const PROVES_NOTHING = ["# fail 1", "# pass 0", "bash: x: command not found"];

const entry = fc.oneof(
  fc.record({
    kind: fc.constant("command"),
    command,
    on: mostly("branch", "base"),
    by: mostly("verifier", "strength"),
    exitCode: mostly(0, 1, null),
    expectExit: mostly(0, 1),
    output: mostly("alpha", "beta", ...PROVES_NOTHING),
    timedOut: mostly(false, true),
    background: mostly(false, true),
    touched: mostly([], ["a.js"]),
  }),
  fc.record({ kind: fc.constant("lines"), path, start: fc.integer({ min: 1, max: 3 }), end: line }),
  fc.record({ kind: fc.constant("screenshot"), name: fc.constantFrom("home", "menu"), steps: fc.constant([]) }),
);

const claim = fc.record({
  id: fc.integer({ min: 0, max: 3 }),
  verdict: mostly("pass", "fail", "unverifiable"),
  note: fc.constantFrom("", "Seen."),
  evidence: fc.record(
    {
      commands: few(command),
      output: fc.constantFrom("", "alpha", "gamma"),
      files: few(fc.tuple(path, line, line).map(([name, start, end]) => `${name}:${start}-${end}`)),
      screenshots: few(fc.constantFrom("home", "menu"), 1),
    },
    { requiredKeys: [] },
  ),
});

/** The rule, written again from the manual and not from the gate. */
function resolves({ commands = [], output = "", files = [], screenshots = [] }, ledger) {
  const runs = commands.map((text) =>
    ledger.findLast((each) => each.command === text && each.on === "branch" && each.by === "verifier"),
  );
  const isGood = (run) =>
    run?.exitCode === run?.expectExit &&
    run &&
    !run.timedOut &&
    !run.background &&
    run.touched.length === 0 &&
    !PROVES_NOTHING.includes(run.output);
  const wasShown = (place) => {
    const [name, start, end] = place.split(/[:-]/);
    const numbers = Array.from({ length: end - start + 1 }, (_, offset) => Number(start) + offset);
    const isSeen = (number) => ledger.some((each) => each.path === name && each.start <= number && number <= each.end);
    return name !== "task.md" && numbers.length > 0 && numbers.every(isSeen);
  };
  return (
    commands.length + files.length + screenshots.length > 0 &&
    runs.every(isGood) &&
    (!output || runs.some((run) => run.output === output)) &&
    files.every(wasShown) &&
    screenshots.every((name) => ledger.some((each) => each.name === name))
  );
}

function rule(ledger, claims, stopped) {
  return gate({
    contract: { criteria: [{ text: "One" }], verificationCommands: [] },
    changes: [{ path: "a.js", scope: "in", status: "modified", kind: "text", additions: 1, deletions: 0 }],
    withheld: ["task.md"],
    root: "/repository",
    ledger,
    claims,
    stopped,
  });
}

test("a criterion passes exactly when all that was said of it is a pass, and the last one's evidence resolves", () => {
  let passes = 0;
  const stop = mostly(undefined, { reason: "service", message: "Down." });
  const property = fc.property(few(entry, 12), few(claim, 5), stop, (ledger, claims, stopped) => {
    const rows = rule(ledger, claims, stopped);
    expect(rows.map(({ id }) => id)).toEqual([1, 2]);
    for (const row of rows) {
      const said = claims.filter(({ id }) => id === row.id);
      const isEarned =
        said.length > 0 && said.every(({ verdict }) => verdict === "pass") && resolves(said.at(-1).evidence, ledger);
      expect(row.verdict === "pass").toBe(Boolean(isEarned));
      if (isEarned) passes++;
    }
    const isPass = decideOutcome({ criteria: rows, checks: [], stopped }) === "PASS";
    expect(isPass).toBe(!stopped && rows.every(({ verdict }) => verdict === "pass"));
  });
  fc.assert(property, { ...SEED, numRuns: 30_000 });
  expect(passes).toBeGreaterThan(100);
});

const fragments = (...pieces) =>
  fc
    .array(fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: "binary", maxLength: 3 })))
    .map((all) => all.join(""));

test("with an empty ledger no text at all is a citation", () => {
  const text = fragments("a.js", ":", "1", "-", "#", "L", "..", "/", "\\", " ", "\n", "...", "__proto__", "%");
  const evidence = fc.record({
    commands: few(text),
    files: few(text),
    screenshots: few(text),
    output: text,
    page: text,
  });
  fc.assert(
    fc.property(evidence, (cited) => rule([], [{ id: 1, verdict: "pass", evidence: cited }])[0].verdict === "fail"),
    { ...SEED, numRuns: 5000 },
  );
});

test("a place reads back however it is spelled, and output never breaks the search for places", () => {
  const name = fc.stringMatching(/^[a-zé日][a-z é日()-]{0,8}\/[a-z]{1,5}\.js$/);
  const spelling = fc.constantFrom("P:A-B", "./P:A-B", "/repository/P:A-B", "P#LA-LB", " P:A – B ");
  fc.assert(
    fc.property(name, fc.nat(9999), fc.nat(9999), spelling, (path, line, endLine, form) => {
      const cited = form.replace(/[PAB]/g, (letter) => ({ P: path, A: line, B: endLine })[letter]);
      expect(parsePlace(cited, "/repository")).toEqual({ path, line, endLine });
    }),
    { ...SEED, numRuns: 2000 },
  );
  fc.assert(
    fc.property(fragments("/my repo", "/a.js", ":12", "file://", "%E0", "(", 'File "', '", line 3', " "), (output) =>
      findPlaces(output, "/my repo").every(({ offset, length, line }) =>
        output.slice(offset, offset + length).includes(String(line)),
      ),
    ),
    { ...SEED, numRuns: 5000 },
  );
});

test("the JSON that ends a reply is found after any prose, and is not found when prose follows", () => {
  const prose = fragments("{", "}", '{"a": 1}', '{"', "```", "```json\n", "\n", '"');
  const value = fc.record({ criteria: few(fc.record({ note: prose, more: fc.jsonValue({ maxDepth: 2 }) })) });
  fc.assert(
    fc.property(prose, value, fc.constantFrom(0, 2), fc.boolean(), (before, object, indent, isFenced) => {
      const json = JSON.stringify(object, null, indent);
      const reply = `${before}\n${isFenced ? `\`\`\`json\n${json}\n\`\`\`` : json}\n`;
      expect(trailingJson(reply)).toEqual(JSON.parse(json));
      expect(trailingJson(`${reply}On second thought, no.`)).toBeUndefined();
    }),
    { ...SEED, numRuns: 3000 },
  );
});
