import { crc32, deflateSync } from "node:zlib";
import { imageSize } from "image-size";
import { expect, test } from "vitest";
import { reportAsMarkdown } from "../../src/reports/markdown";
import { cli } from "../support/cli.mjs";
import { pass, read, run, submit } from "../support/model.mjs";
import { verifyWith } from "../support/verify.mjs";
import { gardenRepository } from "./garden.mjs";
import { attempt, browse, needsBrowser, resultsOf } from "./support.mjs";

/** A black greyscale PNG. */
function png(width, height) {
  const number = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const chunk = (type, data) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    return Buffer.concat([number(data.length), body, number(crc32(body))]);
  };
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", Buffer.concat([number(width), number(height), Buffer.from([8, 0, 0, 0, 0])])),
    chunk("IDAT", deflateSync(Buffer.alloc((width + 1) * height))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

test("an image of the work, of its ignored output or of $SCRATCH can be read and then cited", async () => {
  const chart = png(30, 20);
  const repository = gardenRepository({ "docs/chart.png": chart, "docs/unread.png": chart, ".gitignore": "out\n" });
  const paths = ["docs/chart.png", "out/plot.png", "$SCRATCH/slide 1.PNG"];
  const { report, requests } = await verifyWith(repository, [
    [
      run('mkdir out; cp docs/chart.png out/plot.png; cp docs/chart.png "$SCRATCH/slide 1.PNG"'),
      ...paths.map((path) => read(path)),
    ],
    [
      submit([
        pass(1, { screenshots: paths }),
        pass(2, { screenshots: ["docs/unread.png"] }),
        pass(3, { files: ["index.html:1"] }),
      ]),
    ],
  ]);
  expect(
    resultsOf(requests[1])
      .slice(1)
      .map(({ image }) => image.data),
  ).toEqual(Array(3).fill(chart.toString("base64")));
  expect(report.criteria.map(({ decidedBy }) => decidedBy)).toEqual(["verifier", "no-evidence", "verifier"]);
  expect(report.criteria[0].evidence.screenshots.map(({ name }) => name)).toEqual(paths);
});

test("a file that the API would refuse is not sent", async () => {
  const files = { "cut.png": png(30, 20).subarray(0, 50), "text.jpg": "Not an image", "empty.gif": "" };
  const { results } = await attempt(
    gardenRepository(files),
    [...Object.keys(files), "absent.png"].map((path) => read(path)),
  );
  expect(results.map(({ image, isError }) => [image, isError])).toEqual(Array(4).fill([undefined, true]));
  expect(results[0].text).toContain("is not a whole PNG");
});

test("a run stops sending images before a request could be refused for them", async () => {
  const { results } = await attempt(gardenRepository({ "dot.png": png(1, 1) }), Array(81).fill(read("dot.png")));
  expect(results.filter(({ image }) => image)).toHaveLength(80);
  expect(results[80].text).toContain("all the images that it can");
});

test("a large image is scaled down", async (context) => {
  needsBrowser(context);
  const { results } = await attempt(gardenRepository({ "wide.png": png(4000, 1000) }), [read("wide.png")]);
  expect(imageSize(Buffer.from(results[0].image.data, "base64"))).toMatchObject({ width: 2000, height: 500 });
});

test("reports show a screenshot's file and its steps, and its name stays text", async (context) => {
  needsBrowser(context);
  const repository = gardenRepository();
  const name = "![x](http://example.test/x)";
  const { report } = await verifyWith(repository, [
    [browse("open", { url: "index.html" }), browse("click", { target: "#p3" }), browse("screenshot", { name })],
    [submit([1, 2, 3].map((id) => pass(id, { screenshots: [name] })))],
  ]);
  const { stdout } = await cli(repository.root, ["report"]);
  expect(stdout).toMatch(
    /screenshot !\[x\]\S+: \S+\.git\S+screenshots.1-x-\.png\n +1\. open index\.html\n +2\. click #p3\n/,
  );
  expect(reportAsMarkdown(report)).toContain(
    `Screenshot \`${name}\`, after:\n\n\`\`\`text\nopen index.html\nclick #p3\n`,
  );
  expect((await cli(repository.root, ["report", "--steps"])).stdout).toMatch(/\]\(<file:\S+1-x-\.png>\)/);
});
