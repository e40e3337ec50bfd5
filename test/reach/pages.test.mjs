import { beforeEach, expect, test } from "vitest";
import { appConfig, browse, freePort, needsBrowser } from "../browser/support.mjs";
import { pass, submit } from "../support/model.mjs";
import { createRepository } from "../support/repository.mjs";
import { nativeTask, verifyWith } from "../support/verify.mjs";
import { lines, TOOLS } from "./support.mjs";

beforeEach(needsBrowser);

const PAGE =
  '<meta charset="utf-8"><h1>Shop</h1><button>Add</button><button>Leave</button><script src="app.js"></script>';
const APP = lines(
  'const [add, leave] = document.querySelectorAll("button"); // 追加',
  "add.onclick = () => {",
  '  document.querySelector("h1").textContent = "Added";',
  "};",
  "leave.onclick = () => {",
  '  location.href = "bye.html";',
  "};",
);
const SERVER = `require("http").createServer(({ url }, reply) => {
  require("fs").readFile(process.argv[3] + url, (error, bytes) => reply.writeHead(error ? 404 : 200, { "content-type": "text/html" }).end(bytes));
}).listen(process.argv[2]);`;
const click = (name) => browse("click", { target: `role=button[name="${name}"]` });
const passesOn = (page, ...actions) => [actions, [submit([1, 2].map((id) => pass(id, { page })))]];

async function shop(folder, build = "true") {
  const port = await freePort();
  const base = {
    "tasks/T-1.md": nativeTask({ acceptance: ["Adds"] }),
    ".gitignore": "dist/\n",
    "server.js": SERVER,
    "web/index.html": PAGE,
    "web/bye.html": "<h1>Bye</h1>",
    ...appConfig(port, { start: `${build} && node server.js ${port} ${folder}` }),
  };
  return createRepository(base, { "web/app.js": APP });
}

test("opening a page enters no handler, and a click does, also one that leaves the page", async () => {
  const repository = await shop("web");
  const open = browse("open", { url: "/index.html" });
  expect((await verifyWith(repository, passesOn("Shop", open))).report.outcome).toBe("NEEDS_HUMAN");

  const actions = [open, click("Leave"), browse("open", { url: "web/index.html" }), click("Add")];
  const verdicts = [pass(1, { page: "Added" }), pass(2, { page: "Bye" })];
  const { report } = await verifyWith(repository, [actions, [submit(verdicts)]], { fresh: true });
  const span = (line, endLine) => ({ path: "web/app.js", line, endLine });
  expect(report.criteria.map(({ reach }) => reach)).toEqual([[span(1, 3)], [span(1, 1), span(5, 6)]]);
  expect(report).toMatchObject({ outcome: "PASS", reach: { unrun: [], unmeasured: [] } });
});

test.for([
  ["is followed through its source map", true, { unrun: [{ line: 5, endLine: 6 }], unmeasured: [] }],
  ["with no source map holds nothing back", false, { unrun: [], unmeasured: [{ why: "unmapped" }] }],
])("a page's bundle %s", async ([, sourcemap, reach]) => {
  const bundle = `${TOOLS}/.bin/esbuild web/app.js --bundle --minify --outdir=dist ${sourcemap ? "--sourcemap" : ""}`;
  const repository = await shop("dist", `${bundle} && cp web/*.html dist`);
  const script = passesOn("Added", browse("open", { url: "/index.html" }), click("Add"));
  const { report } = await verifyWith(repository, script, { readablePaths: [TOOLS] });
  expect(report).toMatchObject({ outcome: "PASS", reach });
});
