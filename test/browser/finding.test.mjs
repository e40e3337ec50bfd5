import { chmodSync, readFileSync, realpathSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { globSync } from "tinyglobby";
import { afterEach, describe, expect, test, vi } from "vitest";
import { parseAddress } from "../../src/browser/address";
import * as finding from "../../src/browser/find";
import { Config } from "../../src/domain/config";
import { diagnose } from "../../src/workflow/project/doctor";
import { cli } from "../support/cli.mjs";
import { newText, pass, submit, unverifiable } from "../support/model.mjs";
import { temporaryFolder, writeFiles } from "../support/repository.mjs";
import { verifyWith } from "../support/verify.mjs";
import { gardenRepository } from "./garden.mjs";
import { attempt, browse } from "./support.mjs";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

function program(folder, name, text = "#!/bin/sh\n") {
  writeFiles(folder, { [name]: text });
  chmodSync(join(folder, name), 0o755);
  return realpathSync(join(folder, name));
}

describe("which browser", () => {
  test("one that the repository puts on PATH is passed over, and so is a snap", () => {
    const [root, theirs] = [temporaryFolder(), temporaryFolder()];
    program(root, "node_modules/.bin/google-chrome-stable");
    program(theirs, "google-chrome", "#!/bin/sh\nexec /snap/bin/chromium\n");
    const executable = program(theirs, "chromium");
    vi.stubEnv("PATH", [join(root, "node_modules/.bin"), ".", theirs].join(delimiter));
    expect(finding.findBrowser(root)).toEqual({ executable, installation: executable });
  });

  test("the user's choice comes first, with its own folder, and a wrong one is an error", () => {
    const [root, theirs] = [temporaryFolder(), temporaryFolder()];
    writeFiles(theirs, { "icudtl.dat": "" });
    vi.stubEnv("TASKVERIFY_BROWSER", program(theirs, "edge"));
    expect(finding.findBrowser(root).installation).toBe(theirs);
    expect(() => finding.findBrowser(root, program(root, "chrome"))).toThrow("not a program outside the repository");
    expect(() => finding.findBrowser(root, join(theirs, "absent"))).toThrow("give the full path");
  });

  test("the config cannot name one, nor an app that is not on this machine", () => {
    expect(Config.safeParse({ browser: "./chrome" }).success).toBe(false);
    const accepts = (ready_url) => Config.safeParse({ app: { start: "npm start", ready_url } }).success;
    const urls = ["http://localhost:3000/up", "https://[::1]:8443", "http://localhost.example.test/", "localhost:3000"];
    expect(urls.map(accepts)).toEqual([true, true, false, false]);
  });

  test("doctor names it, and exits 2 for a wrong choice", async () => {
    const { root } = gardenRepository();
    const executable = program(temporaryFolder(), "chrome");
    const doctor = (path) => cli(root, ["doctor", "--verifier", "none", "--browser", path]);
    expect((await doctor(executable)).stdout).toContain(`✓ browser  Pages open in ${executable}.`);
    expect(await doctor(`${executable}x`)).toMatchObject({ code: 2, stdout: expect.stringContaining("✗ browser") });
  });

  test("Playwright is in none of the bundles", () => {
    const mark = "DevToolsActivePort";
    expect(readFileSync("dist/playwright-core/lib/coreBundle.js", "utf8")).toContain(mark);
    for (const bundle of globSync("dist/{*.js,cli/**}"))
      expect(readFileSync(bundle, "utf8").includes(mark)).toBe(false);
  });
});

describe("with no browser", () => {
  test("criteria about a page, and the ui rubric, go to a person with the install hint", async () => {
    vi.spyOn(finding, "findBrowser").mockReturnValue(undefined);
    const repository = gardenRepository({}, { task: { rubric: "ui" } });
    const verdicts = [unverifiable(1, "It needs a browser."), unverifiable(2), pass(3, { files: ["index.html:1"] })];
    const { report, requests } = await verifyWith(repository, [
      [browse("open", { url: "index.html" })],
      [submit(verdicts)],
    ]);
    expect(newText(requests[1])).toContain("is unverifiable");
    expect(report.outcome).toBe("NEEDS_HUMAN");
    const hasHint = ({ note }) => note.includes("sudo apt install chromium");
    expect(report.criteria.map(hasHint)).toEqual([true, false, false]);
    expect(report.rubric.axes.filter(hasHint).map(({ verdict }) => verdict)).toEqual(Array(4).fill("unverifiable"));
    const { checks: diagnoses } = await diagnose(repository.root, async () => undefined);
    expect(diagnoses.find(({ subject }) => subject === "browser")).toMatchObject({ ok: false, optional: true });
  });

  test("one that cannot start says why, and does not break the run", async (context) => {
    if (process.platform === "win32") context.skip("needs a shell script as a program");
    const browserPath = program(temporaryFolder(), "chrome", "#!/bin/sh\necho 'libnss3.so is missing' >&2\nexit 127\n");
    const { results, report } = await attempt(gardenRepository(), [browse("open", { url: "index.html" })], {
      browserPath,
    });
    expect(results[0].text).toMatch(/libnss3\.so is missing.*unverifiable/);
    expect(report.notices).toContainEqual(expect.stringContaining("libnss3.so is missing"));
  });
});

describe("addresses", () => {
  const places = { directory: resolve("/work/my app"), scratch: resolve("/scratch") };
  const open = (text) => parseAddress(text, places, { base: "http://localhost:3000", network: false }).href;
  const file = (path) => pathToFileURL(resolve(path)).href;

  test.each([
    ["localhost:8000/a?b", "http://localhost:8000/a?b"],
    ["http://0.0.0.0:8000/", "http://localhost:8000/"],
    ["/cart", "http://localhost:3000/cart"],
    ["", "http://localhost:3000/"],
    ["deck/index.html#/3", `${file("/work/my app/deck/index.html")}#/3`],
    [file("/work/my app/a.html"), file("/work/my app/a.html")],
    ["$SCRATCH/plot.svg", file("/scratch/plot.svg")],
    ["file://$SCRATCH/plot.svg", file("/scratch/plot.svg")],
  ])("%s", (text, expected) => expect(open(text)).toBe(expected));

  test.each([
    ["../other/index.html", "outside the repository"],
    [file("/work/other.html"), "outside the repository"],
    ["javascript:armed = true", "only http addresses and files"],
    ["data:text/html,Done", "only http addresses and files"],
    ["//example.test/", "no network"],
  ])("%s is refused", (text, message) => expect(() => open(text)).toThrow(message));
});
