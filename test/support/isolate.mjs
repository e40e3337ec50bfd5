// Runs before every test file: nothing of the developer's keys, logins, git settings or caches reaches a test.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";

const KEPT =
  /^(PATH|PATHEXT|LANG|SYSTEMROOT|COMSPEC|WINDIR|TEMP|TMP|TMPDIR|DISPLAY|NODE_ENV|VITEST.*|TASKVERIFY_TEST_.*)$/i;
for (const name of Object.keys(process.env)) if (!KEPT.test(name)) delete process.env[name];

const sandbox = realpathSync(mkdtempSync(join(tmpdir(), "taskverify-test-")));
const home = join(sandbox, "home");
mkdirSync(home);
writeFileSync(
  join(home, ".gitconfig"),
  "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
);
Object.assign(process.env, {
  HOME: home,
  USERPROFILE: home,
  LOCALAPPDATA: home,
  GIT_CONFIG_NOSYSTEM: "1",
  TASKVERIFY_TEST_ROOT: sandbox,
});

afterAll(() => rmSync(sandbox, { recursive: true, force: true, maxRetries: 3 }));
