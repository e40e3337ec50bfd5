// Preloaded into Windows Node, to stand in for two things that Wine 8 lacks. Its taskkill has no /t: as on Windows, a tree
// is found only from a living root. And bash can read a process in /proc but not list them, so the likely ones are named.
const { appendFileSync } = require("node:fs");
const childProcess = require("node:child_process");

const LIKELY = Array.from({ length: 8 }, (_, step) => `/proc/$((group + ${step}))`).join(" ");
const { spawnSync } = childProcess;
const column = (name) =>
  spawnSync("wmic", ["process", "get", name], { encoding: "utf16le" }).stdout.match(/\d+/g).map(Number);

childProcess.spawnSync = (file, args, options) => {
  const named = args.map((each) => each.replace("/proc/[0-9]*", () => LIKELY));
  if (!/taskkill(\.exe)?$/.test(file)) return spawnSync(file, named, options);
  appendFileSync("taskkill.log", `${args.join(" ")}\n`);
  const [ids, parents] = [column("ProcessId"), column("ParentProcessId")];
  const tree = (id) => [id, ...ids.filter((_, row) => parents[row] === id).flatMap(tree)];
  const roots = args.map(Number).filter((id) => ids.includes(id));
  const doomed = args.includes("/t") ? roots.flatMap(tree) : roots;
  return spawnSync("taskkill", ["/f", ...doomed.flatMap((id) => ["/pid", `${id}`])]);
};
