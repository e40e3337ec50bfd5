import { expect, onTestFinished, test } from "vitest";
import { connect, SandboxEnded } from "../../src/sandbox/connection";

/** A supervisor that answers "ready", and meets the next call with `reaction`. */
async function connectTo(reaction, patienceMs) {
  const script = `
    const say = (text) => process.stdout.write(text);
    const answer = (i, r) => say("\\n" + JSON.stringify({ t: "s", i, r }) + "\\n");
    require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
      if (!line) return;
      const { t, m, i, e } = JSON.parse(line);
      if (t === "s") return answer(globalThis.asked, e.message);
      if (m === "ready") return answer(i);
      globalThis.asked = i;
      ${reaction};
    });`;
  const launch = { argv: [process.execPath, "-e", script], directory: ".", environment: {} };
  const connection = await connect(launch, new AbortController().signal, patienceMs);
  onTestFinished(() => connection.stop());
  return connection;
}
const read = (connection) => connection.call("read", { path: "a", maxBytes: 1 });

test.for([
  ["dies", 'console.error("out of memory"); process.exit(3)', "out of memory"],
  ["is killed", 'process.kill(process.pid, "SIGKILL")', "SIGKILL"],
  ["cuts an answer short", `say('{"t":"s","i":"\\n')`, "its answer was garbled"],
  ["sends JSON that is no message", 'say("{}\\n")', "its answer was garbled"],
  ["names a function by an object", `say('{"t":"q","m":{"toString":1}}\\n')`, "its answer was garbled"],
])("a supervisor that %s fails this call and the next, and says why", async ([, reaction, cause]) => {
  const connection = await connectTo(reaction);
  await expect(read(connection)).rejects.toThrow(`The sandbox stopped: ${cause}`);
  await expect(read(connection)).rejects.toBeInstanceOf(SandboxEnded);
  expect(connection.isAlive()).toBe(false);
});

test("a supervisor that freezes is ended", async () => {
  const connection = await connectTo("for (;;);", 5000);
  await expect(read(connection)).rejects.toThrow("The sandbox stopped: it did not answer");
  expect(connection.isAlive()).toBe(false);
});

test("text that the runtime prints between messages is passed over", async () => {
  expect(await read(await connectTo('say("Warning: one\\nWarning: two"); answer(i, "YQ==")'))).toBe("YQ==");
});

test("a supervisor can call nothing but what the host offers", async () => {
  const connection = await connectTo(`say('{"t":"q","i":"1","m":"constructor","a":[]}\\n')`);
  expect(await read(connection)).toContain('"constructor" not found');
});
