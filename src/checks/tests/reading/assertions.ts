import { isChainEnd, joinNames, type Link, readChain } from "./chain";
import { type Claim, conditionClaims, matcherClaims, readNumber } from "./claims";
import { BLOCK, child, FUNCTION, isLiteral, NUMBER, STRING, type Syntax, toCode } from "./syntax";

const FLUENT_START = /^(expect|should|expectTypeOf|assertThat\w*|assertWithMessage|assert_that|Expect|verify)$/;
const FILLER = /^(soft|that|as|describedAs|withMessage|withFailMessage|isWithin|and|to|To|Should)$/;
const FAILURE =
  /^((\w+\.)?(t|tb|b|f)\.(Errorf?|Fatalf?|Fail(Now)?)|((self|pytest|assert|expect|done|t|\$this|Assert\w*)\.)?fail|Assert\.Fail|flunk|(assert|require)\.Fail\w*|panic|unreachable)$/;
const TAP_METHOD = /^(is|not|true|false|truthy|falsy|ok|notOk|same|regex|match|like|throws\w*|\w*[eE]qual)$/;

/** The claims that one node makes, leaving aside the nodes below it. Most nodes make none. */
export function claimsAt(node: Syntax): Claim[] {
  if (node.type === "assert_statement") return node.children[0] ? conditionClaims(node.children[0], true) : [];
  if (/^(throw|raise)_statement$/.test(node.type)) {
    const isInTry = node.parent?.parent?.type === "try_statement";
    return (isInTry && /Assertion|[sS]hould|[eE]xpected/.test(toCode(node))) || failureCondition(node)
      ? failure(node)
      : [];
  }
  if (!isChainEnd(node) || isLogging(node)) return [];
  const links = readChain(node);
  if (links.at(-1)?.args && FAILURE.test(joinNames(links))) return failure(node);
  return node.source.readClaims?.(links) ?? fluent(links) ?? plain(links) ?? [];
}

/** The `if` whose only job is to reach this failure, as in Go's `if got != want { t.Errorf(...) }`. */
export function failureCondition(node: Syntax): Syntax | undefined {
  let branch = node;
  while (branch.parent && (BLOCK.test(branch.parent.type) || branch.parent.type === "expression_statement")) {
    branch = branch.parent;
  }
  return branch.field === "consequence" ? branch.parent : undefined;
}

/** Even `console.assert` only prints. */
export function isLogging(node: Syntax): boolean {
  return node.source.tokens[node.firstToken] === "console";
}

function failure(node: Syntax): Claim[] {
  const condition = child(failureCondition(node), "condition");
  return condition ? conditionClaims(condition, false) : [{ form: "other", relation: "unreached", expected: [] }];
}

/** `expect(a).toBe(b)`, `assertThat(a).isEqualTo(b)`, `a.should.equal(b)` and supertest's `.expect(200)`. */
function fluent(links: Link[]): Claim[] | undefined {
  // Rust's `expect` unwraps a result.
  if (links.some(({ name, node }) => name === "expect" && child(node, "function")?.type === "field_expression"))
    return undefined;
  if (/^expect\.(assertions|hasAssertions)$/.test(joinNames(links)))
    return [{ form: "other", relation: "count", expected: [] }];
  const isRequest = links.some(({ name, args }, index) => name === "expect" && args && links[index - 1]?.args);
  if (isRequest) return links.flatMap((link) => (link.name === "expect" ? response(link) : []));
  const start = links.findIndex(
    ({ name, args }, index) => (name === "should" && !args) || (index < 3 && FLUENT_START.test(name)),
  );
  const opening = links[start];
  if (!opening || start === links.length - 1) return undefined;

  const holder = links.find(({ name }) => name === "that") ?? links.slice(start).find(({ args }) => args);
  const isSuffix = opening.name === "should" && !opening.args;
  const subject = isSuffix ? links[start - 1]?.node : holder?.args?.[0];
  const rest = links.slice(start + 1).filter((link) => isSuffix || link !== holder);
  const isNegated = rest.some(({ name }) => name === "not");
  const tolerance = readNumber(rest.find(({ name }) => name === "isWithin")?.args?.[0]);
  // Jest does nothing until a matcher is called, whereas Chai asserts on a property.
  const matchers = rest.filter((link) =>
    link.args ? !FILLER.test(link.name) : link === rest.at(-1) && !/^to[A-Z]/.test(link.name),
  );
  return matchers.flatMap(({ name, args = [] }): Claim[] => {
    if (name === "of" && tolerance !== undefined) return [{ form: "near", subject, expected: args, tolerance }];
    if (opening.name === "verify")
      return [{ form: "other", relation: name, subject, expected: [...(opening.args ?? []).slice(1), ...args] }];
    return matcherClaims(name, subject, args, isNegated);
  });
}

function response({ args = [] }: Link): Claim[] {
  const values = args.filter((arg) => !FUNCTION.test(arg.type) && !/^(done|cb)$/.test(toCode(arg)));
  const [first, second] = values;
  const about = (aspect: string, value: Syntax): Claim => ({
    form: value.type === "regex" ? "partial" : "equal",
    aspect,
    expected: [value],
  });
  if (!first) return [];
  if (NUMBER.test(first.type)) return [about("status", first), ...(second ? [about("body", second)] : [])];
  return [second ? about(toCode(first), second) : about("body", first)];
}

/** `assert.equal(a, b)`, `self.assertEqual(a, b)`, `assert_eq!(a, b)`, `require.Equal(t, b, a)` and `pytest.raises(E)`. */
function plain(links: Link[]): Claim[] | undefined {
  const call = links.at(-1);
  if (!call?.args) return undefined;
  const owner = joinNames(links.slice(0, -1));
  const { name, node } = call;
  // Node's `require`, not testify's.
  if (owner === "require" && /^[a-z]/.test(name)) return undefined;
  const isLibrary = /(^|\.)(assert(\.strict)?|require)$/.test(owner) && !links.at(-2)?.args;
  const isAssertion = isLibrary || /^(debug_)?assert/.test(name) || (owner === "t" && TAP_METHOD.test(name));
  if (!isAssertion && !(/^(pytest)?$/.test(owner) && /^(raises|warns)$/.test(name))) return undefined;

  let args = call.args;
  // Go passes the test itself first, to testify and to a project's own helpers alike.
  const takesTest =
    owner === "" &&
    /^(t|tb)$/.test(toCode(args[0])) &&
    args[1] &&
    node.source.tokens[0] === "package" &&
    node.type === "call_expression";
  if (takesTest || (isLibrary && /^[A-Z]/.test(name))) args = args.slice(1);
  if (node.type === "method_invocation") args = withoutJUnitMessage(name, args);
  const [first, second, ...rest] = args;
  if (/^(debug_)?assert$/.test(name)) return first ? conditionClaims(first, true) : [];
  if (/^(raises|warns|assert(Raises|Warns|Throws)(Regexp?|Exactly|Message)?)$/.test(name)) {
    const isExpectation = (arg: Syntax, index: number): boolean =>
      index === 0 || (index === 1 && /Regex|Message/.test(name)) || toCode(arg).startsWith("match =");
    return [{ form: "throws", expected: args.filter(isExpectation) }];
  }
  if (/^assert_(\w+_)?(calls?|called|awaited)/.test(name)) return matcherClaims(name, links.at(-2)?.node, args);
  if (name === "assertThat" && second?.operator) return conditionClaims(second, true);
  if (name === "assertThat") return second ? hamcrest(args.at(-2), args.at(-1)) : [];

  const isJUnit = node.type === "method_invocation" && /Equals$|Same$/.test(name);
  if (isJUnit && first && name === "assertEquals" && rest[0] && NUMBER.test(rest[0].type)) {
    return [{ form: "near", subject: second, expected: [first], tolerance: readNumber(rest[0]) }];
  }
  const isExpectedFirst = isJUnit || (isLibrary && /^(Not)?(Equal(Values)?|Exactly|InDelta|InEpsilon)$/.test(name));
  const [subject, value] = isExpectedFirst && second ? [second, first] : [first, second];
  const claims = matcherClaims(name, subject, value ? [value, ...rest] : []);
  return claims.map((claim) =>
    claim.form === "other" && !isLibrary ? { ...claim, form: "helper", relation: name } : claim,
  );
}

/** JUnit 4 takes the message first and JUnit 5 last. */
function withoutJUnitMessage(name: string, args: Syntax[]): Syntax[] {
  const arity = /^assert(True|False|Null|NotNull)$/.test(name)
    ? 1
    : /^assert\w*(Equals|Same)$/.test(name)
      ? 2
      : args.length;
  const isText = (node: Syntax | undefined): boolean => toCode(node).startsWith('"');
  const last = args.at(-1);
  const endsInMessage = last && STRING.test(last.type) && !(args[1] && isLiteral(args[1]) && arity === 2);
  return args.length > arity && isText(args[0]) && !endsInMessage ? args.slice(1) : args;
}

function hamcrest(subject: Syntax | undefined, matcher: Syntax | undefined, isNegated = false): Claim[] {
  const { name = "", args } = (matcher && readChain(matcher).at(-1)) || {};
  if (!args) return matcherClaims("equal", subject, matcher ? [matcher] : [], isNegated);
  if (name === "is" || name === "not") return hamcrest(subject, args[0], isNegated !== (name === "not"));
  return matcherClaims(name.replace(/Value$/, ""), subject, args, isNegated);
}
