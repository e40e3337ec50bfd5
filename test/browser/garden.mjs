// A garden planner whose two defects show only in use.
import { createRepository } from "../support/repository.mjs";
import { nativeTask } from "../support/verify.mjs";

export const SERVER = `
const { readFileSync, writeFileSync } = require("node:fs");
require("node:http").createServer((request, response) => {
  const path = request.url === "/" ? "index.html" : request.url.slice(1);
  if (path === "save") return response.end(writeFileSync("garden.json", "[1]"));
  if (path === "slow") return setTimeout(() => response.end("Arrived late"), 600);
  try {
    const body = readFileSync(path);
    response.writeHead(200, { "content-type": path.endsWith(".html") ? "text/html; charset=utf-8" : "text/plain" }).end(body);
  } catch {
    response.writeHead(404).end("Not found");
  }
}).listen(Number(process.argv[2]), "127.0.0.1");
`;

const page = ({ sow, choose }) => `<!doctype html>
<title>Garden</title>
<style>
  #bed { display: grid; grid-template-columns: repeat(5, 40px); user-select: none; }
  .plot { height: 40px; outline: 1px solid #999; }
  .plot[data-sown] { background: rgb(0, 128, 0); }
</style>
<div id="bed"></div>
<p role="status">0 sown</p>
<ul><li><button>Apple tree</button></li><li><button>Pear tree</button></li></ul>
<script>
  const plots = Array.from({ length: 20 }, (_, index) => {
    const plot = bed.appendChild(Object.assign(document.createElement("div"), { className: "plot", id: "p" + index }));
    return Object.assign(plot, { column: index % 5, row: Math.floor(index / 5) });
  });
  const between = (value, a, b) => value >= Math.min(a, b) && value <= Math.max(a, b);
  let start, chosen, armed;
  bed.onmousedown = ({ target }) => (start = target);
  bed.onmouseup = ({ target: end }) => {
    for (const plot of ${sow}) plot.dataset.sown = "yes";
    document.querySelector("[role=status]").textContent = document.querySelectorAll("[data-sown]").length + " sown";
  };
  document.querySelector("ul").onclick = ({ target }) => { ${choose} };
  onkeydown = ({ key }) => key === "Delete" && armed && chosen.remove();
</script>
`;

const SOUND = {
  sow: "plots.filter((each) => between(each.row, start.row, end.row) && between(each.column, start.column, end.column))",
  choose: "chosen = target; armed = true;",
};
const FAULTY = { sow: "[start, end]", choose: "chosen = target;" };
export const PAGES = { sound: page(SOUND), faulty: page(FAULTY) };

export const CRITERIA = ["Dragging sows the whole rectangle", "Delete removes the tree that was clicked"];

export function gardenRepository(work, { task, base } = {}) {
  return createRepository(
    {
      "tasks/T-1.md": nativeTask({ title: "Plan a garden", acceptance: CRITERIA, ...task }),
      "server.js": SERVER,
      "garden.json": "[]",
      ...base,
    },
    { "index.html": PAGES.faulty, ...work },
  );
}
