import assert from "node:assert/strict";
import { test } from "node:test";
import { format } from "../src/export/format.js";

test("quotes a name that contains a comma", () => {
  const csv = format([{ number: 7, customer: "Acme, Inc.", net: 100 }]);
  assert.equal(csv.split("\n")[1], '7,"Acme, Inc.",110');
});
