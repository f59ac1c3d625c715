import { execFile } from "node:child_process";
import { cpSync, existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { PROJECT, planOf, Sandbox, sandbox } from "../support/sandbox.js";

const MAX_BYTES = 80 << 20;
const run = promisify(execFile);

/** A repository of its own with the checkout's files, since packing rebuilds dist/. */
const clone = new Sandbox("pawl");
const gitUrl = `git+${pathToFileURL(clone.root)}`;
let tarball;

/** npm keeps the user's registry settings, and loses whatever would lead it back to this checkout. */
async function npm(cwd, ...args) {
  const own = Object.entries(process.env).filter(([name]) => !/^npm_(?:package|lifecycle|config_local)/i.test(name));
  const PATH = process.env.PATH.split(delimiter).filter((folder) => !folder.includes("node_modules"));
  const env = { ...Object.fromEntries(own), PATH: PATH.join(delimiter), NODE_ENV: undefined };
  const { stdout } = await run("npm", [...args, "--no-audit", "--no-fund", "--prefer-offline"], { cwd, env });
  return stdout.trim().split("\n").at(-1);
}

function bytesIn(path) {
  const stats = lstatSync(path);
  return stats.isDirectory() ? readdirSync(path).reduce((sum, name) => sum + bytesIn(join(path, name)), 0) : stats.size;
}

beforeAll(async () => {
  const listed = await run("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: PROJECT });
  for (const file of listed.stdout.split("\0").filter((name) => name && existsSync(join(PROJECT, name)))) {
    cpSync(join(PROJECT, file), join(clone.root, file));
  }
  clone.git("init", "--quiet");
  clone.commit({});
  await npm(clone.root, "ci");
  tarball = join(clone.top, await npm(clone.root, "pack", "--pack-destination", clone.top));
}, 900_000);

afterAll(() => clone.dispose());

async function installLocally(folder, source) {
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  await npm(folder, "install", source);
  return { home: folder, command: join(folder, "node_modules/.bin/pawl") };
}

async function installGlobally(prefix, source) {
  await npm(prefix, "install", "--global", "--prefix", prefix, source);
  return { home: join(prefix, "lib"), command: join(prefix, "bin/pawl") };
}

describe.each([
  ["from the tarball", (folder) => installLocally(folder, tarball)],
  ["from the tarball, globally", (folder) => installGlobally(folder, tarball)],
  ["from a git URL", (folder) => installLocally(folder, gitUrl)],
  // `npm install --global <git URL>` builds without the development dependencies, so the URL is packed first.
  ["from a git URL, globally", async (folder) => installGlobally(folder, `./${await npm(folder, "pack", gitUrl)}`)],
])("installed %s", (name, install) => {
  /** `home` is the folder that holds the installation's node_modules. */
  let home;
  let command;

  beforeAll(async () => {
    const folder = join(clone.top, name.replace(/\W+/g, "-"));
    mkdirSync(folder);
    ({ home, command } = await install(folder));
  }, 900_000);

  test("pawl run builds a plan and merges it", async () => {
    const box = sandbox({ files: { "feature.md": planOf([], [1]) }, config: { checks: ["ls"] }, agent: {} });

    const { stdout } = await run(command, ["run", "feature.md", "--merge", "--json"], { cwd: box.root, env: box.env });

    expect(JSON.parse(stdout).data).toMatchObject({ state: "complete", merged: true });
    expect(box.landed("main")).toEqual(["step-1", "step-2"]);
  });

  test("the library's example builds a plan and merges it", async () => {
    const box = sandbox({ files: { "feature.md": planOf([], [1]) }, config: { checks: ["ls"] }, agent: {} });
    const example = join(home, "node_modules/pawl/examples/library/run-plan.mjs");

    const { stdout, stderr } = await run(process.execPath, [example, "feature.md"], { cwd: box.root, env: box.env });

    expect(stdout).toMatch(/^feature.md has 2 steps.\nstep-1 landed as \w+\nstep-2 landed as \w+\nMerged, for \$0.\n$/);
    expect({ stderr, landed: box.landed("main") }).toEqual({ stderr: "", landed: ["step-1", "step-2"] });
  });

  test("the library imports, and its types hold", async () => {
    const call = 'createLoopGuard().observe({ tool: "read", input: { path: "a" }, output: "text" })';
    const head = 'import { createLoopGuard, open } from "pawl";\n';
    writeFileSync(join(home, "use.mjs"), `${head}console.log(${call}.stuck);\n`);
    const wrong = [`${call}.stuck`, '(await (await open()).run("a.md")).merged'].map(
      (value, index) => `// @ts-expect-error\nexport const wrong${index}: string = ${value};\n`,
    );
    writeFileSync(join(home, "use.mts"), head + wrong.join(""));
    const node = (...args) => run(process.execPath, args, { cwd: home, env: clone.env });

    expect((await node("use.mjs")).stdout).toBe("false\n");
    const tsc = join(clone.root, "node_modules/typescript/bin/tsc");
    const checked = await node(tsc, "--noEmit", "--strict", "--module", "nodenext", "use.mts").catch((error) => error);
    expect(checked).toEqual({ stdout: "", stderr: "" });
  });

  test("it takes at most 80 MiB", async ({ annotate }) => {
    const bytes = bytesIn(join(home, "node_modules"));

    await annotate(`${(bytes / (1 << 20)).toFixed(1)} MiB`);
    expect(bytes).toBeLessThanOrEqual(MAX_BYTES);
  });

  test("it carries the licences of the code that it bundles", () => {
    const licences = readFileSync(join(home, "node_modules/pawl/dist/THIRD-PARTY-LICENSES.txt"), "utf8");

    for (const bundled of ["commander", "xstate", "zod"]) {
      expect(licences).toMatch(
        new RegExp(`^${bundled} [\\d.]+ \\(MIT\\)\\n\\n[^]{0,400}Permission is hereby granted`, "m"),
      );
    }
  });
});

test("the example runs in a fresh clone, after npm ci alone", async () => {
  const { stdout } = await run(process.execPath, ["examples/run.js"], { cwd: clone.root, env: clone.env });

  expect(stdout).toContain("complete and merged");
});
