import { expect, onTestFinished, test } from "vitest";
import { lacksChromium, openBrowser } from "../support/browser.js";
import { until } from "../support/sandbox.js";
import { lacksTmux } from "../support/terminal.js";
import { terminalFor } from "../views/scenario.js";
import { repliesIn, says, team, teamWithPull } from "./team.js";

const asksFirst = (question) =>
  `if [ $PAWL_ATTEMPT = 1 ]; then ${says({ questions: [question] })}; else echo changed > app.txt; fi`;

test.skipIf(lacksTmux)(
  "the terminal UI follows a pull request, and drops a decision that a re-run makes needless",
  async () => {
    const { box, hub } = await team({ coders: { "ci-1": asksFirst("Is the registry down?") } });
    const terminal = terminalFor(box, { columns: 140 });
    await terminal.run("pawl run feature.md --pr --follow --merge").sees("Pull request #1", "a first check");
    const [pull] = hub.pulls;
    hub.review(pull, "ada", "CHANGES_REQUESTED");

    hub.check(pull.headRefOid(), "test", "FAILURE");
    await terminal.sees("ci-1", "Is the registry down?");
    hub.check(pull.headRefOid(), "test", "SUCCESS");
    await terminal.sees("waits for a review");
    hub.review(pull, "ada", "APPROVED");

    expect(await terminal.exitCode()).toBe(0);
    expect(pull.state).toBe("MERGED");
    expect(box.calls("coder")).toHaveLength(2);
  },
);

test.skipIf(lacksTmux)("in a terminal, a merge is noticed while the limit on rounds waits for an answer", async () => {
  const config = { limits: { follow_rounds: 0 } };
  const { box, hub, pull } = await teamWithPull({ config });
  hub.comment(pull, "ada", "Rename it.");
  const terminal = terminalFor(box, { columns: 160 });
  await terminal.run("pawl follow feature").sees("follow_rounds");

  hub.squash(pull);

  expect(await terminal.exitCode()).toBe(0);
  expect((await box.json("status", "feature")).data).toMatchObject({ merged: true, decisions: [] });
});

test.skipIf(lacksChromium)("the board shows a pull request, and an answer there carries the following on", async () => {
  const { box, hub, pull } = await teamWithPull({ coders: { "comments-1": asksFirst("Which name?") } });
  const thread = hub.thread(pull, "ada", "Rename it.");
  expect((await box.json("follow", "feature")).code).toBe(3);
  const board = box.start(["board", "--json"]);
  await until(() => board.streams.stdout.endsWith("\n"));
  const browser = await openBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(90_000);
  await page.goto(JSON.parse(board.streams.stdout).data.url);

  await page.locator("#needs-you a").press("Enter");
  await page.getByLabel("Your answer").fill("total");
  await page.keyboard.press("Control+Enter");
  await page.getByText(`${pull.url}: open, waits for a first check`).waitFor();

  expect(repliesIn(thread)).toEqual([`Changed in ${pull.headRefOid()}.`]);
  expect(await page.getByRole("button", { name: "Merge into main" }).count()).toBe(0);
  hub.squash(pull);
  await page.getByText(`${pull.url}: merged`).waitFor();
  expect((await box.json("status", "feature")).data.merged).toBe(true);
});
