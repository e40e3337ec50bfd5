import { existsSync } from "node:fs";
import { join } from "node:path";
import { quote } from "shell-quote";
import type { Recorder } from "../domain/test-results";
import type { Connection } from "./connection";
import { shellCommand } from "./environment";
import { listEntries } from "./files";
import type { Plan } from "./plan";

/** The dot keeps it from a command's `rm -rf /tmp/*`. */
const FOLDER = ".taskverify-recorder";
const LARGEST_RESULT = 64_000_000;

/** Puts a recorder around one command. `collect` gives the files that it wrote, by name. */
export async function startRecording(
  connection: Connection,
  plan: Plan,
  command: string,
  recorder: Recorder | undefined,
): Promise<{ command: string; collect(): Promise<Map<string, string>> }> {
  const recorded = new Map<string, string>();
  // Recorders are shell scripts, which cmd.exe cannot run.
  if (!recorder || shellCommand().includes("/c")) return { command, collect: async () => recorded };
  // A command may have put links here. So the host only looks for names, and the supervisor reads and writes.
  const [onHost, inside] = [join(plan.layers, "tmp", FOLDER), join(plan.places.temporary, FOLDER)];
  const results = `results-${crypto.randomUUID().slice(0, 8)}`;
  const files = Object.entries({ ...recorder.files, [`${results}/.started`]: "" });
  for (const [path, text] of files.filter(([path]) => !existsSync(join(onHost, path)))) {
    await connection.call("write", { path: join(inside, path), content: Buffer.from(text).toString("base64") });
  }
  const folder = inside.replaceAll("\\", "/");
  return {
    command: `export TASKVERIFY_RECORDER=${quote([folder])} TASKVERIFY_RESULTS=${quote([`${folder}/${results}`])}; ${recorder.wrap(command)}`,
    async collect() {
      const names = (await listEntries(join(onHost, results)))
        .map(({ name }) => name)
        .filter((name) => name !== ".started");
      // The names end in process ids, so this is the order in which the runners ran.
      for (const name of connection.isAlive() ? names.sort(new Intl.Collator("en", { numeric: true }).compare) : []) {
        const content = await connection.call("read", { path: join(inside, results, name), maxBytes: LARGEST_RESULT });
        recorded.set(name, Buffer.from(content ?? "", "base64").toString());
      }
      return recorded;
    },
  };
}
