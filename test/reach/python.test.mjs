import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { freePort } from "../browser/support.mjs";
import { createRepository, temporaryFolder } from "../support/repository.mjs";
import { lines, recording } from "./support.mjs";

const SIGN = lines(
  '"""符号 😀"""',
  "from __future__ import annotations",
  "def sign(value):",
  '    """Says which."""',
  "    try:",
  "        if value < 0:",
  '            return "負"',
  "        elif value > 0:",
  '            return "正"',
  "    except TypeError:",
  "        return None",
  'twice = {"倍": lambda value: value * 2}["倍"]',
);
const project = (work, base) => createRepository({ ".gitignore": "__pycache__/\n.venv/\n", ...base }, work);

test("it records the branches that ran, in child processes too, and importing enters no function", async () => {
  const { ran, record } = await recording(project({ "src/m.py": `\ufeff${SIGN.replaceAll("\n", "\r\n")}` }));
  const call = (code) => `PYTHONPATH=src python3 -c 'import m, os, subprocess, sys; ${code}'`;
  expect(await ran(call(""))).toEqual({});
  expect(await ran(call("m.sign(1); m.twice(1); os._exit(0)"))).toEqual({ "src/m.py": [3, 5, 6, 8, 9, 12] });
  expect(await ran(call('subprocess.run([sys.executable, "-c", "import m; m.sign(None)"])'))).toEqual({
    "src/m.py": [3, 5, 6, 10, 11],
  });
  // Debuggers and coverage.py own the trace function.
  const { output, reach } = await record(call("print(m.__doc__, m.sign.__doc__, sys.gettrace()); m.sign(-1)"));
  expect([output, reach.ran]).toEqual(["符号 😀 Says which. None\n", { "src/m.py": [3, 5, 6, 7] }]);
  expect((await record("ls src")).output).toBe("m.py\n");
});

test("a changed program prints and exits as it would have", async () => {
  const program = lines(
    "import sys",
    "def main(what):",
    "    print(__name__, __file__, sys.argv, sys.path[0])",
    '    if what == "raise":',
    '        raise ValueError("no")',
    "    return int(what)",
    'if __name__ == "__main__":',
    "    sys.exit(main(sys.argv[1]))",
  );
  const { sh } = await recording(project({ "cli.py": program }));
  for (const [command, ran] of [
    ["python3 cli.py 3", [2, 3, 4, 6, 7, 8]],
    ["python3 cli.py raise", [2, 3, 4, 5, 7, 8]],
    ["python3 -m cli 0", [2, 3, 4, 6, 7, 8]],
  ]) {
    const [{ exitCode, output }, recorded] = [await sh(command), await sh(command, { recorded: true })];
    expect(recorded, command).toMatchObject({ exitCode, output, reach: { ran: { "cli.py": ran } } });
  }
});

test("a later process takes the compiled file from an earlier one, unless its text or options differ", async () => {
  const program = lines("def main():", "    assert 0, 'asserted'", "    print(main is 1)", "main()");
  const { sh } = await recording(project({ "cli.py": program, "m.py": SIGN }));
  const same = async (command) => {
    const [{ exitCode, output }, recorded] = [await sh(command), await sh(command, { recorded: true })];
    expect(recorded, command).toMatchObject({ exitCode, output });
    return output;
  };
  expect(await same("python3 cli.py")).toMatch(/SyntaxWarning.*asserted/s);
  expect(await same("python3 cli.py")).toMatch(/SyntaxWarning.*asserted/s);
  expect(await same("python3 -O cli.py")).toMatch(/False/);
  expect(await same("python3 -W error cli.py")).toMatch(/SyntaxError/);
  // An edit resets the sandbox, so the run that fills the cache is part of the same command.
  expect(await same("python3 cli.py; sed -i s/asserted/edited/ cli.py; python3 cli.py")).toMatch(/edited/);

  const importing = `python3 -c 'import sys, m; m.twice(1); print("_ast" in sys.modules)'`;
  for (const output of ["True\n", "False\n"])
    expect(await sh(importing, { recorded: true })).toMatchObject({ output, reach: { ran: { "m.py": [12] } } });
});

test("it works in a virtual environment, beside the project's own sitecustomize, and installs nothing", async () => {
  const repository = project({ "m.py": SIGN }, { "site/sitecustomize.py": 'print("theirs")\n' });
  execFileSync("/usr/bin/python3", ["-m", "venv", "--without-pip", ".venv"], { cwd: repository.root });
  const { record, ran } = await recording(repository);
  expect(await ran(".venv/bin/python -c 'import m; m.twice(1)'")).toEqual({ "m.py": [12] });
  const result = await record("PYTHONPATH=site python -c 'import m, sys; m.twice(1); print(sys.prefix[-5:])'");
  expect(result).toMatchObject({ output: "theirs\n.venv\n", touched: [], reach: { ran: { "m.py": [12] } } });
});

test("a server's lines go to each command that causes them, and survive a kill", async () => {
  const port = await freePort();
  const server = lines(
    "import http.server, m, os",
    'open(os.environ["SCRATCH"] + "/pid", "w").write(str(os.getpid()))',
    "class Handler(http.server.BaseHTTPRequestHandler):",
    "    def do_GET(self):",
    "        m.sign(int(self.path[1:])); self.send_response(200); self.end_headers()",
    `http.server.ThreadingHTTPServer(("127.0.0.1", ${port}), Handler).serve_forever()`,
  );
  const { ran } = await recording(project({ "m.py": SIGN }, { "server.py": server }));
  const get = (value) =>
    `node -e 'const get = () => fetch("http://127.0.0.1:${port}/${value}").catch(() => setTimeout(get, 50)); get()'`;
  await ran("python3 server.py", { background: true });
  expect(await ran(get(-1))).toEqual({ "m.py": [3, 5, 6, 7] });
  expect(await ran(`${get(1)}; kill -9 $(cat $SCRATCH/pid)`)).toEqual({ "m.py": [3, 5, 6, 8, 9] });
});

test("a version manager's shim that looks for the system's Python on PATH finds it", async () => {
  const shims = temporaryFolder("shims");
  const shim = `#!/bin/sh\nexec "$(PATH=$(echo "$PATH" | sed 's|${shims}:||'); command -v python3)" "$@"\n`;
  writeFileSync(join(shims, "python3"), shim, { mode: 0o755 });
  vi.stubEnv("PATH", `${shims}:${process.env.PATH}`);
  onTestFinished(() => vi.unstubAllEnvs());
  const { ran } = await recording(project({ "m.py": SIGN }), { readablePaths: [shims] });
  expect(await ran("python3 -c 'import m; m.twice(1)'", { timeoutMs: 30_000 })).toEqual({ "m.py": [12] });
});
