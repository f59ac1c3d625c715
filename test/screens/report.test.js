import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { lacksChromium, openBrowser } from "../support/browser.js";
import { planOf, sandbox } from "../support/sandbox.js";
import { CLOSING_ROLES, resultOf } from "../views/scenario.js";

const WRITES = 'echo "$PAWL_STEP" > "$PAWL_STEP.txt"';

describe.skipIf(lacksChromium)("the report in a browser", () => {
  let browser;
  beforeAll(async () => {
    browser = await openBrowser();
  });
  afterAll(() => browser?.close());

  /** Opens a task's report. `incidents` gathers each request, dialog and error besides the page itself. */
  async function open(box, options) {
    const url = pathToFileURL((await box.json("report", "feature")).data.file).href;
    const page = await browser.newPage({ offline: true, ...options });
    onTestFinished(() => page.close());
    const incidents = [];
    page.on("request", (request) => request.url() !== url && incidents.push(request.url()));
    for (const name of ["dialog", "pageerror", "console"]) page.on(name, (what) => incidents.push(`${name}: ${what}`));
    await page.goto(url);
    return { page, incidents };
  }

  const styleOf = (locator, property) => locator.evaluate((element, name) => getComputedStyle(element)[name], property);
  const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

  test("a night with a held step reads from what needs a person down to the evidence", async () => {
    const criteria = ["- [ ] `test -f step-1.txt`", "- [ ] The wording is kind", "- [ ] Manually check the colours"];
    const usage = { input_tokens: 1000, output_tokens: 200, cost_usd: 0.4 };
    const box = sandbox({
      files: {
        "feature.md": planOf({ lines: ["**Checkpoint:**", ...criteria] }, [1], [2]),
        "check.sh": 'if [ -f broken ]; then echo "expected 429"; exit 1; fi; echo "12 passed"',
      },
      config: { checks: ["sh check.sh"], limits: { attempts: 2 } },
      agent: {
        coder: `${WRITES}; [ "$PAWL_STEP" = step-1 ] || echo "$PAWL_ATTEMPT" > broken\n${resultOf({ usage })}`,
        reviewer: resultOf({ verdict: "approve", summary: "Reads well." }),
      },
    });
    expect((await box.pawl("run", "feature.md")).code).toBe(3);
    const { page, incidents } = await open(box);

    const headings = await page.locator("h2").allInnerTexts();
    expect(headings.slice(0, 5)).toEqual([
      "Needs you",
      "What you asked for 1 of 3 steps done; 1 proven, 1 judged, 1 manual",
      "Check by hand",
      "Look at this first",
      "Step graph",
    ]);
    expect(await page.innerText("#figures")).toMatch(/1 of 3.*\$1\.20/s);
    expect(await page.innerText("#needs-you")).toMatch(/expected 429.*pawl retry feature --step step-2/s);
    expect(await page.innerText("#criteria")).toMatch(/The wording is kind.*1 proven by a command\s*$/s);
    expect(await page.innerText("#by-hand")).toContain("Manually check the colours");
    const fills = await Promise.all((await page.locator(".node rect").all()).map((node) => styleOf(node, "fill")));
    expect(new Set(fills).size).toBe(3);
    expect(await page.locator('.job.setback[href="#s-step-2"]').count()).toBe(2);

    await page.click('.node[href="#s-step-1"]');
    await page.click("#s-step-1 .check summary");
    const tree = box.git("rev-parse", "--short=8", "pawl/feature^{tree}");
    const landed = await page.innerText("#s-step-1");
    expect(landed).toMatch(/weak.*sh check\.sh\s+test -f step-1\.txt\s+Only judged.*The wording is kind/is);
    for (const text of ["$0.40 for 1,200 tokens", "Reads well.", `tree ${tree}`, "12 passed", "+step-1"])
      expect(landed).toContain(text);
    await page.click("#s-step-2 > summary");
    expect(await page.innerText("#s-step-2")).toMatch(/2 attempts.*\$0\.80.*Not done.*attempt 2.*not landed/s);
    expect(incidents).toEqual([]);
  });

  test("it is light or dark as the reader's system is, fits a phone, and needs no script", async () => {
    const box = sandbox({ files: { "feature.md": planOf([]) }, config: { checks: ["true"] }, agent: CLOSING_ROLES });
    await box.pawl("run", "feature.md");
    const brightness = async (page, property) =>
      Number((await styleOf(page.locator("body"), property)).match(/\d+/)[0]);
    const { page } = await open(box, { viewport: { width: 375, height: 700 } });
    await page.click("#unfold");
    expect(await overflows(page)).toBe(false);
    expect((await brightness(page, "backgroundColor")) - (await brightness(page, "color"))).toBeGreaterThan(150);
    await page.emulateMedia({ colorScheme: "dark" });
    expect((await brightness(page, "color")) - (await brightness(page, "backgroundColor"))).toBeGreaterThan(150);

    const still = (await open(box, { javaScriptEnabled: false })).page;
    expect(await still.innerText("#whole")).toMatch(/It meets the goal\..*Wrote the guide\..*\+# Guide/s);
  });

  test("on a phone, a command is broken only between its words", async () => {
    const lines = [
      "**Checkpoint:**",
      "- [ ] `node -e 0 -- scripts/reconcile_payments.js --currency-code=EUR --output-format=json --with-taxes` passes",
    ];
    const box = sandbox({ files: { "feature.md": planOf({ lines }) }, config: { checks: ["true"] }, agent: {} });
    await box.pawl("run", "feature.md");
    const { page } = await open(box, { viewport: { width: 375, height: 700 } });

    const heights = await page.$$eval("#criteria code, #criteria code > *", (all) =>
      all.map((each) => each.offsetHeight),
    );

    const [whole, ...words] = heights;
    expect(new Set(words).size).toBe(1);
    expect(whole).toBeGreaterThan(words[0]);
  });

  test("markup from a plan, an agent, a check or a diff is text", async () => {
    const markup = `"'></title></pre></script><img id=intruder src=x.png onerror=alert(1)><script>alert(2)</script>`;
    const said = resultOf({ verdict: "approve", summary: markup, findings: [markup] });
    const box = sandbox({
      files: {
        "feature.md": planOf({ title: markup, lines: ["**Checkpoint:**", `- [ ] Manually see ${markup}`] }),
        "markup.txt": markup,
      },
      config: { checks: ["cat markup.txt"] },
      agent: {
        coder: `cp markup.txt '<img id=intruder>.html'\n${said}`,
        reviewer: said,
        "final-reviewer": said,
        gardener: said,
      },
    });
    expect((await box.pawl("run", "feature.md")).code).toBe(0);
    const { page, incidents } = await open(box);
    await page.click("#unfold");
    expect(await page.locator("#intruder, img").count()).toBe(0);
    expect(await page.locator("script").count()).toBe(1);
    for (const place of ["#whole .said", ".step .said", ".step .check pre", ".step .added"])
      expect(await page.locator(place).first().textContent()).toContain(markup);
    expect(incidents).toEqual([]);
  });

  test("500 steps are all in the graph, none on top of another, and can be filtered", async () => {
    const steps = Array.from({ length: 500 }, (_, index) => (index < 100 ? [] : [index]));
    const plan = planOf(...steps).replaceAll(/- \[ \] (Build part (?!500\b))/g, "- [x] $1");
    const box = sandbox({ files: { "feature.md": plan }, config: { checks: ["true"] }, agent: {} });
    expect((await box.pawl("run", "feature.md")).code).toBe(0);
    const { page } = await open(box);
    const places = await page.$$eval(".node", (nodes) => nodes.map((node) => node.getAttribute("transform")));
    expect(new Set(places).size).toBe(500);
    expect(await page.locator(".node.unproven").count()).toBe(1);
    expect(await overflows(page)).toBe(false);
    expect(await page.innerText("#caveats")).toMatch(/Declared.*495 more/s);
    await page.fill("#filter", "checked");
    expect(await page.locator(".step:not([hidden]) .anchor").allTextContents()).toEqual(["step-500"]);
  });
});
