// Definitions are told by their first line and by indentation, which serves for any language. They only lead a
// verifier to callers, so a wrong guess decides nothing.

export interface Definition {
  name: string;
  /** A class or the like, whose members are used by their own names. */
  isContainer: boolean;
}

const LONGEST_LINE = 300;
const MODIFIERS = String.raw`(?:(?:export|default|declare|pub(?:\(\w+\))?|public|private|protected|internal|static|abstract|final|sealed|override|async|unsafe|data|open|local)\s+)*`;
const CONTAINER = new RegExp(
  String.raw`^${MODIFIERS}(?:class|struct|interface|trait|enum|record|object|module|namespace|type)\s+([\w$]+)`,
);
const FUNCTION = new RegExp(
  String.raw`^${MODIFIERS}(?:function\s*\*|function|def|fn|fun|func|sub)\s+(?:\([^)]*\)\s*(?=\w+[([]))?(?:self\.)?([\w$]+)`,
);
const BINDING = new RegExp(
  String.raw`^${MODIFIERS}(?:(?:const|let|var|val)\s+)?(?:(?:module\.)?exports\.|[\w$]+\.prototype\.)?([\w$]+)\s*(?::[^=]+)?=(?![=>])(?!.*\b(?:require|import)\()`,
);
/** A method has no keyword. A modifier, or a body that opens after its parameters, tells it from a call. */
const METHOD = /^[^=("'`.]*?([\w$]+)\s*(?:<[^(]*>)?\(/;
const DECLARES = /^(public|private|protected|internal|static|override|async)\s|^[^"'`]*\)[^()=;]*\{$/;
const NOT_A_METHOD =
  /^(\W*(if|else|for|foreach|while|switch|catch|try|match|return|await|new|with|go|defer)\b|.*\bfunc(tion)?\b)/;
/** These are called by the name of their class. */
const CONSTRUCTOR = /^(constructor|initialize|init|new|__\w+__|__construct)$/;

/** For each line of code, the name by which other code uses it: its outermost function, or else its class or constant. */
export function findOwners(lines: string[]): (string | undefined)[] {
  const open: (Definition & { indent: number })[] = [];
  return lines.map((text) => {
    if (!text.trim() || isComment(text)) return undefined;
    const indent = text.search(/\S/);
    // A bracket at the depth of a definition goes on with its parameters, or opens or closes its body.
    const continues = /^\s*[)\]{}]/.test(text);
    while ((open.at(-1)?.indent ?? -1) >= indent + (continues ? 1 : 0)) open.pop();
    const definition = readDefinition(text);
    if (definition) open.push({ ...definition, indent });
    const outermost = open.find(({ isContainer }) => !isContainer);
    const isNamed = outermost && !CONSTRUCTOR.test(outermost.name);
    return (isNamed ? outermost : open.findLast(({ isContainer }) => isContainer))?.name;
  });
}

/** What a line begins to define, if anything. A variable counts only at the top level. */
export function readDefinition(line: string): Definition | undefined {
  const text = line.trim().slice(0, LONGEST_LINE);
  const container = CONTAINER.exec(text)?.[1];
  const isMethod = DECLARES.test(text) && !NOT_A_METHOD.test(text);
  const name =
    container ??
    FUNCTION.exec(text)?.[1] ??
    (/^\s/.test(line) ? undefined : BINDING.exec(text)?.[1]) ??
    (isMethod ? METHOD.exec(text)?.[1] : undefined);
  return name ? { name, isContainer: container !== undefined } : undefined;
}

export function isComment(line: string): boolean {
  return /^\s*(\/\/|\/\*|(\*|#|--)(\s|\/|$))/.test(line);
}
