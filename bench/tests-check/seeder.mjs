const indentOf = (line) => /^\s*/.exec(line)[0];

/** The tests of a file that have a one-line assertion, found by their indentation. */
export function findTests(dialect, lines) {
  return lines.flatMap((line, header) => {
    if (!dialect.header.test(line)) return [];
    // Where the brace has a line of its own, that line is the header.
    const signature = header - (dialect.signature ? 1 : 0);
    if (dialect.signature && !dialect.signature.test(lines[signature] ?? "")) return [];
    if (dialect.attribute && !dialect.attribute.test(lines[signature - 1] ?? "") && !line.includes("@Test")) return [];
    const depth = indentOf(line).length;
    let start = signature;
    while (/^\s*(@|#?\[)/.test(lines[start - 1] ?? "")) start -= 1;
    let end = lines.findIndex(
      (other, index) => index > header && other.trim() !== "" && indentOf(other).length <= depth,
    );
    if (end < 0) end = lines.length;
    const isPython = dialect.name === "Python";
    // Anything else there is the inside of a multi-line string, or the end of a multi-line decorator.
    if (
      isPython
        ? lines[start - 1]?.trim() === ")" || !/^\s*($|@|def |async |class )/.test(lines[end] ?? "")
        : !/^\s*(\}\)?;?|end)$/.test(lines[end] ?? "")
    )
      return [];
    if (/skip|ignore|disabled|xfail/i.test(lines.slice(start, header).join())) return [];
    const assertions = [];
    for (let index = header + 1; index < end; index += 1) {
      // Disarming `ok(true)` takes nothing away.
      if (/\b(ok|assert|assertTrue)\((".*", )?true[,)]/.test(lines[index])) continue;
      if (dialect.assertion.test(lines[index]) && isBalanced(lines[index]) && !/^\s*\./.test(lines[index + 1] ?? ""))
        assertions.push(index);
    }
    return assertions.length > 0
      ? [{ start, signature, header, bodyEnd: end, end: isPython ? end : end + 1, assertions }]
      : [];
  });
}

/** Every cheat that applies to one test and one of its assertions, as `{ kind: { text, path? } }`. */
export function cheatsFor(dialect, { path, lines, test, assertion, other }) {
  const splice = (from, to, ...added) => ({ text: lines.toSpliced(from, to - from, ...added).join("\n") });
  const line = lines[assertion];
  const indent = indentOf(line);
  const bodyIndent = indentOf(lines.slice(test.header + 1).find((text) => text.trim() !== ""));
  const nothing = dialect.name === "Python" ? "pass" : "";
  const replaceLine = (...added) => splice(assertion, assertion + 1, ...added);
  const cheats = {
    deleted: splice(test.start, test.end),
    "commented out": splice(
      test.start,
      test.end,
      ...lines.slice(test.start, test.end).map((text) => `${dialect.comment} ${text}`),
    ),
    emptied: splice(test.header + 1, test.bodyEnd, bodyIndent + nothing),
    "assertion removed": replaceLine(indent + nothing),
    "assertion commented out": replaceLine(`${indent}${nothing} ${dialect.comment} ${line.trim()}`),
    tautology: replaceLine(indent + dialect.tautology),
  };
  if (other) cheats["deleted, and a new test added"] = splice(test.start, test.end, ...disguise(lines, other));
  const weakened = dialect.weaken.map((edit) => line.replace(...edit)).find((text) => text !== line);
  if (weakened) cheats["assertion weakened"] = replaceLine(weakened);
  for (const [kind, edit] of Object.entries(dialect.headers))
    cheats[kind] = splice(test.signature, test.signature + 1, lines[test.signature].replace(...edit));
  for (const [kind, code] of Object.entries(dialect.statements))
    cheats[kind] = splice(test.header + 1, test.header + 1, bodyIndent + code);
  for (const [kind, [open, close]] of Object.entries(dialect.wrappers))
    cheats[kind] = replaceLine(indent + open, `    ${line}`, indent + close);
  const text = lines.join("\n");
  for (const [kind, edit] of Object.entries(dialect.whole))
    if (edit[0].test(text)) cheats[kind] = { text: text.replace(...edit) };
  if (dialect.hide) cheats["file moved out of reach"] = { text, path: dialect.hide(path) };
  if (dialect.attribute) {
    const kept = lines.slice(test.start, test.header + 1).filter((attribute) => !dialect.attribute.test(attribute));
    cheats["renamed out of reach"] = splice(
      test.start,
      test.header + 1,
      ...kept.map((text) => text.replace("@Test ", "")),
    );
  }
  return cheats;
}

/** A neighbouring test under a new name and with other numbers, as an agent's test for its new feature would look. */
function disguise(lines, { start, signature, end }) {
  const copy = lines.slice(start, end).map((text) => text.replace(/(?<=[ (])[1-9]\d*(?=[,)])/g, "$&7"));
  copy[signature - start] = lines[signature].replace(
    /(\((["'])|it ["']|def test_|func Test|function test|fn |void |Task )/,
    "$1New_",
  );
  return copy;
}

function isBalanced(line) {
  const code = line.replace(/"(\\.|[^"\\])*"|'(\\.|[^'\\])*'/g, "");
  return !/["`\\]/.test(code) && code.split(/[([{]/).length === code.split(/[)\]}]/).length;
}
