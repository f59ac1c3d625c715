// How long a person waits for the board and the report. It needs Chromium.
import { pathToFileURL } from "node:url";
import { openBrowser } from "../test/support/browser.js";
import { planOf, until } from "../test/support/sandbox.js";
import { chainOf, median, withRepository } from "./measure.js";

const RUNS = 5;

/** From a board that has just started, and so has read nothing, until the page has answered what `use` does to it. */
async function timeOnBoard(box, page, hash, use) {
  const board = box.start(["board", "--json"]);
  const { url } = JSON.parse(await until(() => board.streams.stdout)).data;
  const ms = await timeOf(page, `${url}tasks/plan${hash}`, use);
  board.child.kill("SIGINT");
  await board.done;
  return ms;
}

async function timeOf(page, url, use) {
  await page.goto("about:blank");
  const start = performance.now();
  await page.goto(url);
  await use(page);
  await page.evaluate(() => new Promise(requestAnimationFrame));
  return performance.now() - start;
}

function rowsFor(work, setting, hash, use) {
  return withRepository(setting, async (box) => {
    await box.pawl("run", "plan.md");
    const report = pathToFileURL((await box.json("report", "plan")).data.file).href;
    const browser = await openBrowser();
    const page = await browser.newPage();
    const times = { board: [], report: [] };
    for (let run = 0; run < RUNS; run++) {
      times.board.push(await timeOnBoard(box, page, hash, use));
      times.report.push(await timeOf(page, report + hash, use));
    }
    await browser.close();
    return Object.entries(times).map(([face, all]) => {
      const ms = median(all);
      return { work: `The ${face}, ${work}`, result: `${ms.toFixed(0)} ms`, reach: "≤ 1 s", met: ms <= 1000 };
    });
  });
}

const filtering = (input, words, shown) => async (page) => {
  // This looks in each frame, where `fill` alone would sleep for up to half a second between looks.
  await page.waitForFunction((selector) => document.querySelector(selector), input);
  await page.fill(input, words);
  await page.waitForFunction((selector) => document.querySelectorAll(selector).length === 1, shown);
};

export async function* pages() {
  const plan = planOf(...chainOf(1000)).replaceAll(/- \[ \] (Build part (?!1000\b))/g, "- [x] $1");
  const steps = filtering("#filter", "step-1000", ".step:not([hidden])");
  yield* await rowsFor("1,000 steps, until its filter answers", { files: { "plan.md": plan } }, "", steps);

  const source = Array.from({ length: 60 }, (_, line) => `export const value${line} = compute("old", ${line});\n`);
  const files = Object.fromEntries(Array.from({ length: 500 }, (_, at) => [`src/file${at}.js`, source.join("")]));
  const agent = { coder: `sed -i.old '21,40s/old/new/' src/*.js && rm src/*.old` };
  const change = filtering("#file-filter", "file499", "#diffs > .file:not([hidden]) .added");
  const setting = { files: { ...files, "plan.md": planOf([]) }, agent };
  yield* await rowsFor(
    "500 files and 20,000 changed lines, until its filter shows the last file",
    setting,
    "#change",
    change,
  );
}
