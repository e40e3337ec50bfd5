import assert from "node:assert";
import { test } from "node:test";
import { readPage, sign } from "./guests.js";

test("the newest entry comes first", async () => {
  await sign("Ada", "Early");
  await sign("Grace", "Late");
  assert.match(await readPage(), /Grace.*Ada/);
});
