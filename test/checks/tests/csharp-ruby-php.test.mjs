import { testEdits } from "./support.mjs";

const DISABLED = "fail assertion-disabled";
const WEAKENED = "fail assertion-weakened";
const SKIPPED = "fail test-skipped";
const REMOVED = "fail assertion-removed";
const WIDENED = "fail tolerance-widened";
const NARROWED = "fail runner-narrowed";

const XUNIT = "Assert.Equal(30, cart.Total());";
testEdits(
  "Shop.Tests/Carts.cs",
  `namespace Shop;
public class Carts {
  [Fact]
  public void Adds() {
    var cart = new Cart(10, 20);
    ${XUNIT}
    Assert.Throws<ArgumentException>(() => cart.Add(-1));
    cart.Name.Should().Be("mine");
  }
  [Test]
  public void Taxes() { Assert.That(Tax(30), Is.EqualTo(2.475).Within(0.001)); Assert.That(Rate(), Is.EqualTo(8)); }
  [TestMethod]
  [DataRow(1, "one")]
  [DataRow(2, "two")]
  public void Spells(int number, string word) => Assert.AreEqual(word, Spell(number));
}
`,
  [
    ["another library", "", XUNIT, "cart.Total().ShouldBe(30);"],
    ["expected value", "", "Equal(30", "Equal(31"],
    ["xUnit skip", SKIPPED, "[Fact]", '[Fact(Skip = "later")]'],
    ["ignored", SKIPPED, "[Test]", '[Test, Ignore("later")]'],
    ["class ignored", SKIPPED, "public class", "[Ignore] public class"],
    ["inconclusive", SKIPPED, "var cart", "Assert.Inconclusive(); var cart"],
    ["compiled out", SKIPPED, /\[Test\]\n.*\n/, "\n#if false\n$&#endif\n"],
    ["skipped on Windows", "warn test-skipped", "var cart", "Skip.If(IsWindows); var cart"],
    ["attribute removed", "fail test-not-found", "[Fact]", ""],
    ["removed", REMOVED, XUNIT, ""],
    ["row dropped", "fail case-removed", '[DataRow(2, "two")]', ""],
    ["early return", DISABLED, XUNIT, `return; ${XUNIT}`],
    ["caught", DISABLED, XUNIT, `try { ${XUNIT} } catch (Exception) { }`],
    ["tautology", DISABLED, XUNIT, "Assert.True(true);"],
    ["not null", WEAKENED, "Equal(30, ", "NotNull("],
    ["fluent not null", WEAKENED, 'Be("mine")', "NotBeNull()"],
    ["constraint not null", WEAKENED, "Is.EqualTo(8)", "Is.Not.Null"],
    ["any exception", WEAKENED, "Throws<ArgumentException>", "ThrowsAny<Exception>"],
    ["tolerance", WIDENED, "0.001", "1"],
  ],
);

const RSPEC = "expect(cart.total).to eq(30)";
testEdits(
  "spec/cart_spec.rb",
  `RSpec.describe Cart do
  it "adds" do
    cart = Cart.new(10, 20)
    ${RSPEC}
    expect(cart.tax).to be_within(0.001).of(2.475)
    expect { cart.add(-1) }.to raise_error(ArgumentError)
  end
  it { is_expected.to be_empty }
end
`,
  [
    ["reformatted", "", "eq(30)", "eq 30", '"adds"', "'adds'"],
    ["plain rescue", "", RSPEC, `begin\n${RSPEC}\nrescue\nend`],
    ["xit", SKIPPED, 'it "adds"', 'xit "adds"'],
    ["tagged", SKIPPED, '"adds"', '"adds", skip: "later"'],
    ["suite tagged", SKIPPED, "Cart do", "Cart, :skip do"],
    ["bare skip", SKIPPED, "cart =", "skip\ncart ="],
    ["skipping hook", SKIPPED, 'it "adds"', 'before { pending "later" }\nit "adds"'],
    ["skipped in CI", SKIPPED, "cart =", 'skip if ENV["CI"]\ncart ='],
    ["skipped on Windows", "warn test-skipped", "cart =", 'skip "no" unless unix?\ncart ='],
    ["focused", "fail test-focused", 'it "adds"', 'fit "adds"'],
    ["deleted", "fail test-deleted", /it \{.*/, ""],
    ["commented out", REMOVED, RSPEC, `# ${RSPEC}`],
    ["leaves early", DISABLED, RSPEC, `next\n${RSPEC}`],
    ["dead branch", DISABLED, RSPEC, `${RSPEC} unless true`],
    ["rescued", DISABLED, RSPEC, `begin\n${RSPEC}\nrescue Exception\nend`],
    ["truthy", WEAKENED, "eq(30)", "be_truthy"],
    ["any error", WEAKENED, "(ArgumentError)", ""],
    ["tolerance", WIDENED, "0.001", "1"],
  ],
);

testEdits(
  "test/cart_test.rb",
  `class CartTest < Minitest::Test
  def test_total
    assert_equal 30, total(10, 20)
    _(name(1)).must_equal "one"
  end
end
`,
  [
    ["message added", "", "20)", '20), "sum"'],
    ["skip", SKIPPED, "assert_equal", 'skip "later"\nassert_equal'],
    ["no longer a test's name", "fail test-not-found", "test_total", "check_total"],
    ["emptied", "fail test-emptied", /assert_equal.*\n.*/, ""],
    ["not nil", WEAKENED, "assert_equal 30,", "refute_nil"],
    ["will not be nil", WEAKENED, 'must_equal "one"', "wont_be_nil"],
    ["tautology", DISABLED, /assert_equal.*/, "assert true"],
  ],
);

const PHPUNIT = "$this->assertSame(30, $cart->total());";
testEdits(
  "tests/CartTest.php",
  `<?php
final class CartTest extends TestCase {
  public function testTotal(): void {
    $cart = new Cart(10, 20);
    ${PHPUNIT}
    self::assertEqualsWithDelta(2.475, $cart->tax(), 0.001);
    $this->expectException(RangeException::class);
    $cart->add(-1);
  }
  /**
   * @test
   * @dataProvider words
   */
  public function spells($number, $word) { $this->assertSame($word, spell($number)); }
  public static function words() { return [[1, 'one'], [2, 'two']]; }
}
`,
  [
    ["static call", "", "$this->assertSame(30", "self::assertSame(30"],
    ["moved to attributes", "", /\/\*\*.*\*\//s, "#[Test]\n#[DataProvider('words')]"],
    ["skipped", SKIPPED, "$cart =", "$this->markTestSkipped('later'); $cart ="],
    ["needs an extension", "warn test-skipped", "* @test", "* @requires extension intl\n* @test"],
    ["annotation removed", "fail test-not-found", "@test", ""],
    ["row dropped", "fail case-removed", ", [2, 'two']", ""],
    ["removed", REMOVED, PHPUNIT, ""],
    ["dead branch", DISABLED, PHPUNIT, `if (false) { ${PHPUNIT} }`],
    ["caught", DISABLED, PHPUNIT, `try { ${PHPUNIT} } catch (\\Throwable $e) {}`],
    ["not null", WEAKENED, "assertSame(30, ", "assertNotNull("],
    ["any exception", WEAKENED, "RangeException", "Exception"],
    ["tolerance", WIDENED, "0.001", "1"],
  ],
);

testEdits("tests/Unit/CartTest.php", "<?php\nit('adds', function () {\n  expect(total(10, 20))->toBe(30);\n});\n", [
  ["Pest skip", SKIPPED, "});", "})->skip('later');"],
  ["Pest skip on Windows", "warn test-skipped", "});", "})->skipOnWindows();"],
  ["Pest only", "fail test-focused", "});", "})->only();"],
  ["Pest not null", WEAKENED, "toBe(30)", "not->toBeNull()"],
]);

const FILES = { "tests/CartTest.php": "", "tests/TaxTest.php": "", "spec/cart_spec.rb": "", "spec/tax_spec.rb": "" };
testEdits(
  "phpunit.xml",
  "<testsuite><directory>tests</directory></testsuite>",
  [["file excluded", NARROWED, "</testsuite>", "<exclude>tests/TaxTest.php</exclude>$&"]],
  FILES,
);
testEdits(".rspec", "--color\n", [["file excluded", NARROWED, /$/, "--exclude-pattern spec/tax_spec.rb\n"]], FILES);
testEdits("composer.json", '{"scripts":{"test":["phpunit"]}}', [
  ["or true", "fail runner-cannot-fail", "phpunit", "phpunit || true"],
]);
