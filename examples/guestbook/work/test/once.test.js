import assert from "node:assert";
import { test } from "node:test";
import { readPage, sign } from "./guests.js";

test("a guest signs once", async () => {
  await sign("Ada", "First");
  assert.equal((await sign("ADA", "Second")).status, 409);
  assert.match(await readPage(), /<ul><li>Ada: First<\/li><\/ul>/);
});
