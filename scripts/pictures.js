// Takes the pictures in docs/images from a run of the example. It needs a build, tmux and Chromium.
import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { openBrowser } from "../test/support/browser.js";
import { PROJECT, Sandbox, until } from "../test/support/sandbox.js";
import { Terminal } from "../test/support/terminal.js";
import { terminalPage } from "./terminal-page.js";

const SIZE = { columns: 132, rows: 24 };
const folder = join(PROJECT, "docs/images");
const box = new Sandbox();
const terminal = new Terminal(box, { ...SIZE, cwd: PROJECT });
const browser = await openBrowser();

async function photograph(page, name, clip) {
  const path = join(folder, name);
  if ((await page.innerText("body")).includes(box.top)) throw new Error(`${name} would show a temporary path.`);
  await page.screenshot({ path, clip, fullPage: true });
  // Where pngquant is installed, it makes them a third of the size.
  spawnSync("pngquant", ["--force", "--strip", "--nofs", "--output", path, path]);
}

try {
  mkdirSync(folder, { recursive: true });
  const page = await browser.newPage({ viewport: { width: 1232, height: 800 }, deviceScaleFactor: 1.5 });
  await terminal.run("node examples/run.js").sees("step-2");
  terminal.press("Home", "Down");
  // Step 2's first attempt has failed its checks, and its second has passed them.
  const capture = await until(() =>
    [terminal.screen("-e")].find((screen) => /attempt 2.*passed/s.test(screen) && screen.includes("reviewer (")),
  );

  const repository = readdirSync(box.env.TMPDIR).find((name) => name.startsWith("pawl-example-"));
  const cwd = join(box.env.TMPDIR, repository);
  const board = box.start(["board", "--json"], { cwd });
  await page.goto(`${JSON.parse(await until(() => board.streams.stdout)).data.url}tasks/settle-up`);
  // A check's output, or else the last job that is sure to be seen.
  await page
    .locator(".job-now", { hasText: /^step-[45].*(?:pass|ok) |^step-5.*reviewer/s })
    .first()
    .waitFor();
  await page.locator("nav a").evaluate((link) => link.lastChild.replaceWith(" / tally"));
  const graph = await page.locator("#graph").boundingBox();
  await photograph(page, "board.png", { x: 0, y: 0, width: 1232, height: graph.y + graph.height + 24 });
  if ((await terminal.exitCode()) !== 0) throw new Error(`The example failed:\n${terminal.screen()}`);

  await page.setContent(terminalPage(capture, SIZE.columns));
  await photograph(page, "terminal.png", await page.locator("pre").boundingBox());

  const { data } = await box.start(["report", "settle-up", "--json"], { cwd }).done;
  await page.goto(pathToFileURL(data.file).href);
  const timeline = await page.locator("#timeline").boundingBox();
  await photograph(page, "report.png", { x: 0, y: 0, width: 1232, height: timeline.y + timeline.height + 24 });
} finally {
  terminal.close();
  await browser.close();
  await box.dispose();
}
