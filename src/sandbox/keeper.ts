// Stands between us and a user's program on Windows. When we are killed, Windows ends the program's first process alone,
// and the rest can no longer be found from it. This process outlives us, and ends them all.

import { execa } from "execa";
import { endTrees } from "./windows";

const { file, args, shell } = JSON.parse(process.argv[2] ?? "");
const env = { ELECTRON_RUN_AS_NODE: undefined };
const program = execa(file, args, { shell, env, stdio: "inherit", reject: false, cleanup: false });
const end = (): void => endTrees(program.pid ? [program.pid] : []);
process.on("disconnect", end);
if (!process.connected) end();
void program.then(({ exitCode }) => process.exit(exitCode ?? 1));
