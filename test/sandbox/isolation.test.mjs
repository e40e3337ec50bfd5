import { createHash } from "node:crypto";
import { once } from "node:events";
import { chmodSync, mkdirSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { createServer as createWebServer } from "node:http";
import { createServer } from "node:net";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { environmentGap } from "../../src/gate/missing";
import { cacheFolder, openRepository } from "../../src/git";
import { detectIsolation } from "../../src/sandbox";
import { bubblewrapProgram } from "../../src/sandbox/bubblewrap";
import { testTool } from "../agents/support.mjs";
import { fingerprint } from "../git/support.mjs";
import { createRepository, temporaryFolder, writeFiles } from "../support/repository.mjs";
import { benchFor, needsBubblewrap } from "./support.mjs";

// As on Ubuntu 24.04, and in any container there.
vi.mock("node:fs/promises", async (load) => {
  const real = await load();
  const isSetting = (path) => path === "/proc/sys/kernel/apparmor_restrict_unprivileged_userns";
  return { ...real, readFile: async (path, options) => (isSetting(path) ? "1\n" : real.readFile(path, options)) };
});

beforeEach(needsBubblewrap);
afterEach(() => vi.unstubAllEnvs());

/** Starts a server on the host, and returns a command that succeeds if it can connect. */
async function plantServer(address) {
  const server = createServer((socket) => socket.on("error", () => {}).end()).listen(address);
  await once(server, "listening");
  onTestFinished(() => server.close());
  const target = JSON.stringify(address.path ? address : { ...address, port: server.address().port });
  return `node -e 'require("net").connect(${target}, () => process.exit(0))'`;
}

function plantProgram(folder, name, script) {
  writeFiles(folder, { [name]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(folder, name), 0o755);
  vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
}

describe.each(["bubblewrap", "sandbox-runtime"])("with isolation %s", (isolation) => {
  test("planted files, variables, sockets and servers are out of reach", async () => {
    const project = createRepository({ ".gitignore": ".env\ndist\n" }, { a: "1" });
    project.write({ ".env": "PLANTED", "dist/stale.js": "PLANTED", ".git/note": "PLANTED" });
    const secrets = [
      ".ssh/id_test",
      ".npmrc",
      ".cargo/credentials.toml",
      ".m2/settings.xml",
      "notes.txt",
      ".local/share/keyring",
    ];
    writeFiles(homedir(), Object.fromEntries(secrets.map((path) => [path, "PLANTED"])));
    writeFiles(homedir(), { ".cargo/config.toml": 'token = "PLANTED"', ".local/lib/x": "" });
    for (const folder of [".cargo/bin", ".local/bin", "."]) plantProgram(join(homedir(), folder), "tool", "true");
    const elsewhere = temporaryFolder();
    writeFiles(elsewhere, { file: "PLANTED" });
    symlinkSync(join(elsewhere, "file"), join(project.root, "link"));
    vi.stubEnv("MY_API_KEY", "PLANTED");
    const sandbox = await benchFor(project, { isolation });

    const { output } = await sandbox.sh(`env; cat link; grep -rs PLANTE[D] ${process.env.TASKVERIFY_TEST_ROOT} ~`);
    expect(output).toContain("SCRATCH=");
    expect(output).not.toContain("PLANTED");
    expect(await sandbox.readFile("link", 99)).toBeUndefined();
    const store = join(cacheFolder(await openRepository(project.root)), "git");
    expect((await sandbox.sh(`test -e ${store}`)).exitCode).toBe(1);
    for (const address of [{ host: "127.0.0.1", port: 0 }, { path: join(elsewhere, "socket") }]) {
      expect((await sandbox.sh(await plantServer(address))).output).toMatch(/ECONNREFUSED|ENOENT/);
    }
  });

  test("toolchains under HOME run, and nothing of the user's can be written", async () => {
    const project = createRepository({ ".gitignore": "node_modules\n", a: "1" }, { a: "2" });
    project.write({ "node_modules/lib/data": "1" });
    const tools = join(homedir(), "sdk");
    writeFiles(tools, { "lib/greeting": "hello\n" });
    plantProgram(join(tools, "bin"), "greet", 'cat "$(dirname "$0")/../lib/greeting"');
    writeFiles(homedir(), { ".m2/repository/jar": "cached\n" });
    const watched = () => [project.root, tools, join(homedir(), ".m2")].map(fingerprint);
    const before = watched();
    const sandbox = await benchFor(project, { isolation });
    expect((await sandbox.sh("greet; cat ~/.m2/repository/jar")).output).toBe("hello\ncached\n");
    expect((await sandbox.sh("git tag mine")).exitCode).not.toBe(0);
    await sandbox.sh(
      `echo 9 | tee ${project.root}/{a,.git/HEAD} node_modules/lib/data ${tools}/lib/greeting ~/.m2/repository/jar`,
    );
    await sandbox.close();
    expect(watched()).toEqual(before);
  });

  test("grants open exactly what they name", async () => {
    const project = createRepository({ ".gitignore": ".env\n" }, { a: "1" });
    project.write({ ".env": "env\n" });
    const granted = temporaryFolder();
    writeFiles(granted, { file: "file\n" });
    vi.stubEnv("GRANTED", "variable");
    const grants = { passEnvironment: ["GRANTED"], readablePaths: [granted, ".env"], sideEffects: "network" };
    const sandbox = await benchFor(project, { isolation, ...grants });
    expect((await sandbox.sh(`echo $GRANTED; cat ${granted}/file .env`)).output).toBe("variable\nfile\nenv\n");
    expect((await sandbox.sh(await plantServer({ host: "127.0.0.1", port: 0 }))).exitCode).toBe(0);
    await sandbox.close();
    expect((await (await benchFor(project, { isolation })).sh("test -e .env")).exitCode).toBe(1);
  });
});

test("only setup has the network it asked for, and what it installs anywhere stays", async () => {
  const project = createRepository({ ".gitignore": "node_modules\n" }, { a: "1" });
  project.write({ "node_modules/lib/data": "1" });
  writeFiles(homedir(), { ".m2/repository/jar": "" });
  const connect = await plantServer({ host: "127.0.0.1", port: 0 });
  const installed = "node_modules/new ~/.m2/repository/new ~/new";
  const sandbox = await benchFor(project, {
    setup: { command: `${connect} && touch ${installed}`, network: true, timeoutMs: 30_000 },
  });
  expect((await sandbox.sh(`ls ${installed}`)).exitCode).toBe(0);
  expect((await sandbox.sh(connect)).output).toContain("ECONNREFUSED");
});

test("a linked worktree shows nothing of the main one", async () => {
  const project = createRepository({ a: "1" });
  const root = join(temporaryFolder(), "linked ü");
  project.git("worktree", "add", "-q", "--detach", root);
  const sandbox = await benchFor({ root });
  expect(await sandbox.sh(`pwd; test -e ${project.root}`)).toMatchObject({ output: `${root}\n`, exitCode: 1 });
});

/** Before 0.11, as on Ubuntu 22.04 and 24.04. */
function plantOlderBubblewrap() {
  const refusal = "echo 'bwrap: Unknown option --overlay-src' >&2; exit 1";
  plantProgram(
    temporaryFolder(),
    "bwrap",
    `case "$*" in *--overlay-src*) ${refusal};; esac; exec ${bubblewrapProgram()} "$@"`,
  );
}

test("a bubblewrap without overlays gets copies of the dependencies", async () => {
  plantOlderBubblewrap();
  const project = createRepository({ ".gitignore": "node_modules\n", "lib/a": "1" }, { "lib/a": "2" });
  mkdirSync(join(project.root, "node_modules"));
  symlinkSync("../lib", join(project.root, "node_modules/lib"));
  const before = fingerprint(project.root);
  const sandbox = await benchFor(project);
  expect(await sandbox.sh("cat node_modules/lib/a && touch node_modules/x", { on: "base" })).toMatchObject({
    output: "1",
    exitCode: 0,
  });
  expect(fingerprint(project.root)).toEqual(before);
});

/** Serves files from loopback until it is closed. */
async function serveFiles(files) {
  const server = createWebServer(({ url }, response) => response.writeHead(url in files ? 200 : 404).end(files[url]));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close() };
}

describe.each(["bubblewrap", "sandbox-runtime"])("with %s and no overlays", (isolation) => {
  beforeEach(() => plantOlderBubblewrap());

  test("uv runs the project's environment, and leaves the user's cache alone", async (context) => {
    vi.stubEnv("PATH", `${dirname(testTool(context, "uv/bin/uv"))}:/usr/bin:${process.env.PATH}`);
    const manifest = '[project]\nname = "a"\nversion = "1"\nrequires-python = ">=3.9"\n';
    const project = createRepository({ "pyproject.toml": manifest }, { "a.py": "print(6 * 7)" });
    await execa("uv", ["sync", "--offline"], { cwd: project.root });
    const before = fingerprint(join(homedir(), ".cache/uv"));
    const sandbox = await benchFor(project, { isolation });
    expect(await sandbox.sh("uv run a.py")).toMatchObject({ exitCode: 0, output: "42\n" });
    expect(environmentGap(await sandbox.sh("uv run --with absent a.py")).message).toContain("It needs the network");
    expect(fingerprint(join(homedir(), ".cache/uv"))).toEqual(before);
  });

  test("a setup command with the network can install with npm", async () => {
    const folder = temporaryFolder();
    writeFiles(folder, { "package.json": '{"name":"lib","version":"1.0.0"}', "index.js": "console.log('hi')" });
    await execa("npm", ["pack"], { cwd: folder });
    const { url } = await serveFiles({ "/lib.tgz": readFileSync(join(folder, "lib-1.0.0.tgz")) });
    mkdirSync(join(homedir(), ".npm/_cacache"), { recursive: true });
    const setup = { command: `npm install --no-save --no-audit ${url}/lib.tgz`, network: true, timeoutMs: 60_000 };
    const project = createRepository({ ".gitignore": "node_modules\n", "package.json": "{}" }, { a: "1" });
    expect((await (await benchFor(project, { isolation, setup })).sh("node -r lib -e 0")).output).toBe("hi\n");
  });
});

test("without overlays, gradlew finds the Gradle and the dependencies that the user has downloaded", async (context) => {
  const gradle = dirname(dirname(realpathSync(testTool(context, "gradle/bin/gradle"))));
  const pom = "<project><groupId>g</groupId><artifactId>a</artifactId><version>1</version></project>";
  const repository = await serveFiles({ "/g/a/1/a-1.pom": pom, "/g/a/1/a-1.jar": "downloaded" });
  const script = `repositories { maven { url = "${repository.url}"; allowInsecureProtocol = true } }
    configurations { lib }
    dependencies { lib "g:a:1" }
    tasks.register("show") { def lib = configurations.lib; doLast { println lib.singleFile.text } }`;
  const project = createRepository({ ".gitignore": ".gradle\nbuild\n", "build.gradle": script, "settings.gradle": "" });
  const address = `${repository.url}/gradle-bin.zip`;
  const home = join(homedir(), ".gradle");
  const making = [
    "--no-daemon",
    "-g",
    home,
    "show",
    "wrapper",
    "--no-validate-url",
    "--gradle-distribution-url",
    address,
  ];
  await execa(join(gradle, "bin/gradle"), making, { cwd: project.root });
  repository.close();
  // This is how the wrapper leaves a distribution that it has downloaded.
  const hash = BigInt(`0x${createHash("md5").update(address).digest("hex")}`).toString(36);
  const unpacked = join(home, "wrapper/dists/gradle-bin", hash);
  writeFiles(unpacked, { "gradle-bin.zip.ok": "", "gradle-bin.zip.lck": "" });
  mkdirSync(join(unpacked, "gradle"));
  symlinkSync(join(gradle, "lib"), join(unpacked, "gradle/lib"));

  plantOlderBubblewrap();
  const sandbox = await benchFor(project, { readablePaths: [gradle] });
  expect(await sandbox.sh("./gradlew --no-daemon -q show", { timeoutMs: 200_000 })).toMatchObject({
    exitCode: 0,
    output: expect.stringContaining("downloaded\n"),
  });
}, 400_000);

test.for([
  ["in Docker on Ubuntu", "No permissions to create new namespace", /--privileged/],
  ["on Ubuntu itself", "setting up uid map: Permission denied", /^AppArmor/],
])("a bubblewrap that cannot make namespaces %s is explained with the fix", async ([, complaint, fix]) => {
  plantProgram(temporaryFolder(), "bwrap", `echo 'bwrap: ${complaint}' >&2; exit 1`);
  expect(await detectIsolation()).toEqual({ isolation: "none", problem: expect.stringMatching(fix) });
  await expect(benchFor(createRepository({ a: "1" }))).rejects.toThrow(complaint);
});
