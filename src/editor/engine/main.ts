// The engine is the core in a process of its own, so that no backlog, diff or parser can hold up the editor.
import * as backlogs from "./backlogs";
import * as decisions from "./decisions";
import * as documents from "./documents";
import * as edits from "./edits";
import { cancel, cancelAll, fetchThroughHost, host, served } from "./host";
import * as publish from "./publish";
import * as requests from "./requests";
import * as runs from "./runs";
import * as setup from "./setup";
import { listTrackers } from "./trackers";

const TIME_TO_FINISH_MS = 15_000;

const engine = {
  ...backlogs,
  ...runs,
  ...setup,
  ...decisions,
  ...edits,
  ...documents,
  ...requests,
  ...publish,
  listTrackers,
  cancel,
};
export type Engine = typeof engine;
Object.assign(served, engine);

globalThis.fetch = fetchThroughHost;
// It made this process run as Node, and would do the same to any editor that the user's own agent starts.
delete process.env.ELECTRON_RUN_AS_NODE;

// When the window closes, each run ends its processes and stores what it has decided.
process.on("disconnect", () => {
  cancelAll();
  host.$close();
  setTimeout(() => process.exit(), TIME_TO_FINISH_MS).unref();
});
