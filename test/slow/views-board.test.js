import { request } from "node:http";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { documentsOf, project as roadmap, states } from "../roadmap/support.js";
import { lacksChromium, openBrowser } from "../support/browser.js";
import { DOUBTFUL_PLAN, planOf, project, sandbox, until } from "../support/sandbox.js";
import { heldUntil, release, resultOf, terminalFor } from "../views/scenario.js";

const MARKUP = "<img src=x onerror=alert(1)>";

async function serve(box) {
  const board = box.start(["board", "--json"]);
  await until(() => board.streams.stdout.endsWith("\n"));
  return { ...board, url: JSON.parse(board.streams.stdout).data.url };
}

function statusOf(url, { method = "GET", headers = {}, body } = {}) {
  return new Promise((resolve, reject) =>
    request(url, { method, headers }, (response) => resolve(response.resume().statusCode))
      .on("error", reject)
      .end(body),
  );
}

test("the board answers only its own address, host and origin", async () => {
  const box = project();
  await box.pawl("run", "feature.md");
  const { url, child, done } = await serve(box);
  const { origin, hostname, port } = new URL(url);
  const revise = { method: "POST", body: "action=revise&task=feature&text=x" };

  expect(hostname).toBe("127.0.0.1");
  expect(await statusOf(url)).toBe(200);
  expect(await statusOf(`${url}tasks/nothing`)).toBe(404);
  expect(await statusOf(`${origin}/`)).toBe(403);
  expect(await statusOf(`${origin}/${"x".repeat(32)}/actions`, revise)).toBe(403);
  expect(await statusOf(url, { headers: { Host: `other.test:${port}` } })).toBe(403);
  expect(await statusOf(`${url}actions`, { ...revise, headers: { Origin: "http://other.test" } })).toBe(403);
  expect((await box.json("status", "feature")).data.steps).toHaveLength(1);
  expect((await box.json("board", "--port", port)).issues[0].code).toBe("PORT_IN_USE");
  child.kill("SIGINT");
  expect((await done).code).toBe(0);
});

test("the terminal UI shows a check's output while it runs, and takes a revision", async () => {
  const box = project({
    config: { checks: [`[ ! -f step-1.txt ] || { echo "3 of $((4+5)) passed."; ${heldUntil("go")}; }`] },
  });
  const terminal = terminalFor(box, { columns: 140, rows: 30 });
  await terminal.run("pawl run feature.md").sees("3 of 9 passed.");
  terminal.press("v");
  await terminal.sees("What should change");
  terminal.press("M", "o", "r", "e", "Enter");
  await terminal.sees("revise-1");
  release(box, "go");

  expect(await terminal.exitCode()).toBe(0);
  expect(box.landed("pawl/feature")).toEqual(["step-1", "revise-1"]);
  await terminal.run("GIT_PAGER='sed s/^/paged:/' pawl diff feature").sees("paged:+revise-1");
});

describe.skipIf(lacksChromium)("the board in a browser", () => {
  let browser;
  beforeAll(async () => {
    browser = await openBrowser();
  });
  afterAll(() => browser?.close());

  /** `incidents` gathers each script error, alert, and request for another address. */
  async function open(url, options) {
    const page = await browser.newPage(options);
    onTestFinished(() => page.close());
    page.setDefaultTimeout(90_000);
    const incidents = [];
    page.on("request", (sent) => sent.url().startsWith(url) || incidents.push(sent.url()));
    page.on("pageerror", (error) => incidents.push(error.message));
    page.on("dialog", (dialog) => {
      if (dialog.type() !== "confirm") incidents.push(dialog.message());
      return dialog.accept();
    });
    await page.goto(url);
    const press = (name) => page.getByRole("button", { name, exact: true }).click();
    const sees = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
    return { page, incidents, press, sees };
  }

  test("a person answers, watches a check, stops and carries on, comments on a line, and merges", async () => {
    const box = project({
      plan: planOf({ title: `Greet ${MARKUP}` }),
      config: { checks: [`[ ! -f step-1.js ] || { echo "3 of $((4+5)) passed."; ${heldUntil("go")}; }`] },
      coder: `if [ "$PAWL_STEP $PAWL_ATTEMPT" = "step-1 1" ]; then\n${resultOf({ questions: [`Which? ${MARKUP}`] })}
        else printf 'const a = 1;\\nconst b = "${MARKUP}";\\n' > "$PAWL_STEP.js"; fi`,
    });
    expect((await box.pawl("run", "feature.md")).code).toBe(3);
    const { page, incidents, press, sees } = await open((await serve(box)).url);

    await page.locator("#needs-you a").press("Enter");
    await page.getByLabel("Ask for a change").fill("half a thought");
    await page.getByLabel("Your answer").fill("French");
    await page.keyboard.press("Control+Enter");
    await sees("#now", "3 of 9 passed.");
    await press("Stop");
    await sees(".headline", "Stopped");
    release(box, "go");
    await press("Carry on");
    await sees(".headline", "Merge into main");
    expect(box.prompt("coder", "step-1", 2)).toContain("French");
    expect(await page.getByLabel("Ask for a change").inputValue()).toBe("half a thought");

    await page.click("#s-step-1 > summary");
    await sees("#s-step-1 .hljs-string", MARKUP);
    await page.click("#s-step-1 pre.added", { position: { x: 40, y: 30 } });
    await page.keyboard.type("Name this better");
    await press("Add comment");
    await page.locator("#s-step-1 .comment").press("Enter");
    await page.getByLabel("Your comment").fill("And this");
    await press("Add comment");
    await press("Send as one revision");
    await sees("#s-revise-1 .state", "checked");
    expect(box.prompt("coder", "revise-1")).toMatch(
      /line 2 of `step-1.js`.*\+const b.*Name this better.*line 1 .*And this/s,
    );

    await sees(".headline", "Merge into main");
    await page.click("#s-revise-1 > summary");
    await page.locator("#s-revise-1").getByText("Undo this step").click();
    await sees("#s-revise-1 .state", "skipped");
    await press("Build this step after all");
    await sees("#s-revise-1 .state", "checked");

    await press("Merge into main");
    await sees(".headline", "Merged");
    expect(box.landed("main")).toEqual(["step-1", "revise-1"]);
    expect(await page.locator("img").count()).toBe(0);
    expect(incidents).toEqual([]);
  });

  test("a person approves a plan, tells the agents something, and abandons the task", async () => {
    const box = sandbox({
      config: { checks: ["true"] },
      agent: {
        planner: resultOf({ plan: planOf([], [1]) }),
        coder: `if [ "$PAWL_STEP" = step-1 ]; then ${heldUntil("go")}; touch one; else touch "$OUT/second"; ${heldUntil("never")}; fi`,
      },
    });
    expect((await box.pawl("do", "say hello")).code).toBe(3);
    const { page, incidents, press, sees } = await open((await serve(box)).url);

    await page.locator("#needs-you a").click();
    await press("Approve the plan");
    await sees("#now", "coder");
    await page.getByLabel("tell the agents something").fill("Keep the API quiet");
    await press("Tell the agents");
    await sees("#said", "will be told");
    release(box, "go");
    await box.signal("second");
    await press("Abandon");
    await sees("#said", "Abandoned");

    expect(box.prompt("coder", "step-2")).toContain("Keep the API quiet");
    expect((await box.json("status", "say-hello")).data.state).toBe("abandoned");
    expect(box.landed("pawl/say-hello")).toEqual(["step-1"]);
    expect(incidents).toEqual([]);
  });

  test("a person builds a roadmap item, and is told of a doubt about its plan", async () => {
    const box = roadmap(["[.] notes"], { agent: {}, files: documentsOf("notes", DOUBTFUL_PLAN) });
    const { press, sees } = await open((await serve(box)).url);

    await press("Build and merge");
    await sees("#said", "Step Two");
    await sees("#roadmap", "1 of 1 done");

    expect(await states(box)).toEqual({ notes: "done" });
    expect(box.landed("main")).toEqual(["step-1"]);
  });

  test("on a phone, a person starts a task from a sentence, and the page catches up after a lost connection", async () => {
    const box = project({ coder: `${heldUntil("go")}; echo hello > hello.txt` });
    const { page, incidents, press, sees } = await open((await serve(box)).url, {
      viewport: { width: 375, height: 700 },
    });

    await page.getByLabel("Start a task").fill("say hello");
    await page.getByLabel("Quick").check();
    await press("Start a task");
    await sees("#now", "coder");
    await page.context().setOffline(true);
    await sees("#lost", "does not answer");
    release(box, "go");
    await until(async () => (await box.json("status", "say-hello")).data.state === "complete");
    await page.context().setOffline(false);

    await sees(".headline", "Merge into main");
    expect(await page.isHidden("#lost")).toBe(true);
    expect(await page.evaluate(() => document.documentElement.scrollWidth > innerWidth)).toBe(false);
    expect(incidents).toEqual([]);
  });
});
