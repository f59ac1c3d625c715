import { readdirSync } from "node:fs";
import { request } from "node:http";
import { describe, expect, test } from "vitest";
import { project as roadmap, states } from "../roadmap/support.js";
import { lacksChromium } from "../support/browser.js";
import { planOf, project, sandbox, until } from "../support/sandbox.js";
import { lacksBubblewrap } from "../support/tools.js";
import { boardsIn, serve } from "../views/board.js";
import { heldUntil, release, resultOf, terminalFor } from "../views/scenario.js";

const MARKUP = "<img src=x onerror=alert(1)>";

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

test.skipIf(lacksBubblewrap())("no job can read the board's secret", async () => {
  const coder = 'grep -rh . "$OUT/../home/.local/state/pawl/private" > "$OUT/read"; echo x > x';
  const box = project({ coder, config: { sandbox: true }, tools: ["bwrap"] });
  const secret = new URL((await serve(box)).url).pathname.slice(1, -1);

  expect((await box.pawl("run", "feature.md")).code).toBe(0);

  const folder = `${box.env.HOME}/.local/state/pawl/private/boards`;
  expect(box.read(readdirSync(folder)[0], folder)).toContain(secret);
  expect(box.read("read", box.out)).toBe("");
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
  const open = boardsIn();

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
    await page.getByLabel("What should change?").fill("half a thought");
    await page.getByLabel("Your answer").fill("French");
    await page.keyboard.press("Control+Enter");
    await sees("#now", "3 of 9 passed.");
    await press("Stop");
    await sees(".headline", "Stopped");
    release(box, "go");
    await press("Carry on");
    await sees(".headline", "Merge into main");
    expect(box.prompt("coder", "step-1", 2)).toContain("French");
    expect(await page.getByLabel("What should change?").inputValue()).toBe("half a thought");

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
    await sees("#s-revise-1 .state", "undone");
    await sees("#criteria h2", "1 of 2 steps done and 1 undone");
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
    await page.getByLabel("what the agents should know").fill("Use no new package");
    await press("Approve the plan");
    await sees("#now", "coder");
    await page.getByLabel("An instruction for every agent").fill("Keep the API quiet");
    await page.keyboard.press("Control+Enter");
    await sees("#said", "will be told");
    release(box, "go");
    await box.signal("second");
    await press("Abandon");
    await sees("#said", "Abandoned");

    expect(box.prompt("coder", "step-1")).toContain("Use no new package");
    expect(box.prompt("coder", "step-2")).toContain("Keep the API quiet");
    expect((await box.json("status", "say-hello")).data.steps).toHaveLength(2);
    expect((await box.json("status", "say-hello")).data.state).toBe("abandoned");
    expect(box.landed("pawl/say-hello")).toEqual(["step-1"]);
    expect(incidents).toEqual([]);
  });

  test("words that are typed in a box are kept when the task moves on and the box goes", async () => {
    const box = project({ coder: `${heldUntil("typed")}; touch made.txt` });
    const run = box.start(["run", "feature.md"]);
    await until(() => box.calls("coder").length > 0);
    const { page } = await open(`${(await serve(box)).url}tasks/feature`);
    await page.fill("#compose-tell textarea", "Mind the dates");

    release(box, "typed");
    await run.done;

    await page.locator("#unsent").waitFor();
    expect(await page.getByLabel("What you had typed").inputValue()).toBe("Mind the dates");
    await page.getByRole("button", { name: "Discard" }).click();
    expect(await page.locator("#unsent").isVisible()).toBe(false);
  });

  test("a reload asks first while words are not sent", async () => {
    const { page, incidents } = await open((await serve(project())).url);
    await page.reload();
    expect(incidents).toEqual([]);
    await page.click("#new-task textarea");
    await page.keyboard.type("Add dates");

    await page.reload();

    expect(incidents).toHaveLength(1);
  });

  test("a person builds a roadmap item", async () => {
    const box = roadmap(["[.] notes"], { agent: {} });
    const { page, press, sees } = await open((await serve(box)).url);

    await press("Build and merge");
    await sees(".headline", "Merged");
    await page.click(".bar a");
    await sees("#roadmap", "1 of 1 done");

    expect(box.landed("main")).toEqual(["step-1"]);
  });

  test("the answer to a question about a roadmap item prepares it, and leads back to the roadmap", async () => {
    const refiner = `if [ -f "$OUT/asked" ]; then result '{"goal":"Keep notes"}'; else touch "$OUT/asked"; result '{"questions":["Where?"]}'; fi`;
    const box = roadmap(["[ ] notes"], {
      bare: ["notes"],
      agent: { refiner, planner: resultOf({ plan: planOf([]) }) },
    });
    expect((await box.pawl("roadmap", "prepare", "notes")).code).toBe(3);
    const { page, press, sees } = await open((await serve(box)).url);

    await page.click("#needs-you a");
    await page.getByLabel("Your answer").fill("In a file");
    await press("Answer");
    await sees("#roadmap", "ready");

    expect(await states(box)).toEqual({ notes: "ready" });
    expect(await page.isHidden("#lost")).toBe(true);
  });

  test("a sentence that begins like another is a task of its own, and a repeated one leads to its task", async () => {
    const box = project();
    const { url } = await serve(box);
    const { page, press, sees } = await open(url);
    const start = async (end) => {
      await page.goto(url);
      await page.getByLabel("Start a task").fill(`show a friendly greeting message on the first page of the ${end}`);
      await page.getByLabel("Quick").check();
      await press("Start a task");
      await sees("h1", end);
    };

    for (const end of ["shop", "blog"]) {
      await start(end);
      await sees(".headline", "Merge into main");
    }
    await start("shop");

    await sees("#said", "is complete");
    expect(box.calls("coder")).toHaveLength(2);
  });

  test("a typo in pawl.toml is shown with its line, and the page comes back once it is mended", async () => {
    const box = project();
    const { url } = await serve(box);
    const settings = box.read("pawl.toml");
    box.write({ "pawl.toml": `# Ours\nchekcs = ["true"]\n${settings}` });
    const { sees } = await open(url);

    await sees("main", /pawl\.toml, line 2: .*chekcs/);
    box.write({ "pawl.toml": settings });
    await sees("#start", "Start a task");
    expect(await statusOf(url)).toBe(200);
  });

  test("an open page catches up with a board that was started again", async () => {
    const box = project();
    const first = await serve(box);
    const { sees } = await open(first.url);
    const second = await serve(box);
    second.child.kill("SIGINT");
    await second.done;

    first.child.kill("SIGINT");
    await sees("#lost", "does not answer");
    await box.pawl("run", "feature.md");

    expect((await serve(box)).url).toBe(first.url);
    await sees("#ready-to-review", "Feature");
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
