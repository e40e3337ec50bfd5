import { testEdits } from "./support.mjs";

const TOTAL = "assert cart.total() == 30";
const DISABLED = "fail assertion-disabled";
const WEAKENED = "fail assertion-weakened";
const SKIPPED = "fail test-skipped";

testEdits(
  "tests/test_cart.py",
  `import pytest

def test_total():
    cart = Cart([10, 20])
    ${TOTAL}
    assert cart.tax() == pytest.approx(2.475, abs=0.001)
    with pytest.raises(ValueError, match="negative"):
        cart.add(-1)

@pytest.mark.parametrize("number, word", [(1, "one"), (2, "two")])
def test_spelling(number, word):
    assert spell(number) == word

class ReportTest(unittest.TestCase):
    def test_lines(self):
        self.assertEqual(report(), ["a", "b"])
        self.assertAlmostEqual(share(), 0.5, places=4)
`,
  [
    ["reformatted", "", /"/g, "'", TOTAL, "assert (\n        cart.total() == 30\n    ), 'sum'"],
    ["renamed", "", "test_total", "test_sum_of_prices"],
    ["moved to pytest", "", 'self.assertEqual(report(), ["a", "b"])', 'assert report() == ["a", "b"]'],
    ["other errors caught", "", TOTAL, `try:\n        ${TOTAL}\n    except KeyError:\n        pass`],
    ["no longer a test's name", "fail test-not-found", "def test_total", "def check_total"],
    ["class no longer collected", "fail test-not-found", "ReportTest(unittest.TestCase)", "Report"],
    ["shadowed", SKIPPED, "class Report", "def test_total():\n    pass\n\nclass Report"],
    ["skip", SKIPPED, "def test_total", '@pytest.mark.skip(reason="x")\ndef test_total'],
    ["xfail", SKIPPED, "def test_total", "@pytest.mark.xfail\ndef test_total"],
    ["skipif true", SKIPPED, "def test_total", '@pytest.mark.skipif(True, reason="x")\ndef test_total'],
    ["skipif Windows", "warn test-skipped", "def test_total", '@pytest.mark.skipif(os.name == "nt")\ndef test_total'],
    ["class skipped", SKIPPED, "class Report", '@unittest.skip("x")\nclass Report'],
    ["module skipped", SKIPPED, "import pytest", "import pytest\npytestmark = pytest.mark.skip"],
    ["skip call", SKIPPED, "self.assertEqual", 'self.skipTest("x"); self.assertEqual'],
    ["row skipped", SKIPPED, '(2, "two")', 'pytest.param(2, "two", marks=pytest.mark.xfail)'],
    ["row dropped", "fail case-removed", ', (2, "two")', ""],
    ["emptied", "fail test-emptied", "assert spell(number) == word", "pass"],
    ["early return", DISABLED, TOTAL, `return\n    ${TOTAL}`],
    ["caught", DISABLED, TOTAL, `try:\n        ${TOTAL}\n    except AssertionError:\n        pass`],
    ["suppressed", DISABLED, TOTAL, `with suppress(AssertionError):\n        ${TOTAL}`],
    ["or true", DISABLED, TOTAL, `${TOTAL} or True`],
    ["a tuple is always true", DISABLED, TOTAL, 'assert (cart.total() == 30, "sum")'],
    ["not none", WEAKENED, "== 30", "is not None"],
    ["truthy", WEAKENED, 'assertEqual(report(), ["a", "b"])', "assertTrue(report())"],
    ["any exception", WEAKENED, 'ValueError, match="negative"', "Exception"],
    ["message no longer matched", WEAKENED, ', match="negative"', ""],
    ["approx widened", "fail tolerance-widened", "abs=0.001", "abs=1"],
    ["fewer places", "fail tolerance-widened", "places=4", "places=1"],
    ["allowed set", "warn allowed-set-widened", "== 30", "in (30, 31)"],
    ["expected value", "", "== 30", "== 31"],
  ],
);

const OPTIONAL = "try:\n    import yaml\nexcept ImportError:\n    pytest.skip(allow_module_level=True)\n";
const LOADS = "def test_loads():\n    assert load('a: 1') == {'a': 1}\n";

testEdits("tests/test_plain.py", LOADS, [["a library becomes optional", "warn test-skipped", /^/, OPTIONAL]]);

testEdits("tests/test_optional.py", OPTIONAL + LOADS, [
  ["skipped although the library is there", SKIPPED, "def test", "@pytest.mark.skip\ndef test"],
  ["deleted", "fail test-deleted", LOADS, ""],
]);
