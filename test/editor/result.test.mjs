// One result in every view, through partial, cancelled and refused runs, reloads and people's decisions.
import { beforeEach, expect, test } from "vitest";
import { cli } from "../support/cli.mjs";
import { eventually, useEditor } from "../support/editor.mjs";
import { fail, pass, read, run, submit, unverifiable } from "../support/model.mjs";
import { greeterRepository, nativeTask, needsSandbox } from "../support/verify.mjs";

const editor = useEditor({ settings: { "comments.openView": "never" } });
beforeEach(needsSandbox);

const LINE = { files: ["src/greet.js:2"] };
const NO_NAME = "node src/greet.js";
const TASK = { acceptance: ["Greets the person named", "Refuses an empty name"], scope: ["src/**"] };
let repository;
let window;

async function reload() {
  await window.page.reload();
  await window.sees(/T-1: Greet by name/);
}

/** What a command puts on the clipboard, once it holds `mark`. */
async function copied(command, mark) {
  await window.page.evaluate(() => navigator.clipboard.writeText(""));
  await window.command(`Task Verifier: ${command}`);
  if (!command.startsWith("Export")) await window.pick("The clipboard");
  await eventually(window.clipboard).toContain(mark);
  return window.clipboard();
}

test("Verify this criterion leaves the other's fail, with the evidence of its own run", async () => {
  repository = greeterRepository(TASK, { work: { "notes.txt": "Stray\n" } });
  const refuses = fail(2, { commands: [NO_NAME] }, "It greets nobody.");
  editor.play([[run(NO_NAME)], [submit([unverifiable(1), refuses, pass(3, LINE)])]]);
  window = await editor.open(repository.root);
  await window.widenSidebar(620);
  await window.act(/T-1: Greet/, "Verify task");
  await window.sees("Criterion 2, fail");
  await window.sees(/T-1.*Needs work/);

  editor.play([[run(`${NO_NAME} Ada`)], [submit([pass(1, { commands: ["#1"] })])]]);
  await window.menu("Criterion 1", "Verify this criterion");
  await window.sees(/T-1.*Needs work · 1 fail, 1 pass/);
  await window.row(`Command ${NO_NAME}, exit 0`).click();
  await eventually(window.code).toContain("Hello, undefined");
  await window.shoot("result-partial");
  expect(await copied("Export as Markdown", "## ❌ Needs work: T-1")).toMatch(
    /2\. ❌&nbsp;fail: .*From an earlier run/s,
  );
});

test("after a reload the task's row has its verdict and its buttons", async () => {
  for (let times = 0; times < 2; times++) {
    await reload();
    await window.sees(/T-1.*Needs work · 1 fail, 1 pass/);
    await window.row(/T-1: Greet/).hover();
    await window
      .row(/T-1: Greet/)
      .getByRole("button", { name: /report/i })
      .waitFor();
  }
  await window.shoot("result-reloaded");
});

test("once a criterion is softened and accepted, the brief asks for neither the old wording nor its fault", async () => {
  repository.write({
    "tasks/T-1.md": nativeTask({ ...TASK, acceptance: [TASK.acceptance[0], "Survives an empty name"] }),
  });
  await window.sees(/Contract · Fail/);
  expect((await cli(repository.root, ["verify", "--verifier", "none"])).code).toBe(1);
  await window.command("Task Verifier: Accept");
  await window.dialog.getByRole("button", { name: "Accept" }).click();
  await window.sees(/Contract · Pass/);
  const brief = await copied("Hand off", "2. Survives an empty name");
  expect(brief).toContain("notes.txt");
  expect(brief).not.toMatch(/wording is restored|Refuses an empty name/);
});

test("the history agrees with the report after a sign-off and a waiver", async () => {
  editor.play([[submit([pass(1, LINE), unverifiable(2), pass(3, LINE)])]]);
  await window.act(/T-1: Greet/, "Verify task");
  await window.act("Criterion 2, unverifiable", "Sign off");
  await window.answer("Sign off: Survives an empty name", "Tried it");
  await window.act("notes.txt, out of scope", "Waive");
  await window.answer("Waive this finding", "Agreed");
  await window.sees(/T-1.*Pass · 1 pass, 1 signed off/);
  await window.expand(/^History/);
  await window.sees(/^Pass · \d{4}-/);
  await window.shoot("result-history");
});

test("a refusal, a cancel and a reload in mid-run each leave the pass, and the next run is free", async () => {
  const stillPasses = async () => {
    await window.sees(/T-1.*Pass · 1 pass, 1 signed off/);
    await eventually(window.status).toBe("T-1: Pass");
  };
  const startHanging = async () => {
    editor.play([[run("sleep 600")]]);
    await window.command("Task Verifier: Verify again");
    await window.sees(/Running sleep 600/);
  };
  editor.play([{ status: 401 }]);
  await window.command("Task Verifier: Verify again");
  await window.toast("Choose verifier").waitFor();
  await window.sees(/^The latest run stopped, and the earlier verdicts stand/);
  await stillPasses();
  await window.shoot("result-refused");

  await startHanging();
  await window.act(/T-1: Greet/, "Cancel");
  await window.sees(/earlier verdicts stand\. The run was cancelled/);
  await stillPasses();

  await startHanging();
  await reload();
  await stillPasses();

  const requests = editor.play([{ status: 400 }]);
  await window.act(/T-1: Greet/, "Verify task");
  await window.toast("nothing was spent").waitFor();
  await stillPasses();
  expect(requests()).toEqual([]);
});

test("a stale pass is exported as stale", async () => {
  repository.write({ "src/new.js": "// New\n" });
  await eventually(window.status).toBe("T-1: Stale");
  expect(await copied("Export as Markdown", "## ⏳ Stale: T-1")).not.toMatch(
    /Needs a person|Nothing failed|✅&nbsp;pass/,
  );
  repository.write({ "src/new.js": null });
  await eventually(window.status).toBe("T-1: Pass");
});

test("a person's reason is in the findings after it is kept as an example, and after the next run", async () => {
  await window.sees("Criterion 1, pass");
  await window.menu("Criterion 1", "This verdict is wrong");
  await window.pick(/Fail/);
  await window.answer("What did the verifier miss", "It drops the surname");
  await window.pick("Keep it as an example");
  await window.sees("Criterion 1, stale (fail");
  await copied("Send findings", "It drops the surname");

  editor.play([[submit([fail(1, LINE, "It has no comma."), pass(2, LINE), pass(3, LINE)])]]);
  await window.act(/T-1: Greet/, "Verify task");
  await window.sees("Criterion 1, fail:");
  await window.sees(/T-1.*Needs work/);
  expect(await copied("Send findings", "It has no comma.")).toContain("It drops the surname");
});

test("selecting a criterion shows the lines that its proof ran, and lines that nothing ran are marked", async () => {
  const cart = [
    "exports.total = (prices) => {",
    "  if (prices.length === 0) {",
    '    throw new Error("The cart is empty.");',
    "  }",
    "  return prices.reduce((sum, price) => sum + price);",
    "};",
    "",
    "exports.discount = (total) => total * 0.9;",
    "",
    "exports.tax = (total) => {",
    "  return total * 0.2;",
    "};",
  ].join("\n");
  const task = { acceptance: ["Adds up the prices", "Takes a tenth off"] };
  repository = greeterRepository(task, { work: { "src/cart.js": cart } });
  const calls = ["total([1, 2])", "discount(10)"].map((call) => run(`node -p 'require("./src/cart.js").${call}'`));
  editor.play([calls, [submit([pass(1, { commands: ["#1"] }), pass(2, { commands: ["#2"] }), pass(3, LINE)])]]);
  window = await editor.open(repository.root);
  await window.widenSidebar(400);
  await window.act(/T-1: Greet/, "Verify task");
  await window.sees(/Reach, 4 of 7 changed lines ran/);

  /** Each line that has words beside it, as "words: its text". */
  const marks = () =>
    window.page.locator(".view-line").evaluateAll((lines) =>
      lines
        .sort((a, b) => a.offsetTop - b.offsetTop)
        .flatMap((line) => {
          const words = [...line.querySelectorAll("span")].map((span) => getComputedStyle(span, "::after").content);
          const text = line.textContent.replaceAll("\u00a0", " ").trim().slice(0, 12);
          return words.filter((each) => /ran|run/.test(each)).map((each) => `${JSON.parse(each)}: ${text}`);
        }),
    );
  const unrun = ["not run: throw new Er", "not run: exports.tax "];
  const [thrown, tax] = unrun;
  await window.row("Criterion 2").click();
  await eventually(marks).toEqual([thrown, "ran for criterion 2: exports.disc", tax]);
  await window.row("Criterion 1").click();
  await eventually(marks).toEqual([
    "ran for criterion 1: exports.tota",
    thrown,
    "ran for criterion 1: return price",
    tax,
  ]);
  expect(await window.page.locator(".editor-group-container").count()).toBe(2);
  await window.expand("Criterion 1");
  await window.sees("Ran cart.js:1-2, 5");
  await window.expand(/Reach/);
  await window.shoot("reach");

  await reload();
  await window.expand(/Reach/);
  await window.row("Nothing ran cart.js:3, 10-11").click();
  await window.command("View: Close Editors in Other Groups");
  await eventually(window.cursor).toMatch(/^Ln 3,/);
  await eventually(marks).toEqual(unrun);
  repository.write({ "src/cart.js": `// Prices are in cents.\n${cart}` });
  await window.sees(/Stale/);
  await eventually(marks).toEqual([]);
});

test("Keep this proof writes a passed task's probe, names the criterion without one, and leaves the pass", async () => {
  repository = greeterRepository(TASK);
  window = await editor.open(repository.root);
  const greets = `${NO_NAME} Ada`;
  editor.play([[run(greets)], [submit([pass(1, { commands: [greets] }), pass(2, LINE), pass(3, LINE)])]]);
  await window.act(/T-1: Greet/, "Verify task");
  await eventually(window.status).toBe("T-1: Pass");
  await window.menu(/T-1: Greet/, "Keep this proof");
  await eventually(window.code).toMatch(/Kept: 1\..*1-greets-the-person-named.*Not kept: 2\..*passed by reading/s);
  await window.shoot("kept-proof");
  await window.page.getByRole("button", { name: "Open", exact: true }).click();
  await eventually(window.tab).toMatch(/^1-greets-the-person-named/);
  await eventually(window.code).toContain("expect_line 'Hello, Ada'");
  await eventually(window.status).toBe("T-1: Pass");
});

test("an observation fails nothing, and its evidence opens from its own run after a later one", async () => {
  const version = 'console.log("version", undefined);\n';
  repository = greeterRepository(TASK, { base: { "src/version.js": version } });
  const [greets, shows] = [run(`${NO_NAME} Ada`), run("node src/version.js")];
  const passes = [1, 2, 3].map((id) => pass(id, { commands: ["#1"] }));
  const observations = [
    { note: "The version is undefined.", evidence: { commands: ["#2"], files: ["src/version.js:1"] } },
  ];
  editor.play([[greets, shows, read("src/version.js")], [submit(passes, { observations })]]);
  window = await editor.open(repository.root);
  await window.widenSidebar(620);
  await window.act(/T-1: Greet/, "Verify task");
  await window.sees(/T-1.*Pass · 2 pass/);

  editor.play([[greets], [submit([fail(2, LINE, "It greets nobody.")])]]);
  await window.menu("Criterion 2", "Verify this criterion");
  await window.sees("Criterion 2, fail");
  await window.row(/The version is undefined.*The base has it too/).click();
  await eventually(window.code).toContain('console.log("version", undefined);');
  await window.expand(/The version is undefined/);
  await window.row("Command node src/version.js, exit 0 · on base: exit 0").click();
  await eventually(window.code).toContain("The same command on the base");
  await window.shoot("observation");
});
