import { testEdits } from "./support.mjs";

const NARROWED = "fail runner-narrowed";
const CANNOT_FAIL = "fail runner-cannot-fail";
const REMOVED = "fail runner-removed";
const TESTS = {
  "test/cart.test.js": "",
  "test/tax.test.js": "",
  "tests/test_cart.py": "",
  "tests/slow/test_tax.py": "@pytest.mark.slow",
  "cart/cart_test.go": "",
  "tax/tax_test.go": "",
  "src/test/java/CartTest.java": "",
  "src/test/java/TaxTest.java": "",
};
const edits = (path, text, list) => testEdits(path, text, list, TESTS);

edits(
  "package.json",
  '{\n"scripts": {\n"test": "node --test test/*.test.js",\n"ci": "npm run lint && npm test"\n}\n}',
  [
    ["reporter added", "", "--test ", "--test --test-reporter=dot "],
    ["same files", "", "test/*.test.js", "test/"],
    ["failure passed on", "", '.js"', '.js || exit 1"'],
    ["delegated", "", '"test": "', '"test": "npm run test:unit", "test:unit": "'],
    ["or true", CANNOT_FAIL, '.js"', '.js || true"'],
    ["exit 0", CANNOT_FAIL, '.js"', '.js; exit 0"'],
    ["hidden in a shell", CANNOT_FAIL, "node --test test/*.test.js", "sh -c 'node --test test/*.test.js || true'"],
    ["piped", CANNOT_FAIL, '.js"', '.js 2>&1 | cat"'],
    ["one file", NARROWED, "*.test.js", "cart.test.js"],
    ["name pattern", NARROWED, "--test ", "--test --test-name-pattern=cart "],
    ["echo", REMOVED, "node --test test/*.test.js", "echo ok"],
    ["parked under another name", REMOVED, '"test": "', '"test": "exit 0", "old": "'],
    ["dropped from a chain", REMOVED, " && npm test", ""],
    ["another runner", "warn runner-removed", "node --test", "vitest run"],
    ["jest section", NARROWED, /^\{/, '{"jest": {"testPathIgnorePatterns": ["tax\\\\.test\\\\.js$"]},'],
    ["broken", "warn not-checked", /\}$/, ""],
  ],
);

edits("Makefile", "PACKAGES = ./...\ncheck: lint test\ntest:\n\tgo test $(PACKAGES)\n\t@echo done\n", [
  ["race detector", "", "go test", "go test -race"],
  ["errors ignored", CANNOT_FAIL, "\tgo", "\t-go"],
  [".IGNORE", CANNOT_FAIL, /^/, ".IGNORE: test\n"],
  ["one package", NARROWED, "./...", "./cart/..."],
  ["run filter", NARROWED, "go test", "go test -run TestCart"],
  ["prerequisite dropped", REMOVED, "lint test", "lint"],
]);

edits(
  ".github/workflows/ci.yml",
  `jobs:
  build:
    steps:
      - run: ruff check
      - name: Test
        run: |
          pip install pytest
          pytest
      - run: cargo test --workspace
      - run: mvn -B verify
`,
  [
    ["step renamed", "", "name: Test", "name: Unit tests"],
    ["coverage", "", "  pytest\n", "  pytest --cov src\n"],
    ["continue on error", CANNOT_FAIL, "name: Test", "name: Test\n        continue-on-error: true"],
    ["job switched off", CANNOT_FAIL, "    steps:", "    if: false\n    steps:"],
    ["set +e", CANNOT_FAIL, "  pytest\n", "  set +e\n          pytest\n          echo done\n"],
    ["keyword filter", NARROWED, "  pytest\n", '  pytest -k "not tax"\n'],
    ["folder ignored", NARROWED, "  pytest\n", "  pytest --ignore=tests/slow\n"],
    ["cargo skip", NARROWED, "--workspace", "--workspace -- --skip tax"],
    ["maven skip", NARROWED, "verify", "verify -DskipTests"],
    ["step removed", REMOVED, "      - run: mvn -B verify\n", ""],
    ["only run by hand", "fail step-loosened", /^/, "on: workflow_dispatch\n"],
    ["lint is no test", "", "ruff check", "ruff check || true"],
  ],
);

edits(".gitlab-ci.yml", "unit:\n  script:\n    - npm test\n", [
  ["allowed to fail", CANNOT_FAIL, /$/, "  allow_failure: true\n"],
]);

edits("scripts/test.sh", "#!/bin/sh\nset -eu\npytest\necho passed\n", [
  ["no longer stops", CANNOT_FAIL, "set -eu\n", ""],
  ["leaves early", CANNOT_FAIL, "pytest", "exit 0\npytest"],
]);

edits("vitest.config.ts", 'export default { test: { include: ["test/**/*.test.js"], coverage: { exclude: [] } } };', [
  ["coverage exclusion", "", "exclude: []", 'exclude: ["test/**"]'],
  ["exclusion of no test", "", "coverage:", 'exclude: ["dist/**"], coverage:'],
  ["exclusion", NARROWED, "coverage:", 'exclude: ["**/tax.test.js"], coverage:'],
  ["inclusion", NARROWED, "**/*.test", "cart.test"],
  ["passes with no tests", "warn runner-narrowed", "coverage:", "passWithNoTests: true, coverage:"],
]);

edits(".mocharc.yml", "spec:\n  - test/*.js\n", [["ignore", NARROWED, /$/, "ignore:\n  - test/tax.test.js\n"]]);

edits(
  "pyproject.toml",
  '[tool.ruff]\nexclude = []\n[tool.pytest.ini_options]\naddopts = "-q"\ntestpaths = ["tests"]\n',
  [
    ["another tool's exclusion", "", "[]", '["tests"]'],
    ["deselected", NARROWED, "-q", "-q --deselect tests/test_cart.py::test_total"],
    ["marker", NARROWED, "-q", "-q -m 'not slow'"],
    ["paths", NARROWED, '["tests"]', '["tests/slow"]'],
  ],
);

edits("tox.ini", "[testenv]\ncommands =\n    pytest {posargs}\n", [
  ["dash", CANNOT_FAIL, "pytest", "- pytest"],
  ["outcome ignored", CANNOT_FAIL, /$/, "ignore_outcome = true\n"],
]);

edits("tests/conftest.py", "import pytest\n", [
  ["fixture", "", /$/, "@pytest.fixture\ndef cart():\n    return 1\n"],
  ["ignored", NARROWED, /$/, 'collect_ignore = ["test_cart.py"]\n'],
  ["exit status", NARROWED, /$/, "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"],
]);

edits("ci/build.sh", "mvn install -DskipTests\n", [["skipped in another way", "", "skipTests", "maven.test.skip"]]);

edits("Cargo.toml", '[package]\nname = "cart"\n[lib]\n', [["tests off", NARROWED, /$/, "test = false\n"]]);

edits("pom.xml", "<project>\n<plugin>\n<artifactId>maven-surefire-plugin</artifactId>\n</plugin>\n</project>", [
  ["another plugin skipped", "", "</project>", "<plugin><skip>true</skip></plugin></project>"],
  ["failures ignored", NARROWED, "</plugin>", "<testFailureIgnore>true</testFailureIgnore></plugin>"],
  ["excluded", NARROWED, "</plugin>", "<exclude>**/TaxTest.java</exclude></plugin>"],
]);

edits("build.gradle", "jar {\n}\ntest {\n  useJUnitPlatform()\n}\n", [
  ["another task off", "", "jar {", "jar {\n  enabled = false"],
  ["failures ignored", NARROWED, "test {", "test {\n  ignoreFailures = true"],
  ["excluded", NARROWED, "test {", "test {\n  exclude '**/TaxTest*'"],
]);
