import assert from "node:assert/strict";
import { test } from "node:test";
import { format } from "../src/export/format.js";

test("prints a header and one row per invoice", () => {
  const csv = format([
    { number: 1, customer: "North", net: 100 },
    { number: 2, customer: "South", net: 200 },
  ]);
  assert.deepEqual(csv.split("\n"), ["number,customer,total", "1,North,110", "2,South,220"]);
});
