import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";

/** A vendor's description, which .ci/run takes out of a package that is too big for `npm ci`. Undefined without it. */
export function installedDescription(name) {
  const path = join(process.env.TASKVERIFY_TEST_TOOLS ?? "", "openapi", name);
  return process.env.TASKVERIFY_TEST_TOOLS && existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
}

/** An operation that no description at hand has: it is routed, and nothing is checked. */
export function undescribed(route) {
  const [method, path] = route.split(" ");
  const pattern = new RegExp(`^${path.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`);
  const parametersOf = ({ url }, pathname) => [
    ...Object.entries(pattern.exec(pathname).groups ?? {}).map(([name, text]) => [name, decodeURIComponent(text)]),
    ...url.searchParams,
  ];
  return {
    parametersOf,
    matches: (request, pathname) => request.method === method && pattern.test(pathname),
    checkRequest: (request, pathname) =>
      Object.fromEntries(
        parametersOf(request, pathname).map(([name, text]) => [name, /^\d{1,9}$/.test(text) ? Number(text) : text]),
      ),
    checkReply: (reply) => reply,
  };
}

/** Checks requests and replies against an OpenAPI 3.0 description, and fills in what a reply must have. */
export function describedBy(description) {
  if (!description) return undescribed;
  const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false, code: { optimize: false } });
  const resolve = (node) =>
    node?.$ref
      ? resolve(
          node.$ref
            .split("/")
            .slice(1)
            .reduce((parent, key) => parent[key], description),
        )
      : node;

  /** JSON Schema has no `nullable`. Each named schema is handed to Ajv when it is first needed. */
  const added = new Set();
  function convert(node) {
    if (Array.isArray(node)) return node.map(convert);
    if (!node || typeof node !== "object") return node;
    if (typeof node.$ref === "string") {
      const id = node.$ref.split("/").at(-1);
      if (!added.has(id) && added.add(id)) ajv.addSchema(convert(resolve(node)), id);
      return { $ref: id };
    }
    const kept = Object.entries(node).filter(([key]) => !["nullable", "example", "discriminator"].includes(key));
    const schema = Object.fromEntries(kept.map(([key, value]) => [key, convert(value)]));
    return node.nullable === true ? { anyOf: [{ type: "null" }, schema] } : schema;
  }

  const compiled = new Map();
  function check(what, schema, value) {
    if (!compiled.has(schema)) compiled.set(schema, ajv.compile(convert(schema)));
    const validate = compiled.get(schema);
    if (!validate(value)) throw new Error(ajv.errorsText(validate.errors, { dataVar: what }));
  }

  /** Adds the required fields that `value` lacks, and throws on one that the description does not have. */
  function fill(node, value) {
    const schema = resolve(node);
    if (value === null || (value === undefined && schema.nullable)) return null;
    const inner = schema.anyOf?.[0] ?? schema.oneOf?.[0] ?? (schema.allOf?.length === 1 ? schema.allOf[0] : undefined);
    if (inner && !schema.properties) return value ?? fill(inner, value);
    if (schema.type === "array") return (value ?? []).map((item) => fill(schema.items, item));
    if (!schema.properties)
      return value ?? schema.enum?.[0] ?? { string: "", integer: 1, number: 1, boolean: false }[schema.type] ?? {};
    const names = new Set([
      ...(schema.required ?? []),
      ...Object.keys(value ?? {}).filter((name) => value[name] !== undefined),
    ]);
    return Object.fromEntries(
      [...names].map((name) => {
        if (!schema.properties[name] && !schema.additionalProperties)
          throw new Error(`The description has no field "${name}"`);
        return [name, fill(schema.properties[name] ?? {}, value?.[name])];
      }),
    );
  }

  const jsonOf = (node) => resolve(node)?.content?.["application/json"]?.schema;

  /** `route` is such as "GET /repos/{owner}/{repo}". */
  return function operation(route) {
    const [method, path] = route.split(" ");
    const described = description.paths[path]?.[method.toLowerCase()];
    if (!described) throw new Error(`The description has no ${route}`);
    const parameters = (described.parameters ?? []).map(resolve);
    const { matches, parametersOf } = undescribed(route);
    return {
      matches,
      /** Returns the parameters of the path and the query, with their types. */
      checkRequest({ url, body }, pathname) {
        const values = {};
        for (const [name, text] of parametersOf({ url }, pathname)) {
          const { schema } = parameters.find((each) => each.name === name) ?? {};
          if (!schema) throw new Error(`The description has no parameter "${name}"`);
          const { type } = resolve(schema);
          if (type === "array") values[name] = text.split(",");
          else values[name] = ["integer", "boolean"].includes(type) ? JSON.parse(text) : text;
          check(name, schema, values[name]);
        }
        const missing = parameters.find(({ name, required }) => required && !(name in values));
        if (missing) throw new Error(`The parameter "${missing.name}" is required`);
        if (described.requestBody) check("request", jsonOf(described.requestBody), body);
        else if (body !== undefined) throw new Error("The description has no request body");
        return values;
      },
      /** `otherwise` is the schema of an error that any operation can give. */
      checkReply({ status = 200, body, ...rest }, otherwise) {
        const schema = jsonOf(described.responses[status]) ?? otherwise;
        if (!schema && !described.responses[status]) throw new Error(`The description has no status ${status}`);
        const filled = schema && fill(schema, body);
        if (schema) check("reply", schema, filled);
        return { status, body: filled, ...rest };
      },
    };
  };
}
