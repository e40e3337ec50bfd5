import assert from "node:assert/strict";
import { test } from "node:test";
import { totalOf } from "../src/billing/totals.js";

test("adds tax", () => {
  assert.equal(totalOf({ net: 100 }), 110);
});
