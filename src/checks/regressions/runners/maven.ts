import type { Runner } from "./runner";

const SUREFIRE = /(?<=<artifactId>maven-surefire-plugin<\/artifactId>)[\s\S]*?(?=<\/plugin>)/g;
const TEST_PROPERTY =
  /<(skipTests|test|groups|excludedGroups|maven\.test\.[\w.]+|surefire\.(?:ex|in)cludes)>[^<]*<\/\1>/g;

/** Surefire writes a JUnit file for each class, which is read as any other runner's is. */
export const maven: Runner = {
  id: "maven",
  manifest: /^pom\.xml$/,
  findCommand: ({ files }) =>
    files.some((path) => /(^|\/)src\/test\//.test(path))
      ? `${files.includes("mvnw") ? "./mvnw" : "mvn"} -B -q test -Dmaven.test.failure.ignore`
      : undefined,
  settings: /(^|\/)\.mvn\/maven\.config$/,
  mixed: { files: /(^|\/)pom\.xml$/, restore: restoreSurefire },
};

function restoreSurefire(base: string, work: string): string {
  const [plugins, properties] = [[...(base.match(SUREFIRE) ?? [])], new Set(base.match(TEST_PROPERTY))];
  return work
    .replace(SUREFIRE, (own) => plugins.shift() ?? own.replace(/<configuration>[\s\S]*?<\/configuration>/g, ""))
    .replace(TEST_PROPERTY, (property) => (properties.has(property) ? property : ""));
}
