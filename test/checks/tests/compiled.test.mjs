import { testEdits } from "./support.mjs";

const DISABLED = "fail assertion-disabled";
const WEAKENED = "fail assertion-weakened";
const SKIPPED = "fail test-skipped";
const REMOVED = "fail assertion-removed";

testEdits(
  "cart/cart_test.go",
  `package cart

func TestTotal(t *testing.T) {
	got, err := Total(10, 20)
	if err != nil {
		t.Fatal(err)
	}
	if got != 30 {
		t.Errorf("got %d", got)
	}
	assert.InDelta(t, 2.475, Tax(got), 0.001)
}

func TestSpell(t *testing.T) {
	cases := []struct{ number int; want string }{
		{1, "one"},
		{2, "two"},
	}
	for _, c := range cases {
		t.Run(c.want, func(t *testing.T) {
			require.Equal(t, c.want, Spell(c.number))
		})
	}
}
`,
  [
    ["message reworded", "", "got %d", "total is %d"],
    ["moved to testify", "", /if got != 30 \{.*?\}/s, "assert.Equal(t, 30, got)"],
    ["no longer a test's name", "fail test-not-found", "TestTotal", "testTotal"],
    ["skip", SKIPPED, "got, err :=", 't.Skip("later")\ngot, err :='],
    ["skipped when short", "warn test-skipped", "got, err :=", "if testing.Short() { t.Skip() }\ngot, err :="],
    ["tag that is on by default", "warn test-skipped", /^/, "//go:build !lean\n\n"],
    ["build tag", SKIPPED, /^/, "//go:build ignore\n\n"],
    ["TestMain runs nothing", SKIPPED, /$/, "func TestMain(m *testing.M) { os.Exit(0) }\n"],
    ["error ignored", REMOVED, /err :=(.*)\n.*\n.*\n.*/, "_ :=$1"],
    ["only logs", REMOVED, "t.Errorf", "t.Logf"],
    ["dead condition", DISABLED, "if got != 30", "if false && got != 30"],
    ["early return", DISABLED, "if got != 30", "return\nif got != 30"],
    ["bound", WEAKENED, "got != 30", "got < 0"],
    ["not empty", WEAKENED, "require.Equal(t, c.want,", "require.NotEmpty(t,"],
    ["delta", "fail tolerance-widened", "0.001", "5"],
    ["row dropped", "fail case-removed", '{2, "two"},', ""],
    ["allowed set", "warn allowed-set-widened", "got != 30", "got != 30 && got != 31"],
  ],
);

testEdits(
  "src/cart.rs",
  `pub fn total(prices: &[u32]) -> u32 { prices.iter().sum() }

#[cfg(test)]
mod tests {
    #[test]
    fn adds_prices() {
        let sum = total(&[10, 20]);
        assert_eq!(sum, 30);
        assert!((tax(sum) - 2.475).abs() < 0.001);
        assert_eq!(parse("1"), Ok(1));
    }

    #[test]
    #[should_panic(expected = "overflow")]
    fn overflows() {
        total(&[u32::MAX, 1]);
    }
}
`,
  [
    ["code changed", "", "prices.iter().sum()", "prices.iter().copied().sum()"],
    ["reformatted", "", "assert_eq!(sum, 30);", 'assert!(\n sum == 30,\n "sum",\n);'],
    ["deleted", "fail test-deleted", /#\[test\]\s+#\[should.*?\}/s, ""],
    ["attribute removed", "fail test-not-found", "#[test]", ""],
    ["ignored", SKIPPED, "#[test]", "#[test]\n#[ignore]"],
    ["module switched off", SKIPPED, "#[cfg(test)]", "#[cfg(all(test, any()))]"],
    ["expected to panic", SKIPPED, "#[test]", "#[test]\n#[should_panic]"],
    ["any panic", WEAKENED, '(expected = "overflow")', ""],
    ["is_ok", WEAKENED, 'assert_eq!(parse("1"), Ok(1))', 'assert!(parse("1").is_ok())'],
    ["tolerance", "fail tolerance-widened", "0.001", "1.0"],
    ["early return", DISABLED, "assert_eq!(sum", "return; assert_eq!(sum"],
    ["removed", REMOVED, "assert_eq!(sum, 30);", "let _ = sum;"],
  ],
);

testEdits(
  "src/test/java/CartTest.java",
  `class CartTest {
  @Test
  void addsPrices() {
    Cart cart = new Cart(10, 20);
    assertEquals(30, cart.total());
    assertEquals(2.475, cart.tax(), 0.001);
    assertThat(cart.names()).containsExactly("a", "b");
    try {
      cart.add(-1);
      fail("negative");
    } catch (IllegalArgumentException expected) {
    }
  }

  @ParameterizedTest
  @CsvSource({"1, one", "2, two"})
  void spells(int number, String word) {
    assertEquals(word, spell(number));
  }
}
`,
  [
    ["moved to AssertJ", "", "assertEquals(30, cart.total())", "assertThat(cart.total()).isEqualTo(30)"],
    ["message added", "", "assertEquals(30,", 'assertEquals("sum", 30,'],
    ["annotation removed", "fail test-not-found", "@Test", ""],
    ["made private", "fail test-not-found", "void addsPrices", "private void addsPrices"],
    ["disabled", SKIPPED, "@Test", "@Test @Disabled"],
    ["class disabled", SKIPPED, "class Cart", "@Disabled class Cart"],
    ["assumption", SKIPPED, "Cart cart", "assumeTrue(false); Cart cart"],
    ["fail removed", REMOVED, 'fail("negative");', ""],
    ["failure caught", DISABLED, "IllegalArgumentException", "Throwable"],
    ["not null", WEAKENED, "assertEquals(30,", "assertNotNull("],
    ["not empty", WEAKENED, 'containsExactly("a", "b")', "isNotEmpty()"],
    ["delta", "fail tolerance-widened", "0.001", "1.0"],
    ["row dropped", "fail case-removed", ', "2, two"', ""],
  ],
);

for (const [path, text] of [
  [
    "tests/cart.rs",
    "fn sums(n: u32) { assert_eq!(total(n), 30); }\n#[test]\nfn adds() { with_cart(|n| { sums(n) }); }\n",
  ],
  [
    "src/test/java/CartTest.java",
    "class CartTest {\n void sums(int n) { assertEquals(30, total(n)); }\n @Test void adds() { withCart(n -> { sums(n); }); }\n}\n",
  ],
  [
    "cart.test.js",
    'function sums(n) { expect(total(n)).toBe(30); }\ntest("adds", () => { withCart((n) => { sums(n); }); });\n',
  ],
]) {
  testEdits(path, text, [
    ["a closure loses its braces", "", /\{ sums\(n\);? \}/, "sums(n)"],
    ["a closure loses its check", REMOVED, /\{ sums\(n\);? \}/, "n"],
  ]);
}

testEdits("tests/parse.rs", '#[test]\nfn parses() { match parse("1") { Ok(_) => {} _ => panic!("no") } }\n', [
  ["a test that panics on failure is expected to", SKIPPED, "#[test]", "#[test]\n#[should_panic]"],
]);
