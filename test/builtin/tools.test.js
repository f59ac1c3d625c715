import { readdirSync, statSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { replace } from "../../src/agents/builtin/tools/replace.ts";
import { repoWithWorktree, runJob, useTools } from "./job.js";
import { call, KEY, say } from "./mock-model.js";

const change = (old_string, new_string, replace_all) => ({ old_string, new_string, replace_all });

test("the tools for looking show what is there, and leave out what git ignores", async () => {
  const box = repoWithWorktree({
    ".gitignore": "dist\n",
    "src/a.js": "one\r\ntwo\r\nthree\r\n",
    "src/deep/b.js": "Two\n",
    "c.bin": "\0",
  });
  box.write({ "dist/a.js": "two\n" }, box.cwd);
  const answers = [
    ["read", { path: "src/a.js", offset: 2, limit: 1 }, "2\ttwo\n[The file has 3 lines. Read on with offset 3.]"],
    ["read", { path: join(box.cwd, "src/deep/b.js"), limit: null }, "1\tTwo"],
    ["read", { path: "c.bin" }, "c.bin is a binary file of 1 bytes."],
    ["read", { path: "gone" }, "gone does not exist."],
    ["read", { file: "src/a.js" }, expect.stringMatching(/not run.*at path/s)],
    ["ls", {}, ".gitignore\nc.bin\ndist/\nsrc/"],
    ["glob", { pattern: "*.js" }, "src/a.js\nsrc/deep/b.js"],
    ["glob", { pattern: "deep/*", path: "src" }, "src/deep/b.js"],
    ["grep", { pattern: "two" }, "src/a.js:2:two"],
    ["grep", { pattern: "two", ignore_case: true, glob: "b.*" }, "src/deep/b.js:1:Two"],
    ["grep", { pattern: "--files" }, "Nothing matches."],
    ["grep", { pattern: "(" }, expect.stringContaining("regex parse error")],
    ["git", { action: "log", search: "three" }, expect.stringMatching(/^\w+ [\d-]+ Test: Start$/)],
    ["git", { action: "show", revision: "HEAD:src/deep/b.js" }, "Two"],
    ["git", { action: "blame", path: "src/deep/b.js" }, expect.stringMatching(/Test.*Two/)],
    ["git", { action: "diff" }, "(Nothing.)"],
    ["git", { action: "diff", revision: "--output=made" }, "--output=made is not a revision."],
  ];
  const { outputs } = await useTools(answers, { box, role: "explorer" });
  expect(outputs).toEqual(answers.map(([, , output]) => output));
});

test("no file tool leaves the worktree, by a path or by a link", async () => {
  const box = repoWithWorktree();
  box.write({ "secret.txt": "hidden words" }, box.out);
  const links = {
    file: join(box.out, "secret.txt"),
    folder: box.out,
    dangling: join(box.out, "new.txt"),
    hop: "folder",
    loop: "loop",
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(box.cwd, name));
  const paths = [
    "../../out/secret.txt",
    links.file,
    "file",
    "hop/secret.txt",
    "dangling",
    "folder/a/b.txt",
    "loop",
    ".git",
  ];
  const calls = paths.flatMap((path) => [
    ["write", { path, content: "x" }],
    ["edit", { path, edits: [change("hidden", "x")] }],
    ...["read", "ls", "glob", "grep"].map((name) => [name, { path, pattern: "." }]),
  ]);

  const { results, outputs } = await useTools(
    [["grep", { pattern: "hidden" }], ["glob", { pattern: "**" }], ...calls],
    { box },
  );

  expect(outputs.slice(0, 2)).toEqual(["Nothing matches.", "No file matches."]);
  for (const { error, output } of results.slice(2)) {
    expect({ error, output }).toEqual({
      error: true,
      output: expect.stringMatching(/outside the worktree|loop of|belongs to git/),
    });
  }
  expect(readdirSync(box.out)).toEqual(["secret.txt"]);
  expect(box.read("secret.txt", box.out)).toBe("hidden words");
});

test("writing keeps a file's mode, line ends and links, and edits are all or nothing", async () => {
  const box = repoWithWorktree({ "dos.txt": "a\r\nb\r\n", "old.txt": Buffer.from("caf\xe9", "latin1") });
  box.script("run.sh", "one\ntwo", box.cwd);
  symlinkSync("run.sh", join(box.cwd, "link"));
  const { outputs } = await useTools(
    [
      ["write", { path: "new/deep/file.txt", content: "" }],
      ["write", { path: "dos.txt", content: "c\nd\n" }],
      ["edit", { path: "link", edits: [change("one", "1"), change("1\ntwo", "$&")] }],
      ["edit", { path: "run.sh", edits: [change("sh", "bash"), change("absent", "")] }],
      ["edit", { path: "old.txt", edits: [change("caf", "th")] }],
    ],
    { box },
  );
  expect(box.read("new/deep/file.txt", box.cwd)).toBe("");
  expect(box.read("dos.txt", box.cwd)).toBe("c\r\nd\r\n");
  expect(box.read("run.sh", box.cwd)).toBe("#!/bin/sh\n$&\n");
  expect(statSync(join(box.cwd, "run.sh")).mode & 0o100).toBeTruthy();
  expect(outputs.slice(3)).toEqual([
    expect.stringMatching(/^Edit 2 of 2: .*not found/),
    expect.stringContaining("not UTF-8"),
  ]);
});

describe("an edit", () => {
  test.each([
    ["keeps CRLF", "a\r\nb\r\nc\r\n", change("a\nb", "x\ny\nz"), "x\r\ny\r\nz\r\nc\r\n"],
    ["keeps mixed line ends", "a\nb\r\nc\n", change("b", "x\ny"), "a\nx\r\ny\r\nc\n"],
    ["may start at a line end", "a\r\nb\r\n", change("\nb", ""), "a\r\n"],
    ["keeps a byte order mark", "\ufeffa  = 1\nb\n", change("a = 1", "a = 2"), "\ufeffa = 2\nb\n"],
    ["forgives trailing space", "a \nb\t\nc  \n", change("a\nb\n", "x\n"), "x\nc  \n"],
    [
      "takes the file's indentation",
      "    if a:\n        b\n",
      change("if a:\n    b", "if a:\n    c\nd"),
      "    if a:\n        c\n    d\n",
    ],
    [
      "takes the file's tabs",
      "\tif {\n\t\tb\n",
      change("  if {\n    b", "  if {\n    b {\n      c"),
      "\tif {\n\t\tb {\n\t\t\tc\n",
    ],
    ["prefers an exact match", "a  b\na b\n", change("a b", "x"), "a  b\nx\n"],
    ["replaces all when asked", "a a a", change("a", "aa", true), "aa aa aa"],
  ])("%s", (_, content, edit, expected) => {
    expect(replace(content, edit)).toBe(expected);
  });

  test.each([
    ["x\ny\nx\n", change("x", "z"), "2 places (lines 1, 3)"],
    ["a  b\n a   b\n", change("a b", "z"), "ambiguous"],
    ["}\n}\n}\n", change("}\n}", "z"), "ambiguous"],
    ["a\n\nb\n", change("  ", "z"), "not found"],
    ["a", change("", "z"), "empty"],
  ])("to %j is refused", (content, edit, why) => {
    expect(() => replace(content, edit)).toThrow(why);
  });

  test("changes nothing outside its match", () => {
    const around = fc.string({ unit: fc.constantFrom("a", " ", "\t", "\n", "\r\n", "é") });
    const property = fc.property(around, around, fc.constantFrom("X Y", "X  Y"), (head, tail, quoted) => {
      expect(replace(`${head}\nX Y\n${tail}`, change(quoted, "Z"))).toBe(`${head}\nZ\n${tail}`);
    });
    fc.assert(property, { seed: 4 });
  });
});

describe("bash", () => {
  test("gives both streams and the exit code, and is ended by time alone", async () => {
    const { outputs } = await useTools([
      ["bash", { command: "echo out; echo err >&2; cat; exit 3" }],
      ["bash", { command: "sleep 600", timeout_seconds: 0.1 }],
      ["bash", { command: "sleep 600 & echo started" }],
    ]);
    expect(outputs).toEqual(["out\nerr\n[Exit code 3]", "[Ended after 0.1 seconds]", "started"]);
  });

  test("cuts long output, and keeps all of it where it can be read", async () => {
    const readOn = ({ raw }) =>
      call("read", { path: /full text is in (\S+\.txt)/.exec(raw)[1], offset: 50_000, limit: 1 });
    const { outputs } = await runJob([call("bash", { command: "seq 100000" }), readOn, say("Done.")]);
    expect(outputs[0].length).toBeLessThan(31_000);
    expect(outputs[0]).toMatch(/^1\n2\n.*left out.*\n100000\n/s);
    expect(outputs[1]).toMatch(/^50000\t50000\n/);
  });

  test("gets no key, and a key in a file reaches no prompt", async () => {
    const box = repoWithWorktree({ ".env": `PASS=${KEY}\n`, "AGENTS.md": KEY });
    const calls = [
      ["bash", { command: "env > env.txt; cat .env" }],
      ["read", { path: ".env" }],
      ["grep", { pattern: "PASS" }],
    ];
    const { requests } = await useTools(calls, { box, env: { OPENAI_API_KEY: "short" } });
    expect(box.read("env.txt", box.cwd)).toMatch(/^PORT=\d+$/m);
    expect(box.read("env.txt", box.cwd)).not.toMatch(/MODEL_PASS|OPENAI_API_KEY/);
    expect(requests[1].raw).toContain("PASS=[redacted]");
    expect(requests[1].raw).not.toContain(KEY);
  });
});

describe("fetch", () => {
  async function site() {
    const visits = [];
    const server = createServer(({ url, headers }, response) => {
      visits.push(url);
      const location = { "/moved": "/page", "/away": `http://${headers.host.replace("127.0.0.1", "localhost")}/page` }[
        url
      ];
      response.writeHead(location ? 302 : 200, location ? { location } : { "content-type": "text/html" });
      response.end(
        '<script>code()</script><h1>API</h1><p>a &lt; b&#33; <a href="/more">More</a></p><table><tr><td>1<td>2',
      );
    });
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    onTestFinished(() => server.close());
    const get = (path) => ["fetch", { url: `http://127.0.0.1:${server.address().port}${path}` }];
    return { visits, get };
  }

  test("reads a page of a listed host, and follows no redirect to another", async () => {
    const { visits, get } = await site();
    const { outputs } = await useTools([get("/moved"), get("/away")], {
      role: "researcher",
      settings: { fetch: ["127.0.0.1"] },
    });
    expect(outputs).toEqual(["API\n\na < b! More [/more]\n\n1 | 2 | ", "Only these hosts may be fetched: 127.0.0.1."]);
    expect(visits).toEqual(["/moved", "/page", "/away"]);
  });

  test.each([
    [undefined, "not available"],
    [true, "not a public address"],
  ])("set to %s does not reach this machine", async (fetch, why) => {
    const { visits, get } = await site();
    const { outputs } = await useTools([get("/page")], { role: "researcher", settings: { fetch } });
    expect({ outputs, visits }).toEqual({ outputs: [expect.stringContaining(why)], visits: [] });
  });
});
