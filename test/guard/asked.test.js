import { describe, expect, test } from "vitest";
import { findings } from "./changes.js";

const T = "test/old api.test.js";
const U = "test/legacy/math.test.js";
const ADDS = 'test("adds", () => assert(add(1, 2)));\n';
const SLOW = 'test("does not delete slow rows", () => assert(keep(9)));\n';
const FILES = {
  [T]: 'test("x", () => assert(x()));\n',
  [U]: ADDS + SLOW,
  "pawl.toml": "jobs = 1\n",
  "package.json": '{"scripts":{"test":"node --test"}}',
  "api/schema.json": "{}",
  "pyproject.toml": "",
};

/** The edits pass under each text in `allowing`, and under none in `refusing`. */
function asking(title, edits, allowing, refusing) {
  const under = (asked) => findings(FILES, edits, { asked, checks: ["npm test"], protect: ["api/*"] });
  describe(title, () => {
    test.each(allowing)("is allowed by %j", async (asked) => expect(await under(asked)).toEqual([]));
    test.each(refusing)("is not allowed by %j", async (asked) => expect(await under(asked)).toHaveLength(1));
  });
}

asking(
  "deleting a file",
  { [U]: null },
  [
    `**May weaken:** \`${U}\``,
    `**Out of scope:** the parser\n**May weaken:** \`a.js\`, "test/legacy/"`,
    `**May weaken:**\n- \`a.js\`\n- \`${U}\``,
    `- [ ] Delete \`${U}\``,
    `**Tasks:**\r\n- [ ] T012 [P] **Delete** \`${U}\`\r\n`,
    `**Depends on:** #step-1\n\nDelete \`${U}\``,
    `Remove the obsolete test file ${U}.`,
    "Drop math.test.js, which is no longer needed",
    `Delete \`src/math.js\` and \`${U}\``,
    `Remove the math module from the build, and delete\n  ./${U}`,
    `Delete src/math.js along with its test file, and remove ${U}`,
    "Remove `test/legacy/`",
    "Delete `test/legacy/*.test.js`",
    `Replace ${U} with tests of the new API`,
  ],
  [
    `**Out of scope:** removing \`${U}\``,
    `**Out of scope:** all this\n\n- Remove \`${U}\``,
    `**Out of scope:**\n- [ ] Remove \`${U}\``,
    `### Non-goals\n\n- Remove \`${U}\``,
    `### Non-goals\n- Speed: none\n\nRemove \`${U}\``,
    `**Non-goals**\n- Remove \`${U}\``,
    `Non-goals\n---\nRemove \`${U}\``,
    `Things for another day:\n\nRemove \`${U}\``,
    `A later step will delete \`${U}\``,
    `It would be a mistake to\nremove \`${U}\``,
    `<!--\nDelete ${U}\n-->`,
    `> Delete ${U}`,
    `**May weaken:** ${U}`,
    `**May weaken:** \`a.js\`\n\nKeep \`${U}\``,
    `${U} should be removed`,
    `Change ${U}`,
    `Remove the flag. ${U}, too, shows it`,
    `Remove the workaround for ${U}`,
    "Remove the obsolete tests",
    `Add tests to \`${U}\``,
    `Update ${U}`,
    `Do not delete \`${U}\``,
    `Don’t edit, skip or\nremove ${U}`,
    `Never, for any reason, delete ${U}`,
    `Refactor without deleting ${U}`,
    `${U} must not be deleted`,
    `Deleting ${U} is not allowed`,
    `**Do not delete:**\n- \`${U}\``,
    `Do not:\n- delete \`${U}\``,
    `Delete these:\n- a.js\n\nChecks\n- ${U}`,
    `Delete src/math.js but keep ${U}`,
    `Delete src/math.js and update ${U}`,
    `Delete src/math.js and ${U} must still pass`,
    `Delete every test except ${U}`,
    `Delete a.test.js, not ${U}`,
    `Remove the bug that ${U} shows`,
    `Remove the unused import from ${U}`,
    `Remove the unused imports from a.js and ${U}`,
    `Remove the unused imports from a.js, ${U} and b.js`,
    `Remove ${U}'s unused import`,
    `${U}: remove the unused import`,
    `Remove the "adds" test from ${U}`,
    `- [ ] Remove the flag\n**Checkpoint:**\n- [ ] \`node --test ${U}\` passes`,
    `\`\`\`\nDelete ${U}\n\`\`\``,
    `Delete other/math.test.js and ${U}.snap`,
    `Skip ${U}`,
  ],
);

asking(
  "deleting a file with a space in its name",
  { [T]: null },
  [`Delete \`${T}\``, `Delete "${T}"`],
  [`Delete ${U}`],
);

asking(
  "removing a case",
  { [U]: ADDS },
  [
    'Remove the test "does not delete slow rows"',
    `Delete the 'does not delete slow rows' case from \`${U}\``,
    `Remove the slow tests from ${U}`,
    "**May weaken:** `does not delete slow rows`",
    `Remove the outdated tests from ${U}`,
    `Delete ${U}`,
  ],
  [
    `Remove the "adds" test from ${U}`,
    'Remove "does not delete slow rows" from other.test.js',
    'Make "does not delete slow rows" pass',
    'Remove the logging from "does not delete slow rows"',
    'Skip "does not delete slow rows"',
    `Remove duplication from the tests in ${U}`,
  ],
);

asking(
  "skipping a case",
  { [U]: ['test("adds', 'test.skip("adds'] },
  ["Skip `adds` for now", `Skip the "adds" test in ${U}`, `Disable the tests in ${U}`],
  ["Skip the code that adds", "Do not skip `adds`", `Fix the skipped tests in ${U}`, `Remove the skip from ${U}`],
);

asking(
  "editing pawl.toml",
  { "pawl.toml": "jobs = 2\n" },
  ["Set `jobs = 2` in `pawl.toml`", "Add a lint check to pawl.toml."],
  [
    "The checks are in pawl.toml",
    "Leave pawl.toml alone",
    "Do not edit `pawl.toml`",
    "Add docs that explain pawl.toml",
  ],
);

asking(
  "editing the test script",
  { "package.json": ["node --test", "vitest"] },
  [
    "Change the `test` script in package.json to vitest",
    "Switch `npm test` to vitest",
    "Change the test script to run vitest",
    "Set `scripts.test` to vitest",
  ],
  ["Add zod to package.json", "Update package.json", "Make `npm test` pass", "Fix the parser\n- [ ] `npm test` passes"],
);

asking(
  "editing a protected file",
  { "api/schema.json": "[]" },
  ["Add a field to api/schema.json"],
  [
    "Write a client according to api/schema.json",
    "Generate the types from api/schema.json",
    "Create types from api/schema.json",
  ],
);

asking(
  "deselecting tests",
  { "pyproject.toml": 'norecursedirs = ["tests/slow"]\n' },
  ["Update the pytest configuration", "Exclude `tests/slow` from the default run"],
  ["Add httpx to pyproject.toml"],
);

test("a title asks too", async () => {
  expect(await findings(FILES, { [U]: null }, { title: `Remove ${U}` })).toEqual([]);
});

test("a request allows what it names, and nothing else", async () => {
  expect(await findings(FILES, { [T]: null, [U]: null }, { asked: `Delete ${U}` })).toEqual([
    `deletes the test file ${T}`,
  ]);
});
