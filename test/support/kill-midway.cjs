// Preloaded into the CLI. Kills it at the step that KILL_AT counts to: halfway through a file, or just before a rename.
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");

let left = Number(process.env.KILL_AT);
const die = () => process.kill(process.pid, "SIGKILL");
const { renameSync } = fs;
const { open } = fs.promises;

fs.renameSync = (...args) => (--left === 0 ? die() : renameSync(...args));
fs.promises.open = async (...args) => {
  const handle = await open(...args);
  const writeFile = handle.writeFile.bind(handle);
  handle.writeFile = (content) =>
    --left === 0 ? writeFile(content.slice(0, content.length >> 1)).then(die) : writeFile(content);
  return handle;
};
syncBuiltinESMExports();
