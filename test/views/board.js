import { afterAll, beforeAll, onTestFinished } from "vitest";
import { openBrowser } from "../support/browser.js";
import { until } from "../support/sandbox.js";

export async function serve(box) {
  const board = box.start(["board", "--json"]);
  await until(() => board.streams.stdout.endsWith("\n"));
  return { ...board, url: JSON.parse(board.streams.stdout).data.url };
}

/**
 * Starts a browser for a group of tests, and gives what opens a page in it. `incidents` gathers each script error, alert
 * and request for another address, and `questions` all that the person was asked to confirm.
 */
export function boardsIn() {
  let browser;
  beforeAll(async () => {
    browser = await openBrowser();
  });
  afterAll(() => browser?.close());

  return async (url, options) => {
    const page = await browser.newPage(options);
    onTestFinished(() => page.close());
    page.setDefaultTimeout(60_000);
    const [incidents, questions] = [[], []];
    page.on("request", (sent) => sent.url().startsWith(url) || incidents.push(sent.url()));
    page.on("pageerror", (error) => incidents.push(error.message));
    page.on("dialog", (dialog) => {
      (dialog.type() === "confirm" ? questions : incidents).push(dialog.message());
      return dialog.accept();
    });
    await page.goto(url);
    const press = (name) => page.getByRole("button", { name, exact: true }).click();
    const sees = (selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
    return { page, incidents, questions, press, sees };
  };
}
