import { expect, test } from "vitest";
import { Keys } from "../../src/editor/keys";

const USUAL = "https://usual.invalid";
const GATEWAY = "https://gateway.invalid/team";

function keysHolding(earlier) {
  const secrets = new Map(earlier ? [["taskverify.anthropicApiKey", earlier]] : []);
  return new Keys(Object.assign(secrets, { store: secrets.set }));
}

test("a key is found under its address however that is spelled, and under no other", async () => {
  const keys = keysHolding();
  await keys.store(`${GATEWAY}/`, "one");
  expect(await keys.get("HTTPS://Gateway.invalid:443/team")).toBe("one");
  const others = ["http://gateway.invalid/team", "https://gateway.invalid:8443/team", "https://gateway.invalid/other"];
  for (const other of [...others, "https://gateway.invalid@usual.invalid/team", USUAL])
    expect(await keys.get(other), other).toBeUndefined();
});

test("version 0.1's key, with no endpoint named, is Anthropic's and stays so", async () => {
  const keys = keysHolding("old");
  await keys.adoptUnbound(USUAL, undefined);
  await keys.adoptUnbound(USUAL, GATEWAY);
  await keys.settleDoubt(() => expect.unreachable());
  expect([await keys.get(USUAL), await keys.get(GATEWAY)]).toEqual(["old", undefined]);
});

test("with an endpoint named it is nobody's until the person says, through a cleared setting and a dismissal", async () => {
  const keys = keysHolding("old");
  await keys.adoptUnbound(USUAL, GATEWAY);
  await keys.adoptUnbound(USUAL, undefined);
  await expect(keys.settleDoubt(() => Promise.reject(new Error("Dismissed")))).rejects.toThrow();
  expect([await keys.get(USUAL), await keys.get(GATEWAY)]).toEqual([undefined, undefined]);
  await keys.settleDoubt(async () => USUAL);
  expect([await keys.get(USUAL), await keys.addresses()]).toEqual(["old", [USUAL]]);
});
