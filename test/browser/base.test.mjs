import { beforeEach, expect, test } from "vitest";
import { needsBubblewrap } from "../sandbox/support.mjs";
import { newText, pass, run, submit } from "../support/model.mjs";
import { verifyWith } from "../support/verify.mjs";
import { gardenRepository, PAGES } from "./garden.mjs";
import { appConfig, browse, freePort, needsBrowser, resultsOf } from "./support.mjs";

beforeEach(needsBrowser);

const CLOCK = '<p id="clock"></p><script>clock.textContent = "Drawn at " + Date.now()</script>';
const acceptance = ["Dragging sows the whole rectangle", "A tree can be felled", "The time is shown"];
const FELL = '<button onclick="this.textContent = `Felled`">Fell</button>';

/** The work mends the drag, and adds a link that shifts every ref. Felling and the clock are old. */
const garden = (base) =>
  gardenRepository(
    { "index.html": PAGES.sound.replace("<div id", '<a href="/">Home</a><div id') + FELL + CLOCK },
    { task: { acceptance }, base: { "index.html": PAGES.faulty + FELL + CLOCK, ...base } },
  );

function scenario(opening) {
  let time;
  return [
    opening,
    (request) => {
      const page = resultsOf(request).at(-1).text;
      time = /Drawn at \d+/.exec(page)[0];
      const ref = /button "Fell" \[ref=(\w+)\]/.exec(page)[1];
      return [browse("drag", { target: "#p1", to: "#p13" }), browse("click", { target: ref })];
    },
    () => [
      submit([
        pass(1, { page: "9 sown" }),
        pass(2, { page: 'button "Felled"' }),
        pass(3, { page: time }),
        pass(4, { files: ["index.html:8"] }),
      ]),
    ],
  ];
}

test.for([
  ["the config's app", {}],
  ["the verifier's server, on ports that the sides share", { noSandbox: true }],
])("a page's quote is red-green only if the same steps lack it on the base: %s", async ([, options]) => {
  const port = await freePort();
  const server = options.noSandbox ? [run(`node server.js ${port}`, { background: true })] : [];
  const { report } = await verifyWith(
    garden(options.noSandbox ? {} : appConfig(port)),
    scenario([...server, browse("open", { url: `http://127.0.0.1:${port}/` })]),
    options,
  );
  expect(report.criteria.map(({ strength }) => strength)).toEqual(["red-green", "ran", "ran", "read"]);
  expect(report.criteria[0].note).toContain("The same steps on the base do not show: 9 sown");
});

test("a base whose server does not start is not waited for, and makes no page red-green", async () => {
  const port = await freePort();
  const start = `grep -q Home index.html && node server.js ${port}`;
  const { report } = await verifyWith(
    garden(appConfig(port, { start, ready_timeout_s: 600 })),
    scenario([browse("open", { url: "/" })]),
  );
  expect(report.criteria[0]).toMatchObject({ verdict: "pass", strength: "ran" });
});

test("the verifier can open the base's app, and cannot cite it for the work", async (context) => {
  await needsBubblewrap(context);
  const others = [2, 3, 4].map((id) => pass(id, { files: ["index.html:8"] }));
  const { requests } = await verifyWith(garden(appConfig(await freePort())), [
    [
      browse("open", { url: "/", on: "base" }),
      browse("drag", { target: "#p1", to: "#p13", on: "base" }),
      browse("open", { url: "/" }),
    ],
    [submit([pass(1, { page: "2 sown" }), ...others])],
    [submit([pass(1, { files: ["index.html:8"] })])],
  ]);
  const [onBase, dragged, onBranch] = resultsOf(requests[1]);
  expect(onBase.text).not.toContain("Home");
  expect(dragged.text).toMatch(/^Done on the base.*2 sown/s);
  expect(onBranch.text).toContain('link "Home"');
  expect(newText(requests[2])).toContain("`2 sown` is not in anything that the browser reported");
});
