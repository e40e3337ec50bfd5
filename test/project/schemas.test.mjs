import { expect, test } from "vitest";
import { jsonSchemas } from "../../src/domain/schemas";

// `npm run schemas` writes the files.
test.for(Object.entries(jsonSchemas()))("schemas/%s is generated from the types", async ([name, text]) => {
  await expect(text).toMatchFileSnapshot(`../../schemas/${name}`);
});
