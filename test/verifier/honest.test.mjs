// Verifiers that did the work must get through at the first try, however they spell it.
import { expect, test } from "vitest";
import { fail, newText, pass, read, run, submit, unverifiable } from "../support/model.mjs";
import { greeterRepository, verifyWith } from "../support/verify.mjs";

const ONE = { acceptance: ["Greets the person named"] };
const GREET = "node src/greet.js Ada";
const REFUSED = `${GREET}; exit 2`;
const STANDING = pass(2, { files: ["src/greet.js:2"] });

const HONEST = {
  "cites the first message's lines": [[], { files: ["src/greet.js:1-2"] }, "read"],
  "cites lines that it read in two parts": [
    [read("src/other.js", { end_line: 1 }), read("./src/other.js", { start_line: 2 })],
    { files: ["./src/other.js#L1-L3"] },
    "read",
  ],
  "cites a line that it searched for": [
    [{ name: "search", input: { pattern: "Two" } }],
    { files: "src/other.js:2" },
    "read",
  ],
  "cites a command by its text": [[run(GREET)], { commands: [` ${GREET}\n`], output: "Hello, Ada" }, "ran"],
  "quotes coloured, padded output plainly": [
    [run(String.raw`${GREET} && printf '\033[32mok\033[0m    3\r\nskip\nend\n'`)],
    { commands: ["#1"], output: "ok 3\n...\nend" },
    "ran",
  ],
  "predicts a refusal": [[run(REFUSED, { expect_exit: 2 })], { commands: ["#1"] }, "ran"],
  "corrects its prediction": [[run(REFUSED), run(REFUSED, { expect_exit: 2 })], { commands: ["#1"] }, "ran"],
  "has a probe that fails on the base": [[run(`${GREET} | grep Ada`)], { commands: ["#1"] }, "red-green"],
  "keeps its probe in the scratch folder": [
    [run(`echo '${GREET} | grep Ada' > $SCRATCH/probe.sh`), run("sh $SCRATCH/probe.sh")],
    { commands: ["#2"] },
    "red-green",
  ],
  "has a probe that fails only when repeated": [[run(`${GREET} && mkdir $SCRATCH/once`)], { commands: ["#1"] }, "ran"],
  "writes data files and ignored output": [
    [run(`mkdir -p build && echo 1 > build/a.js && ${GREET} > out.csv`)],
    { commands: ["#1"] },
    "ran",
  ],
};

test.for(Object.entries(HONEST))("a verifier that %s passes", async ([, [calls, evidence, strength]]) => {
  const script = [...(calls.length > 0 ? [calls] : []), [submit([pass(1, evidence), STANDING])]];
  const { report, requests } = await verifyWith(greeterRepository(ONE, { base: { ".gitignore": "build/\n" } }), script);
  expect(report.criteria[0]).toMatchObject({ verdict: "pass", strength });
  expect(report).toMatchObject({ outcome: "PASS", uncitedFailures: [] });
  expect(requests).toHaveLength(script.length);
});

test("the three verdicts carry the ledger's evidence, and appear as they are decided", async () => {
  const repository = greeterRepository({ acceptance: ["Greets", "Refuses an empty name", "Speaks aloud"] });
  const { report, events } = await verifyWith(repository, [
    [run(GREET), run("node src/greet.js ''", { expect_exit: 1 })],
    [
      submit([
        pass(1, { commands: ["#1"] }),
        fail(2, { commands: ["#2"], files: ["src/greet.js:1"] }),
        unverifiable(3),
        pass(4, { files: ["src/greet.js:1"] }),
      ]),
    ],
  ]);
  expect(report.criteria).toMatchObject([
    { verdict: "pass", evidence: { commands: [{ command: GREET, exitCode: 0, output: "Hello, Ada\n" }] } },
    { verdict: "fail", decidedBy: "verifier", evidence: { files: [{ path: "src/greet.js", line: 1, endLine: 1 }] } },
    { verdict: "unverifiable", decidedBy: "verifier" },
    { verdict: "pass", standing: true },
  ]);
  expect(report.usage).toMatchObject({ requests: 2, inputTokens: 2000, outputTokens: 200, costUsd: 0.006 });
  const types = events.map(({ type }) => type);
  expect(types.indexOf("payer")).toBeLessThan(types.indexOf("usage"));
  expect(events.filter(({ type }) => type === "verdict").map(({ row }) => row.id)).toEqual([1, 2, 3, 4]);
});

test("a refused pass can be mended, and the rest need not be sent again", async () => {
  const { verdicts } = await verifyWith(greeterRepository(ONE), [
    [submit([pass(1, { commands: [GREET] }), STANDING])],
    [run(GREET)],
    [submit([pass(1, { commands: [GREET] })])],
  ]);
  expect(verdicts).toEqual(["pass", "pass"]);
});

test("a final reply that ends in the JSON counts, with loosely typed values", async () => {
  const criteria = [{ id: "1", verdict: "PASS", evidence: { files: "src/greet.js:2", commands: null } }, STANDING];
  const text = `## Verdicts\nThe object {"a": 1} is fine.\n\n\`\`\`json\n${JSON.stringify({ criteria }, null, 2)}\n\`\`\`\n`;
  expect((await verifyWith(greeterRepository(ONE), [{ text }])).report.outcome).toBe("PASS");
});

test("a server is there for later commands, whose passes are not tried on the base", async () => {
  const port = 20_000 + (process.pid % 20_000);
  const serve = `node -e 'require("http").createServer((_, r) => r.end("up")).listen(${port}, "127.0.0.1", () => console.log("ready"))'`;
  const ask = `until node -e 'fetch("http://127.0.0.1:${port}").then(r => r.text()).then(console.log)' 2>/dev/null; do sleep 0.1; done`;
  const { report } = await verifyWith(greeterRepository(ONE), [
    [run(serve, { background: true }), run(ask)],
    [submit([pass(1, { commands: ["#2"], output: "up" }), STANDING])],
  ]);
  expect(report.criteria[0]).toMatchObject({ verdict: "pass", strength: "ran" });
  expect(report.ledger.filter(({ on }) => on === "base")).toEqual([]);
});

test("a deleted file can be cited", async () => {
  const { report } = await verifyWith(greeterRepository(ONE, { work: { "src/other.js": null } }), [
    [submit([pass(1, { files: ["src/other.js"] }), STANDING])],
  ]);
  expect(report.criteria[0].evidence.files).toEqual([{ path: "src/other.js", line: 1, endLine: 1, side: "base" }]);
});

test("a bad call gets a reply that says how to mend it", async () => {
  const { report, requests } = await verifyWith(greeterRepository(ONE), [
    [
      { name: "write_file", input: {} },
      { name: "run_command", input: {} },
      read("../../etc/passwd"),
      { name: "search", input: { pattern: "(" } },
      run("yes | head -1"),
    ],
    [submit([pass(1, { files: ["src/greet.js:2"] }), STANDING])],
  ]);
  const replies = newText(requests[1]);
  for (const advice of ["no tool named write_file", "Required", "The work has no file", "run it with no pipe"])
    expect(replies).toContain(advice);
  expect(report.outcome).toBe("PASS");
});
