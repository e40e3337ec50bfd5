import type { Mark } from "../model";
import { child, sourceText, toCode } from "../reading/syntax";
import type { Declaration, Language } from ".";

export const go: Language = {
  extensions: /\.go$/,
  grammar: () => "go",
  discovery: (path) => (path.endsWith("_test.go") && !/(^|\/)([_.]|testdata\/)/.test(path) ? "all" : "none"),
  declarations({ root, comments }) {
    const constraint = comments.find(({ text }) => /^\/\/(go:build| ?\+build) /.test(text));
    const tags = constraint?.text.replace(/.*build /, "");
    const marks: Mark[] = constraint
      ? [
          {
            kind: "skip",
            ...constraint,
            condition: /^(ignore|never|skip|disabled?)$/.test(tags ?? "") ? undefined : tags,
          },
        ]
      : [];
    const functions = root.children.filter(({ type }) => /^(function|method)_declaration$/.test(type));
    return functions.map((node): Declaration => {
      const name = toCode(child(node, "name"));
      const isTest = /^(Test|Fuzz|Example)($|[^a-z])/.test(name) && name !== "TestMain";
      const kind = isTest ? "test" : /^(TestMain|Setup(Test|Suite))$/.test(name) ? "hook" : "helper";
      const receiver = /(\w+) \)$/.exec(toCode(child(node, "receiver")))?.[1];
      const body = child(node, "body");
      const runsNothing = name === "TestMain" && !/\. Run \( \)|\( m\b/.test(toCode(body));
      const own: Mark[] = runsNothing ? [{ kind: "skip", line: node.line, text: "TestMain never calls m.Run" }] : [];
      // An example is run only if a comment gives its output.
      if (name.startsWith("Example") && !/\/[/*] ?(Unordered o|O)utput:/.test(sourceText(body)))
        own.push({ kind: "skip", line: node.line, text: "it has no Output comment" });
      return { kind, name, suite: receiver ? [receiver] : [], node, body, marks: isTest ? [...marks, ...own] : own };
    });
  },
};
