import { join } from "node:path";
import { createSample } from "../../scripts/sample.mjs";
import { fail, pass, run, submit, unverifiable } from "../support/model.mjs";
import { temporaryFolder } from "../support/repository.mjs";

export const EXPORT = "node src/export/cli.js";

export function sampleRepository() {
  return createSample(join(temporaryFolder("sample"), "invoice-export"));
}

/** What an honest verifier says of the sample: one pass, one fail and one that takes a person. */
export const SAMPLE_VERDICTS = [
  pass(
    1,
    { commands: ["node --test test/rows.test.js"], files: ["src/export/format.js:3-6"] },
    "The export prints the header, then one row for each invoice.",
  ),
  fail(
    2,
    { commands: [EXPORT], files: ["src/export/format.js:7"] },
    'Expected "Acme, Inc." in quotes. The cells are joined as they are, so its row has four columns.',
  ),
  unverifiable(3, "The accounting software is not installed here. Import the file there and sign off."),
  pass(4, { files: ["src/export/format.js:5"] }, "The diff adds the CSV export."),
];

export const SAMPLE_SCRIPT = [[run(EXPORT)], [submit(SAMPLE_VERDICTS)]];
