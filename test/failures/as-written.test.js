import { expect, test } from "vitest";
import { planOf, sandbox } from "../support/sandbox.js";

const [KEY, SECRET, SAMPLE] = ["made-up-provider-key-123", "9f8e7d6c5b4a-real", "sample-token-0001"];
const [LOGIN, SHAPED] = ["https://u:p4ss@a.com", `sk-${"a1".repeat(12)}`];

test("plain words, and text that the plan or a tracked file holds, are no secrets; real ones still are", async () => {
  const lines = [`- [ ] Connect to ${LOGIN} with ${KEY}`, "**Checkpoint:**", "- [ ] `sh check.sh` passes"];
  const box = sandbox({
    files: {
      "feature.md": planOf({ title: "Add a password column", lines }),
      ".gitignore": ".env\n",
      ".env.example": `API_TOKEN=${SAMPLE}\nOTHER=${SHAPED}\n`,
      "check.sh": "[ -e fixed ] || { cat .env .env.example db.txt; exit 1; }\n",
    },
    agent: {
      coder: `echo "password ${LOGIN} postgres://app:secret@db" > db.txt; [ $PAWL_ATTEMPT = 1 ] || touch fixed`,
    },
  });
  box.write({ ".env": `DB_PASSWORD=password\nAPI_TOKEN=${SAMPLE}\nSESSION_SECRET=${SECRET}\n` });

  const { code } = await box.start(["run", "feature.md", "--merge"], { env: { ANTHROPIC_API_KEY: KEY } }).done;

  const written = `password ${LOGIN} postgres://app:secret@db`;
  expect({ code, subject: box.git("log", "-1", "--format=%s") }).toEqual({ code: 0, subject: "Add a password column" });
  expect(box.prompt("coder", "step-1")).toContain(`Connect to ${LOGIN} with [redacted]`);
  expect(box.prompt("coder", "step-1", 2)).toContain(
    `DB_PASSWORD=password\nAPI_TOKEN=${SAMPLE}\nSESSION_SECRET=[redacted]\nAPI_TOKEN=${SAMPLE}\nOTHER=${SHAPED}\n${written}`,
  );
  expect(box.prompt("reviewer", "step-1", 2)).toContain(`+${written}`);
  expect((await box.pawl("log", "feature", "--full")).stdout).not.toMatch(new RegExp(`${KEY}|${SECRET}`));
});

test("10,000 findings make a prompt of bounded size", async () => {
  const reviewer = `if [ $PAWL_ATTEMPT = 1 ]; then cp "$OUT/verdict" "$PAWL_RESULT"; else result '{"verdict":"approve"}'; fi`;
  const box = sandbox({ files: { "feature.md": planOf([]) }, agent: { reviewer } });
  const findings = Array.from({ length: 10_000 }, (_, index) => `Finding ${index}: ${"word ".repeat(200)}`);
  box.write({ verdict: JSON.stringify({ verdict: "revise", findings }) }, box.out);

  await box.pawl("run", "feature.md");

  expect(box.prompt("coder", "step-1", 2)).toMatch(/Finding 0:[\s\S]*and 9,950 more/);
  for (const role of ["coder", "reviewer"]) expect(box.prompt(role, "step-1", 2).length).toBeLessThan(50_000);
});
