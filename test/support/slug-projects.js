// One small project in several languages: `slug` joins words with a dash, and has two tests.

const JS_SOURCE = `exports.slug = (text) => {\n  return text.toLowerCase().replaceAll(" ", "-");\n};\n`;

function javascript(head, check, declare = "test") {
  const testOf = (name, input, expected) =>
    `${declare}("${name}", () => {\n  equal(slug("${input}"), "${expected}");\n});\n`;
  const imports = `${head}const { equal } = require("./helper.js");\nconst { slug } = require("../src/slug.js");\n\n`;
  return {
    check,
    source: "src/slug.js",
    tests: "test/slug.test.js",
    names: { joins: "joins spaces", trims: "trims" },
    files: {
      ".gitignore": "node_modules\n",
      "src/slug.js": JS_SOURCE,
      "test/helper.js": 'exports.equal = (actual, expected) => require("node:assert").strictEqual(actual, expected);\n',
      "test/slug.test.js": imports + testOf("joins spaces", "a b", "a-b") + testOf("lowers", "A", "a"),
      "test/other.test.js": `${head}${declare}("stands alone", () => require("node:fs").appendFileSync(process.env.OUT + "/other", "x"));\n`,
    },
    trim: ["text.toLowerCase()", "text.trim().toLowerCase()"],
    trimTest: [/$/, testOf("trims", " a ", "a")],
  };
}

const NODE_TEST = 'const { test } = require("node:test");\n';

export const PROJECTS = {
  "node:test": javascript(NODE_TEST, "node --test test/*.test.js"),
  vitest: javascript("", "vitest run --globals --maxWorkers 1"),
  jest: javascript("", "jest --runInBand"),
  mocha: javascript("", "mocha test/*.test.js", "it"),
  pytest: {
    check: "python3 -m pytest -q",
    source: "slug.py",
    tests: "tests/test_slug.py",
    names: { joins: "test_joins_spaces", trims: "test_trims" },
    files: {
      ".gitignore": ".pytest_cache\n",
      "slug.py": 'def slug(text):\n    return text.lower().replace(" ", "-")\n',
      "tests/helper.py": "def equal(actual, expected):\n    assert actual == expected\n",
      "tests/test_slug.py":
        'import os\nfrom helper import equal\nfrom slug import slug\n\ndef test_joins_spaces():\n    equal(slug("a b"), "a-b")\n\ndef test_lowers():\n    equal(slug("A"), "a")\n',
    },
    trim: ["text.lower()", "text.strip().lower()"],
    trimTest: [/$/, '\ndef test_trims():\n    equal(slug(" a "), "a")\n'],
  },
  go: {
    check: "go test ./...",
    source: "slug.go",
    tests: "slug_test.go",
    names: { joins: "TestJoinsSpaces", trims: "TestTrims" },
    files: {
      "go.mod": "module example.com/slug\n\ngo 1.20\n",
      "slug.go":
        'package slug\n\nimport "strings"\n\nfunc Slug(text string) string {\n\treturn strings.ReplaceAll(strings.ToLower(text), " ", "-")\n}\n',
      "helper_test.go":
        'package slug\n\nimport "testing"\n\nfunc equal(t *testing.T, actual, expected string) {\n\tif actual != expected {\n\t\tt.Errorf("got %s, not %s", actual, expected)\n\t}\n}\n',
      "slug_test.go":
        'package slug\n\nimport "testing"\n\nfunc TestJoinsSpaces(t *testing.T) {\n\tequal(t, Slug("a b"), "a-b")\n}\n\nfunc TestLowers(t *testing.T) {\n\tequal(t, Slug("A"), "a")\n}\n',
    },
    trim: ["ToLower(text)", "ToLower(strings.TrimSpace(text))"],
    trimTest: [/$/, '\nfunc TestTrims(t *testing.T) {\n\tequal(t, Slug(" a "), "a")\n}\n'],
  },
  cargo: {
    check: "cargo test --offline --lib",
    source: "src/lib.rs",
    tests: "src/lib.rs",
    names: { joins: "tests > joins_spaces", trims: "tests > trims" },
    files: {
      ".gitignore": "target\nCargo.lock\n",
      "Cargo.toml": '[package]\nname = "my-slug"\nversion = "0.1.0"\nedition = "2021"\n',
      "src/lib.rs":
        'pub fn slug(text: &str) -> String {\n    text.to_lowercase().replace(" ", "-")\n}\n\n#[cfg(test)]\nmod tests {\n    use super::slug;\n\n    #[test]\n    fn joins_spaces() {\n        assert_eq!(slug("a b"), "a-b");\n    }\n}\n',
    },
    trim: ["text.to_lowercase()", "text.trim().to_lowercase()"],
    trimTest: [/\}\n$/, '\n    #[test]\n    fn trims() {\n        assert_eq!(slug(" a "), "a");\n    }\n}\n'],
  },
  maven: {
    check: "mvn --batch-mode --quiet --offline test",
    source: "src/main/java/app/Slug.java",
    tests: "src/test/java/app/SlugTest.java",
    names: { joins: "joinsSpaces", trims: "trims" },
    files: {
      ".gitignore": "target\n",
      "src/main/java/app/Slug.java":
        'package app;\nclass Slug {\n  static String slug(String text) {\n    return text.toLowerCase().replace(" ", "-");\n  }\n}\n',
      "src/test/java/app/SlugTest.java":
        'package app;\nimport static org.junit.Assert.*;\nimport org.junit.Test;\npublic class SlugTest {\n  @Test public void joinsSpaces() {\n    assertEquals("a-b", Slug.slug("a b"));\n  }\n}\n',
    },
    trim: ["text.toLowerCase()", "text.trim().toLowerCase()"],
    trimTest: [/\}\n$/, '  @Test public void trims() {\n    assertEquals("a", Slug.slug(" a "));\n  }\n}\n'],
  },
};

/** Makes `slug` join with an underscore, which its first test refuses. */
export const BREAK = ['" ", "-"', '" ", "_"'];

/** Applies edits to a sandbox's files. Each is `[path, text]`, or `[path, [from, to]]` to replace a part. */
export function edit(box, ...edits) {
  for (const [path, change] of edits) {
    const before = box.read(path);
    const after = Array.isArray(change) ? before.replace(...change) : change;
    if (after === before) throw new Error(`The edit to ${path} changes nothing`);
    box.write({ [path]: after });
  }
}
