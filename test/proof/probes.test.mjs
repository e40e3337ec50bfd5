// Reproductions are taken from the brief as it is printed, and run in the user's checkout by a shell of their own.
import { spawnSync } from "node:child_process";
import { connect } from "node:net";
import { expect, test } from "vitest";
import { findingsBrief } from "../../src/reports/brief";
import { replay } from "../../src/workflow/review/replay";
import { appConfig, browse, freePort, needsBrowser } from "../browser/support.mjs";
import { fail, pass, run, submit } from "../support/model.mjs";
import { greeterRepository, noSandbox, openTask, verifyWith } from "../support/verify.mjs";

const LINE = { files: ["src/greet.js:2"] };
const MENDED = {
  "src/greet.js": 'if (!process.argv[2]) process.exit(2);\nconsole.log("Hello, " + process.argv[2]);\n',
};

const write = (path, text) => run(`cat > ${path} <<'END'\n${text}\nEND`);
const reproduction = (report, id) => /^```sh\n(.*?)\n```$/ms.exec(findingsBrief(report, id))[1];

/** The last line shows that the shell which it was pasted into lives on. */
function paste(repository, text) {
  const input = `${text}\necho "exit $?"\n`;
  const { stdout, stderr } = spawnSync("bash", { cwd: repository.root, input, encoding: "utf8" });
  return stdout + stderr;
}

const changes = async (repository, report) =>
  (await replay(...(await openTask(repository)), report, { noSandbox })).map(({ change }) => change);

test("a reproduction brings its scripts and no others, and makes the project's output anew", async () => {
  const repository = greeterRepository();
  const helper = `/tmp/helper-${process.pid}.js`;
  const { report } = await verifyWith(repository, [
    [
      write("$SCRATCH/check.js", 'console.log("An earlier attempt");'),
      run("echo broken > src/other.js; echo spoiled > $SCRATCH/note.txt"),
      write("$SCRATCH/unrelated.js", 'console.log("Never cited at all");'),
      write("$SCRATCH/check.js", `const said = require("${helper}");\nconsole.log(said);\nprocess.exit(said ? 1 : 0);`),
      write(helper, 'module.exports = require("fs").readFileSync(process.env.SCRATCH + "/said.txt", "utf8").trim();'),
      run(`node "${repository.root}/src/greet.js" > $SCRATCH/said.txt`),
      run("cat $SCRATCH/note.txt && node $SCRATCH/check.js"),
    ],
    [submit([pass(1, LINE), fail(2, { commands: ["#7"] }), pass(3, LINE)])],
  ]);
  const text = reproduction(report, 2);
  expect(text).not.toMatch(/earlier attempt|Never cited|broken/);
  expect(text).not.toContain(repository.root);
  expect(paste(repository, text)).toBe("spoiled\nHello, undefined\nexit 1\n");
  expect(repository.git("status", "--porcelain")).toBe("");
  repository.write(MENDED);
  expect(paste(repository, text)).toBe("spoiled\n\nexit 0\n");
  expect(await changes(repository, report)).toEqual(["recovered"]);
});

test("a server is started, asked what it was asked before, and stopped; an added test comes and goes", async () => {
  const port = await freePort();
  const server = `let visits = 0;\nsetTimeout(() => require("http").createServer((_, reply) => reply.end("visit " + ++visits)).listen(${port}), 400);\n`;
  const repository = greeterRepository({}, { work: { "src/server.js": server } });
  const ask = `node -e 'fetch("http://localhost:${port}/").then((reply) => reply.text()).then(console.log)'`;
  const { report } = await verifyWith(repository, [
    [
      write("added.test.js", 'require("node:test")("refuses", () => require("assert").fail("It greets nobody"));'),
      run("node --test added.test.js"),
      run(`node src/server.js & until ${ask} 2> /dev/null; do sleep 0.2; done`),
      run(`${ask} # again`),
      run(ask),
    ],
    [submit([fail(1, { commands: ["#5"] }), fail(2, { commands: ["#2"] }), pass(3, LINE)])],
  ]);
  expect(paste(repository, reproduction(report, 1))).toBe("visit 3\nexit 0\n");
  const knock = new Promise((resolve) => connect(port, "127.0.0.1", resolve).on("error", ({ code }) => resolve(code)));
  expect(await knock).toBe("ECONNREFUSED");

  expect(paste(repository, reproduction(report, 2))).toMatch(/It greets nobody.*exit 1\n$/s);
  expect(repository.git("status", "--porcelain")).toBe("");
  repository.write({ "added.test.js": "// The user's own\n" });
  expect(paste(repository, reproduction(report, 2))).toContain("It greets nobody");
  expect(repository.read("added.test.js")).toBe("// The user's own\n");
});

test("a fail in the browser has the app's start command and its steps", async (context) => {
  needsBrowser(context);
  const port = await freePort();
  const server = `require("http").createServer((_, reply) => reply.end("Hello, nobody")).listen(${port});\n`;
  const repository = greeterRepository({}, { base: appConfig(port), work: { "server.js": server } });
  const { report } = await verifyWith(repository, [
    [run("node src/greet.js Ada"), browse("open", { url: "/" })],
    [submit([pass(1, LINE), fail(2, { page: "Hello, nobody" }), pass(3, LINE)])],
  ]);
  expect(findingsBrief(report, 2)).toContain(`in a browser:\n\`\`\`text\nopen http://127.0.0.1:${port}/\n`);
  const visit = `node -e 'fetch("http://127.0.0.1:${port}/").then((reply) => reply.text()).then(console.log)'`;
  expect(paste(repository, reproduction(report, 2).replace("sleep 3600", visit))).toMatch(/\nHello, nobody\nexit 0\n$/);
});

test("a run of version 1, which stored no probes, still has a reproduction and replays", async () => {
  const repository = greeterRepository();
  const { report } = await verifyWith(repository, [
    [run("echo 'node src/greet.js' > $SCRATCH/probe.sh"), run("sh $SCRATCH/probe.sh", { expect_exit: 2 })],
    [submit([pass(1, LINE), fail(2, { commands: ["#2"] }), pass(3, LINE)])],
  ]);
  const old = { ...report, ledger: report.ledger.map(({ probe, left, ...entry }) => entry) };
  expect(paste(repository, reproduction(old, 2))).toBe("Hello, undefined\nexit 0\n");
  expect(await changes(repository, old)).toEqual(["none"]);
});
