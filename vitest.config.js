import { readFileSync } from "node:fs";
import { defineConfig } from "vitest/config";

/** Prompts and migrations are imported as text, as the bundler does it. */
const textFiles = {
  name: "text-files",
  enforce: "pre",
  load: (id) => (/\.(?:md|sql)$/.test(id) ? `export default ${JSON.stringify(readFileSync(id, "utf8"))};` : null),
};

/** Each folder here is a suite with a script of its own. Every other test is in `npm test`. */
const SLOW = ["clients", "failures", "forge", "install", "slow", "remote", "runners", "tiny-model"];

/** Whole runs that need only Node and git, and that would take `npm test` past five minutes. */
const LONG = [
  "account/*",
  "builtin/plan",
  "ceremony",
  "eval",
  "history",
  "lifecycle",
  "mcp/pulling",
  "proof/tasks",
  "revise",
  "roadmap/editing",
  "state/*",
].map((name) => `test/${name}.test.js`);

/** These drive other people's programs and servers, which have flakes of their own. A retry shows in the report. */
const THIRD_PARTY = ["clients", "install", "remote"];

const project = (name, test) => ({
  plugins: [textFiles],
  test: { name, testTimeout: 120_000, hookTimeout: 300_000, expect: { requireAssertions: true }, ...test },
});

export default defineConfig({
  test: {
    maxWorkers: 3,
    projects: [
      project("quick", {
        include: ["test/**/*.test.{js,ts,tsx}"],
        exclude: [...LONG, ...SLOW.map((name) => `test/${name}/**`)],
      }),
      project("long", { include: LONG }),
      ...SLOW.map((name) =>
        project(name, {
          include: [`test/${name}/*.test.{js,ts}`],
          testTimeout: 1_200_000,
          retry: THIRD_PARTY.includes(name) ? 1 : 0,
        }),
      ),
    ],
  },
});
