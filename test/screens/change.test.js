import { rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { lacksChromium } from "../support/browser.js";
import { planOf, project, sandbox, until } from "../support/sandbox.js";
import { boardsIn, serve } from "../views/board.js";
import { heldUntil, release, resultOf } from "../views/scenario.js";

const fileNamed = (path) => `#diffs .file[data-path="${path}"]`;

/** A diff's lines have no visible text until the browser has painted them. */
const oncePainted = (read) => expect.poll(read, { timeout: 60_000 });

describe.skipIf(lacksChromium)("the change in a browser", () => {
  const open = boardsIn();

  async function openChange(box) {
    expect((await box.pawl("run", "feature.md")).code).toBe(0);
    const opened = await open((await serve(box)).url);
    await opened.page.click("#ready-to-review a");
    await opened.page.getByRole("link", { name: "The change" }).click();
    await opened.sees("#files", "file");
    return opened;
  }

  test("viewed files stay so until they change, and what came after the last look can be shown alone", async () => {
    const box = project({
      coder: `if [ "$PAWL_STEP" = step-1 ]; then for name in b c d; do echo $name > $name.txt; done; else echo a > a.txt; echo more >> c.txt; fi`,
    });
    const { page, sees, incidents } = await openChange(box);
    const listed = (selector) =>
      page.$$eval(`#diffs > ${selector}`, (files) => files.map(({ dataset }) => dataset.path));

    for (const path of ["b.txt", "c.txt"]) await page.locator(fileNamed(path)).getByLabel("Viewed").check();
    await page.reload();
    await sees("#files", "2 viewed");
    expect(await listed("[open]")).toEqual(["d.txt"]);

    await box.pawl("revise", "feature", "More");
    await box.pawl("run", "feature");
    await sees("#files", "4 files");
    expect(await listed("[open]")).toEqual(["a.txt", "c.txt", "d.txt"]);
    expect(await listed("[data-seen=stale]")).toEqual(["c.txt"]);

    await page.getByLabel("Filter the files").fill("D.t");
    expect(await listed(":not([hidden])")).toEqual(["d.txt"]);
    await page.getByLabel("Filter the files").fill("");
    await page.selectOption("#since", { index: 1 });
    await sees("#files", "2 files");
    await oncePainted(() => page.locator(`${fileNamed("c.txt")} .added`).innerText()).toBe("+more");
    expect(incidents).toEqual([]);
  });

  test("what lands while nobody touches the page is new since the last look", async () => {
    const box = project({ coder: `echo made > "$PAWL_STEP.txt"` });
    const { page, sees, incidents } = await openChange(box);
    const revise = async (step) => {
      await box.pawl("revise", "feature", `Make ${step}`);
      await box.pawl("run", "feature");
      await sees("#files", `${step}.txt`);
    };
    const sinceLastLook = async () => {
      await page.selectOption("#since", { index: 1 });
      await page.locator(fileNamed("step-1.txt")).waitFor({ state: "detached" });
      const paths = await page.$$eval("#diffs > .file", (files) => files.map(({ dataset }) => dataset.path));
      await page.selectOption("#since", { index: 0 });
      await sees("#files", "step-1.txt");
      return paths;
    };

    await revise("revise-1");
    await revise("revise-2");
    await page.getByLabel("Filter the files").click();
    expect(await sinceLastLook()).toEqual(["revise-1.txt", "revise-2.txt"]);

    await revise("revise-3");
    expect(await sinceLastLook()).toEqual(["revise-3.txt"]);
    expect(incidents).toEqual([]);
  });

  test("comments hold a merge back until they are sent, and then stay beside their lines with the answers", async () => {
    const answers = resultOf({ summary: "[1] No change: it was a duplicate. [2] Renamed it." });
    const box = project({
      files: { "list.txt": "one\ntwo\nthree\n" },
      coder: `if [ "$PAWL_STEP" = step-1 ]; then printf 'one\\nthree\\nfuor\\n' > list.txt
        else printf 'zero\\none\\nthree\\nfour\\n' > list.txt\n${answers}\nfi`,
    });
    const { page, press, sees } = await openChange(box);
    const [base, tip] = ["main", "pawl/feature"].map((ref) => box.git("rev-parse", "--short=8", ref));
    for (const [side, words] of [
      ["removed", "Why is this gone?"],
      ["added", "A typo"],
    ]) {
      await page.click(`#diffs pre.${side}`, { position: { x: 40, y: 10 } });
      await page.keyboard.type(words);
      await press("Add comment");
    }
    await sees("#comments", "A typo");

    await page.reload();
    await press("Merge into main");
    await sees("#said", "not sent");
    await press("Send as one revision");
    // The answer can be shown before the revision lands.
    await sees("#diffs pre.added", "four");
    await sees(".thread", "Renamed it.");

    expect(box.landed("main")).toEqual([]);
    const prompt = box.prompt("coder", "revise-1");
    expect(prompt).toContain(`line 2 of the old \`list.txt\`, at commit ${base}`);
    expect(prompt).toContain(`line 3 of \`list.txt\`, as it is at commit ${tip}`);
    const threads = await page.$$eval("#diffs .thread", (all) =>
      all.map((thread) => `${thread.previousElementSibling.textContent} ${thread.textContent}`),
    );
    expect(threads[0]).toMatch(/^-two .*Why is this gone\?.*it was a duplicate/);
    expect(threads[1]).toMatch(/^\+four .*\+fuor.*A typo.*Renamed it\./);
  });

  test("a comment is kept although the next one is begun at once, and a cancelled one is not", async () => {
    const { page, press } = await openChange(project());
    await page.locator("#diffs .comment").first().press("Enter");
    await page.getByLabel("Your comment").fill("Keep this");

    await page.getByRole("button", { name: "Add comment" }).evaluate((add) => {
      add.click();
      add.ownerDocument.querySelector("#diffs .comment").click();
    });
    await page.getByLabel("Your comment").fill("Drop this");
    await press("Cancel");

    expect(await page.locator("#comments li").allInnerTexts()).toEqual([expect.stringContaining("Keep this")]);
  });

  test("a comment on a line that came and went stands where that line was", async () => {
    const box = project({
      coder: `case $PAWL_STEP in step-1) seq 9 > list.txt;; revise-1) seq 9 | sed s/2/two/ > list.txt;; *) touch other;; esac`,
    });
    const { page, press, sees } = await openChange(box);
    await box.pawl("revise", "feature", "Spell it");
    await box.pawl("run", "feature");
    await sees("#diffs", "two");
    await page.selectOption("#since", { index: 1 });
    await page.click("#diffs pre.removed", { position: { x: 40, y: 10 } });
    await page.keyboard.type("Why?");
    await press("Add comment");
    await press("Send as one revision");

    await page.selectOption("#since", "");

    const above = () => page.$eval("#diffs .thread", (thread) => thread.previousElementSibling.textContent);
    await oncePainted(above).toBe("+1\n+two");
  });

  test("a comment on a line removed from a renamed file names the old file, and follows each new name", async () => {
    const box = project({
      files: { "first.txt": "one\ntwo\nthree\nfour\nfive\n" },
      coder: `if [ "$PAWL_STEP" = step-1 ]; then grep -v two first.txt > second.txt; rm first.txt
        else mv second.txt third.txt\n${resultOf({ summary: "It was a duplicate." })}\nfi`,
    });
    const { page, press, sees } = await openChange(box);
    await page.click(`${fileNamed("second.txt")} pre.removed`, { position: { x: 40, y: 10 } });
    await page.keyboard.type("Why is this gone?");
    await press("Add comment");
    await press("Send as one revision");

    await sees(`${fileNamed("third.txt")} pre.removed + .thread`, "It was a duplicate.");
    const base = box.git("rev-parse", "--short=8", "main");
    expect(box.prompt("coder", "revise-1")).toContain(`line 2 of the old \`first.txt\`, at commit ${base}`);
  });

  test("a line that no test runs is marked where it now is, and a link leads to it from the overview", async () => {
    const source = "export function sign(n) {\n  if (n < 0) {\n    return -1;\n  }\n  return 1;\n}\n";
    const tests = `import { test } from "node:test"; import assert from "node:assert"; import { sign } from "./sign.js";
      test("sign", () => assert.equal(sign(2), 1));`;
    const box = project({
      plan: planOf([], [1]),
      files: { "package.json": '{"type":"module"}', "sign.js": "export const sign = () => 0;\n" },
      config: { checks: ["node --test"] },
      coder: `if [ "$PAWL_STEP" = step-1 ]; then cp "$OUT"/sign*.js .; else sed -i '1i // Signs.\\n// Of numbers.' sign.js; fi`,
    });
    box.write({ "sign.js": source, "sign.test.js": tests }, box.out);
    await box.pawl("run", "feature.md");
    const { page } = await open(`${(await serve(box)).url}tasks/feature`);

    const caveat = page.locator("#caveats li", { hasText: "no test runs" });
    const [, line] = /line (\d+) /.exec(await caveat.innerText());
    expect(box.git("show", "pawl/feature:sign.js").split("\n")[line - 1]).toContain("return -1;");
    await caveat.getByRole("link", { name: "sign.js" }).click();

    const untested = page.locator(`${fileNamed("sign.js")} .untested`);
    await oncePainted(() => untested.innerText()).toContain("return -1;");
    expect(await untested.getAttribute("data-lines")).toMatch(/^5/);
  });

  test("an untested line is marked although another step moved it before its own landed", async () => {
    const spacer = "\n// Signs.\n// Of numbers.\n// Only.\n\n";
    const source = `export const zero = 0;${spacer}export function sign(n) {\n  if (n < 0) {\n    return -1;\n  }\n  return 1;\n}\n`;
    const tests = `import { test } from "node:test"; import assert from "node:assert"; import { sign } from "./sign.js";
      test("sign", () => assert.equal(sign(2), 1));`;
    const box = project({
      plan: planOf([], []),
      files: {
        "package.json": '{"type":"module"}',
        "sign.js": `export const zero = 0;${spacer}export const sign = () => 0;\n`,
      },
      config: { checks: ["node --test"] },
      coder: `if [ "$PAWL_STEP" = step-1 ]; then sed -i '1i // Above.\\n// All.' sign.js
        else until [ -f "$OUT/go" ]; do sleep 0.1; done; cp "$OUT"/sign*.js .; fi`,
    });
    box.write({ "sign.js": source, "sign.test.js": tests }, box.out);
    const run = box.start(["run", "feature.md", "--jobs", "2"]);
    await until(() => /step-1.*landed/.test(run.streams.stdout + run.streams.stderr));
    box.write({ go: "" }, box.out);
    await run.done;
    const { page } = await open(`${(await serve(box)).url}tasks/feature#change`);

    await page.locator("#files").waitFor();

    await oncePainted(() => page.locator("#diffs .untested").allInnerTexts()).toEqual([
      expect.stringContaining("return -1;"),
    ]);
  });

  test("an open page gains the marks of the finished code", async () => {
    const box = project({
      files: { "package.json": '{"type":"module"}' },
      config: { checks: ["node --test"], final_checks: [heldUntil("go")] },
      coder: 'cp "$OUT/$PAWL_STEP"/* .',
    });
    const lib = (call) => `function round(n) {\n  return n | 0;\n}\nexport const total = (n) => ${call};\n`;
    const tests = 'import { test } from "node:test"; import { total } from "./lib.js"; test("a", () => { total(1); });';
    box.write({ "step-1/lib.js": lib("round(n)"), "step-1/lib.test.js": tests, "revise-1/lib.js": lib("n") }, box.out);
    release(box, "go");
    await box.pawl("run", "feature.md");
    rmSync(join(box.out, "go"));
    await box.pawl("revise", "feature", "Do not round");
    const { page, sees } = await open(`${(await serve(box)).url}tasks/feature#change`);

    const run = box.start(["run", "feature"]);
    await oncePainted(() => page.innerText(fileNamed("lib.js"))).toContain("=> n;");
    release(box, "go");
    await run.done;

    await sees("#files", "untested");
  });

  test("a file far down a large change is loaded in view, takes a comment, and follows a revision", async () => {
    const many = `for name in $(seq 10 29); do seq -f "const a%g = 1;" 300 > "$name.js"; done`;
    const box = project({ coder: `if [ "$PAWL_STEP" = step-1 ]; then ${many}; else echo "last();" >> 29.js; fi` });
    const { page, incidents } = await openChange(box);
    const last = page.locator(fileNamed("29.js"));
    expect(await last.locator(".added").count()).toBe(0);

    await page.click('#file-list a[title="29.js"]');
    await last.getByRole("button", { name: "Comment on a line" }).click();
    await page.fill("#comment textarea", "Why this?");
    await page.click("#comment [value=add]");
    await page.click("#send-comments button");

    await oncePainted(() => last.locator(".thread").textContent()).toContain("Why this?");
    await oncePainted(() => last.locator(".added").last().textContent()).toMatch(/\+last\(\);$/);
    expect(await last.locator(".hljs-keyword").count()).toBe(300);
    expect(incidents).toEqual([]);
  });

  test("a file whose name git quotes is listed by its own name", async () => {
    const { page } = await openChange(project({ coder: `echo made > 'say "hi".txt'` }));

    expect(await page.locator("#diffs summary code").allTextContents()).toEqual(['say "hi".txt']);
  });

  test("an undo names the steps that go with it", async () => {
    const box = project({ plan: planOf([], { after: [1], title: "Second" }, []) });
    await box.pawl("run", "feature.md");
    const { page, press, sees, questions } = await open(`${(await serve(box)).url}tasks/feature#s-step-1`);

    await press("Undo this step");

    await sees("#criteria h2", "1 of 3 steps done and 2 undone");
    expect(questions).toEqual(["Undo step-1? These depend on it, and go too: step-2 (Second)."]);
    await sees("#said", "Undid");
    expect(await page.innerText("#said")).not.toMatch(/bring it back|pawl /);
  });

  test("the saved report has the whole change, an edit far along a line, and all of the gardener's work", async () => {
    const long = (word) => `${"lorem ipsum ".repeat(400)}${word} dolor\n`;
    const box = sandbox({
      files: { "feature.md": planOf([]), "long.txt": long("before") },
      config: { checks: ["true"] },
      agent: {
        coder: 'cp "$OUT/long.txt" .; touch "$PAWL_STEP.txt"',
        gardener: `if [ -f FIRST.md ]; then echo two > SECOND.md; else echo one > FIRST.md; fi`,
      },
    });
    box.write({ "long.txt": long("after") }, box.out);
    await box.pawl("run", "feature.md");
    await box.pawl("revise", "feature", "More");
    await box.pawl("run", "feature");
    const { page, incidents } = await open(pathToFileURL((await box.json("report", "feature")).data.file).href);

    expect(await page.innerText("#whole")).toMatch(/FIRST\.md.*SECOND\.md/s);
    await page.getByRole("link", { name: "The change" }).click();
    await page.locator("#files").waitFor();
    expect(await page.locator("#diffs mark").allTextContents()).toEqual(["before", "after"]);
    expect((await page.locator(`${fileNamed("long.txt")} .added`).textContent()).length).toBeLessThan(200);
    expect(incidents).toEqual([]);
  });
});
