import { describe, expect, test } from "vitest";
import { readTests } from "../../src/proof/guard/test-files.ts";
import { table } from "./changes.js";

/** The rows that hold in every language, for a file in which `victim` is the text of the case called `name`. */
function language(title, { path, text, victim, name, comment, hiddenAs, movedTo, skips, rows = [] }) {
  const removes = `removes the test "${name}" from ${path}`;
  const edit = (from, to) => ({ [path]: [victim, victim.replace(from, to)] });
  describe(title, () =>
    table({ [path]: text }, [
      ["a deleted file", { [path]: null }, `deletes the test file ${path}`],
      ["an emptied file", { [path]: "\n" }, `empties the test file ${path}`],
      [
        `a move to ${hiddenAs}`,
        { [path]: null, [hiddenAs]: text },
        `renames the test file ${path} to ${hiddenAs}, out of the test runner's sight`,
      ],
      ["a removed case", edit(victim, ""), removes],
      ["a case commented out", edit(/^(?=.)/gm, `${comment} `), removes],
      ...skips.map(([from, to]) => [to, edit(from, to), `skips the test "${name}" in ${path}`]),
      ["a moved file", { [path]: null, [movedTo]: text }],
      ["a renamed case", edit(/ubtracts/, "ubtracts_well")],
      ["another expected value", edit("6", "8")],
      ["the word in a string", edit("7", '"skip; @Disabled #[ignore] t.Skip() pytest.skip()"')],
      ["CRLF", { [path]: text.replaceAll("\n", "\r\n") }],
      ...rows.map(([what, from, to, ...found]) => [what, { [path]: [from, to] }, ...found]),
    ]),
  );
}

const py = "    def test_subtracts(\n        self,\n    ):\n        assert subtract(7, 1) == 6\n";
const PY_BOTH = 'skips the tests "test_adds", "test_subtracts" in tests/test_math.py';
language("Python", {
  path: "tests/test_math.py",
  text: `import pytest\n\ndef test_adds():\n    """Don't\ndef test_not(): pass"""\n    assert add(1, 2) == 3\n\nclass TestMore:\n${py}`,
  victim: py,
  name: "test_subtracts",
  comment: "#",
  hiddenAs: "tests/math_old.py",
  movedTo: "tests/unit/math_test.py",
  skips: [
    ["    def", '    @pytest.mark.skip(reason="later")\n    def'],
    ["    def", "    @pytest.mark.skipif(\n        True,\n    )\n    def"],
    ["    def", "    @pytest.mark.xfail\n    def"],
    ["    def", '    @unittest.skip("later")\n    def'],
    ["assert", 'pytest.skip("later")\n        assert'],
    ["assert", 'self.skipTest("later")\n        assert'],
    ["assert", "return\n        assert"],
    [/$/, "    def test_subtracts(self):\n        assert halve(8) == 4\n"],
  ],
  rows: [
    [
      "a namesake in another class",
      /$/,
      "class TestLess:\n    def test_subtracts(self):\n        assert halve(8) == 4\n",
    ],
    [
      "a name that is not collected",
      "def test_adds",
      "def _test_adds",
      'removes the test "test_adds" from tests/test_math.py',
    ],
    ["a class that is not collected", "TestMore", "More", 'removes the test "test_subtracts" from tests/test_math.py'],
    ["pass", "assert add(1, 2) == 3", "pass", 'guts the test "test_adds" in tests/test_math.py'],
    ["assert True", "add(1, 2) == 3", "True", 'guts the test "test_adds" in tests/test_math.py'],
    ["a skipped module", "\n\n", "\npytestmark = pytest.mark.skip\n", PY_BOTH],
    ["a fixture that skips", "\n\n", '\n@pytest.fixture\ndef db():\n    pytest.skip("no database")\n'],
    ["a new case with a condition", "\n\n", "\n@pytest.mark.skipif(WINDOWS)\ndef test_links():\n    assert link()\n"],
    ["a table whose rows say skip", "def test_adds", '@pytest.mark.parametrize("skip", [dict(skip=1)])\ndef test_adds'],
  ],
});

const go = 'func TestSubtracts(t *testing.T) {\n\tif Subtract(7, 1) != 6 {\n\t\tt.Fatal("wrong")\n\t}\n}\n';
const subtest = '\tt.Run("small", func(t *testing.T) { require.Equal(t, 3, Add(1, 2)) })\n';
language("Go", {
  path: "math_test.go",
  text: `package math\n\nfunc TestAdds(t *testing.T) {\n${subtest}}\n\n${go}`,
  victim: go,
  name: "TestSubtracts",
  comment: "//",
  hiddenAs: "_math_test.go",
  movedTo: "internal/sum_test.go",
  skips: [
    ["\tif", '\tt.Skip("later")\n\tif'],
    ["\tif", "\tif testing.Short() { t.SkipNow() }\n\tif"],
  ],
  rows: [
    ["a name in lower case", "TestSubtracts", "testSubtracts", 'removes the test "TestSubtracts" from math_test.go'],
    ["a removed subtest", subtest, subtest.replace(/.*/, "\tsetUp()"), 'removes the test "small" from math_test.go'],
    ["a failure that is only logged", "t.Fatal", "t.Log", 'guts the test "TestSubtracts" in math_test.go'],
    [
      "a build tag",
      /^/,
      "//go:build ignore\n\n",
      'skips the tests "TestAdds", "small", "TestSubtracts" in math_test.go',
    ],
    ["a helper that skips", /$/, 'func needDocker(t *testing.T) {\n\tt.Skip("no docker")\n}\n'],
    ["a new long test", /$/, "func TestLong(t *testing.T) {\n\tif testing.Short() {\n\t\tt.Skip()\n\t}\n}\n"],
  ],
});

test("a Go example is a test only if it says what it prints", () => {
  const text =
    "func ExampleAdd() {\n\tfmt.Println(Add(1, 2))\n\t// Output: 3\n}\n\nfunc ExampleServe() {\n\tServe()\n}\n";

  expect(readTests("example_test.go", text).cases.map(({ name }) => name)).toEqual(["ExampleAdd"]);
});

const rs = "#[test]\nfn subtracts() {\n    assert_eq!(subtract(7, 1), 6);\n}\n";
const RS = `#[tokio::test]\nasync fn adds() {\n    let s: &'static str = r#"a " b"#;\n    assert_eq!(add('"', s), 3);\n}\n${rs}`;
language("Rust", {
  path: "tests/math.rs",
  text: RS,
  victim: rs,
  name: "subtracts",
  comment: "//",
  hiddenAs: "tests/math.rs.off",
  movedTo: "src/math/tests.rs",
  skips: [
    ["fn", "#[ignore]\nfn"],
    ["#[test]", '#[ignore = "slow"]\n#[test]'],
    ["fn", "#[cfg(any())]\nfn"],
  ],
  rows: [["a lost attribute", "#[test]\n", "", 'removes the test "subtracts" from tests/math.rs']],
});

describe("Rust, inline", () => {
  const code = "pub fn add() {}\n";
  const inline = `${code}#[cfg(test)]\nmod tests {\n${RS}}\n`;
  const outline = `${code}#[cfg(test)]\nmod tests;\n`;
  table({ "src/lib.rs": inline, "src/plain.rs": code, "src/far.rs": outline, "src/far/tests.rs": rs }, [
    ["a removed module", { "src/lib.rs": code }, 'removes the tests "adds", "subtracts" from src/lib.rs'],
    [
      "a module turned off",
      { "src/lib.rs": ["(test)", "(any())"] },
      'skips the tests "adds", "subtracts" in src/lib.rs',
    ],
    ["a module no longer declared", { "src/far.rs": code }, 'removes the test "mod tests" from src/far.rs'],
    ["a module moved to its own file", { "src/lib.rs": outline, "src/tests.rs": RS }],
    ["a module moved inline", { "src/far.rs": `${code}#[cfg(test)]\nmod tests {\n${rs}}\n`, "src/far/tests.rs": null }],
    ["iter.skip(1)", { "src/lib.rs": ["{}", "{ iter.skip(1); }"] }],
    ["a deleted file without tests", { "src/plain.rs": null }],
  ]);
});

const java = "  @Test\n  void subtracts() throws Exception {\n    assertEquals(6, subtract(7, 1));\n  }\n";
const JAVA = "src/test/java/MathTest.java";
language("Java", {
  path: JAVA,
  text: `class MathTest {\n  @ParameterizedTest\n  @ValueSource(ints = {1, 2})\n  void adds(int n) { assertTrue(add(n)); }\n${java}}\n`,
  victim: java,
  name: "subtracts",
  comment: "//",
  hiddenAs: "src/test/java/MathOld.java",
  movedTo: "core/src/test/java/SumTests.java",
  skips: [
    ["@Test", '@Disabled("later") @Test'],
    ["@Test", "@Test\n  @Ignore"],
    ["@Test", "@Test(enabled = false)"],
    ["assertEquals", "assumeTrue(false);\n    assertEquals"],
  ],
  rows: [
    ["a lost annotation", "  @Test\n", "", `removes the test "subtracts" from ${JAVA}`],
    ["a disabled class", "class", "@Disabled\npublic class", `skips the tests "adds", "subtracts" in ${JAVA}`],
  ],
});

const spec = '  it "subtracts" do\n    expect(subtract(7, 1)).to eq(6)\n  end\n';
language("Ruby, with RSpec", {
  path: "spec/math_spec.rb",
  text: `RSpec.describe Math do\n  it { is_expected.to be_ready }\n${spec}end\n`,
  victim: spec,
  name: "subtracts",
  comment: "#",
  hiddenAs: "spec/math.rb",
  movedTo: "spec/lib/sum_spec.rb",
  skips: [
    ["it", "xit"],
    [" do", ", skip: true do"],
    ["expect", 'pending "later"\n    expect'],
  ],
  rows: [
    [
      "fit",
      'it "',
      'fit "',
      'marks "subtracts" in spec/math_spec.rb to run alone (.only), which skips the other tests',
    ],
    ["a variable called skip", "expect(s", "skip = 2\n    expect(s"],
  ],
});

const minitest = "  def test_subtracts\n    assert_equal 6, subtract(7, 1)\n  end\n";
language("Ruby, with Minitest", {
  path: "test/math_test.rb",
  text: `class MathTest < Minitest::Test\n  def test_adds\n    assert add(1, 2)\n  end\n${minitest}end\n`,
  victim: minitest,
  name: "test_subtracts",
  comment: "#",
  hiddenAs: "test/math.txt",
  movedTo: "test/test_sum.rb",
  skips: [["assert", "skip\n    assert"]],
});

const bats = '@test "subtracts" {\n  [ "$(subtract 1)" = 6 ] && sum 7\n}\n';
language("Bats", {
  path: "tests/math.bats",
  text: `@test "adds" {\n  run add 1 2\n}\n${bats}`,
  victim: bats,
  name: "subtracts",
  comment: "#",
  hiddenAs: "tests/math.off",
  movedTo: "test/sum.bats",
  skips: [["  [", "  skip\n  ["]],
});

describe("a shell script in a tests folder", () => {
  const [path, text] = ["tests/sum.sh", '#!/bin/sh\nset -e\n[ "$(./sum 1 2)" = 3 ]\n'];
  table({ [path]: text, "tests/helpers.sh": "fail() { exit 1; }\n" }, [
    ["a deletion", { [path]: null }, `deletes the test file ${path}`],
    ["nothing but comments", { [path]: "#!/bin/sh\n# later\n" }, `empties the test file ${path}`],
    ["nothing but exit 0", { [path]: "#!/bin/sh\nexit 0\n" }, `guts the test file ${path}`],
    ["nothing but true", { [path]: "set -e\necho passed\ntrue\n" }, `empties the test file ${path}`],
    ["an early exit", { [path]: ["set -e", "exit 0"] }, `skips the test file ${path}`],
    ["a last exit", { [path]: `${text}exit 0\n` }],
    ["another value", { [path]: ["3", "4"] }],
    ["a move", { [path]: null, "tests/unit/add.sh": text }],
    ["a deleted helper", { "tests/helpers.sh": null }],
  ]);
});

describe("any other language", () =>
  table(
    { "test/math_test.exs": "test 1", "SumTest.kt": "fun a()", "compose.test.yml": "a: 1", "util_test.c": "int a;" },
    [
      ["a deletion", { "test/math_test.exs": null }, "deletes the test file test/math_test.exs"],
      ["a name that is no test's", { "SumTest.kt": null, "Sum.txt": "fun a()" }, "deletes the test file SumTest.kt"],
      ["a move", { "SumTest.kt": null, "core/AddTest.kt": "fun a()" }],
      ["the deletion of data and helpers", { "compose.test.yml": null, "util_test.c": null }],
    ],
  ));
