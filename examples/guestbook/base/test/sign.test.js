import assert from "node:assert";
import { test } from "node:test";
import { readPage, sign } from "./guests.js";

test("an entry appears on the page", async () => {
  await sign("Ada", "Lovely");
  assert.match(await readPage(), /Ada: Lovely/);
});
