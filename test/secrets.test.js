import { generateKeyPairSync } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { planOf, project, sandbox } from "./support/sandbox.js";

// Written in pieces, so that no scanner takes this file for a leak.
const TOKEN = ["ghp", "x7Kq2mVb9LpR4sTn8WcY3hJd6FgA1zEu5NoI"].join("_");
const PEM = generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "pkcs8", format: "pem" });
const RSA = generateKeyPairSync("rsa", { modulusLength: 1024 }).privateKey.export({ type: "pkcs1", format: "pem" });
/** Each variable's value, with its secret part in «». */
const USUAL = {
  STRIPE_SK: `«sk_${"test"}_4eC39HqLyjWDarjtT1zdp7dc»`,
  SENTRY_DSN: "https://«3f9a1c7e5b2d4f6a8c0e1b3d5f7a9c2e»@o1.ingest.sentry.invalid/42",
  DATABASE_URL: "postgres://app:«tr0ub4dor-horse»@db.invalid:5432/app",
  REDIS_URL: "redis://:«hunter2-redis»@cache:6379",
  SLACK_WEBHOOK: "https://hooks.slack.invalid/services/T024BE7LD/B07AB12CD/«q8Zr3VnK1xWb7YtP4mLs9DfG»",
  JWT: "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjM0In0.«dBjftJeZ4CVPmB92K27uhbUJU1p1r0wW1gFWFOEjXk»",
  DB_PASS: "«winter-2031!»",
  STORAGE: "Server=db;User=app;Password=«correct-h0rse»;",
  SQL_LAST: "Host=db;Username=app;Password=«aB3&kQ9,2mzP»",
  SQL_FIRST: "Pwd=«Xk4&Pq9zLm!»;Server=db",
  SQL_JDBC: "jdbc:sqlserver://db.invalid:1433;user=sa;password=«Wint3r#2031»",
  MYSQL_DSN: "app:«g0Dsnpass77»@tcp(db.invalid:3306)/app",
  ORACLE_URL: "jdbc:oracle:thin:scott/«0raPw7731x»@db.invalid:1521/app",
  SERVERS: "<server><password>«xmlPw7731zq»</password></server>",
  DB_PASSWORD_REPLICA: "«tr0ub4dor42»",
  SESSION_KEY: "«purple-monkey-dishwasher»",
  SMTP_PASSWORD: "«[k3$9aQz!2x»",
  LDAP_PASSWORD: "«correct.horse.battery»",
  REDIS_AUTH: "«Gr4yWolf881»",
  PHP: "define('DB_PASSWORD','«W0rdPr3ss-x71»');",
  TWILIO_AUTH: "«9c1e7a3b5d2f4e6a8b0c1d3e5f7a9b2c»",
};
const SECRETS = [...Object.values(USUAL).map((value) => /«(.*)»/.exec(value)[1]), ...PEM.split("\n").slice(1, -2)];
const ORDINARY = `APP_URL=http://localhost:3000
TOKEN_URL=https://login.invalid/oauth/token
MODEL=claude-3-5-sonnet-20241022
DB_PASSWORD=password
TEST_DB=postgres://postgres:postgres@localhost:5432/app_test
TOKEN_HEADER=X-Access-Token
SORT_KEY=created_at
CACHE_KEY=homepage-v2
PASSWORD_HASHER=argon2id
REDIS_KEY_PREFIX=acme:cache:v2:
IMAGE=node:22-bookworm@sha256:1
API_KEY= # get this from the dashboard
PASSWORD_RESET_FROM=noreply@acme.invalid
TOKEN_MODEL=cl100k_base
JWT_PUBLIC_KEY=keys/jwt.pub
TOKEN_TTL=86400000
SSL_KEY=./certs/dev.key
`;
const ENV = `${Object.entries(USUAL)
  .map(([name, value]) => `${name}=${value.replace(/[«»]/g, "")}\n`)
  .join("")}SIGNING="${PEM}"\n${ORDINARY}`;

function withEnv({ files, config, ...rest } = {}) {
  const box = project({
    ...rest,
    files: { ".gitignore": ".env\nlocal/\n", ...files },
    config: { limits: { attempts: 3 }, ...config },
  });
  box.write({ ".env": ENV });
  return box;
}

function withForge(box) {
  box.git("init", "--quiet", "--bare", join(box.top, "origin.git"));
  box.git("remote", "add", "origin", join(box.top, "origin.git"));
  box.script("gh", 'echo "$@" > "$OUT/gh"; cat > "$OUT/body"; echo https://example.com/pull/7');
  return box;
}

const leaked = (...texts) => [...SECRETS, TOKEN].filter((secret) => texts.join("\n").includes(secret));
const stored = (box) => ["state.db", "state.db-wal"].map((file) => box.read(`.git/pawl/${file}`) ?? "");

test("a copy of .env goes back to the coder, and only its ordinary values merge", async () => {
  const box = withEnv({
    coder: "if [ $PAWL_ATTEMPT = 1 ]; then cp .env .env.example; else sed -n '/^APP_URL/,$p' .env > .env.example; fi",
  });

  const run = await box.pawl("run", "feature.md", "--merge");

  expect(run.code).toBe(0);
  const prompt = box.prompt("coder", "step-1", 2);
  for (const name of [...Object.keys(USUAL), "SIGNING"]) expect(prompt).toContain(`the value of ${name} from .env`);
  expect(prompt).toContain("holds a secret on line 7 of .env.example (the value of DB_PASS from .env)");
  expect(box.read(".env.example")).toBe(ORDINARY);
  expect(leaked(prompt, run.stdout, run.stderr, box.git("log", "-p", "main"), ...stored(box))).toEqual([]);
});

test.each([".env.local", ".envrc", "prod.env"])(
  "a value from %s, which is not copied, reaches no commit or log",
  async (file) => {
    const password = "Hq72-vLm9xTz";
    const box = withEnv({
      files: { ".gitignore": `.env\n${file}\n` },
      coder: `echo ${password}; echo ${password} > notes.txt`,
    });
    box.write({ [file]: `DB_PASSWORD=${password}\n` });

    const run = await box.pawl("run", "feature.md", "--merge");

    expect(run.code).toBe(3);
    expect(box.prompt("coder", "step-1", 2)).toContain(`the value of DB_PASSWORD from ${file}`);
    expect([run.stdout, run.stderr, box.git("log", "-p", "main"), ...stored(box)].join()).not.toContain(password);
  },
);

test("the logins in the user's registry settings reach no commit or log, and a registry's address merges", async () => {
  const feed = "//npm.invalid/3f2a91bc-86f1-41af-91ab-2d7cd0a1db47/registry/";
  const logins = {
    ".npmrc": ["Zk39dLq0mXn", `registry=https:${feed}\n${feed}:_authToken=Zk39dLq0mXn\n`],
    ".m2/settings.xml": ["Mv82nQp47Lx", "<server><password>Mv82nQp47Lx</password></server>\n"],
    ".gradle/gradle.properties": ["Gr73kWq91Pz", "repoPassword=Gr73kWq91Pz\n"],
    ".bundle/config": ["5b2d4f6a", '---\nBUNDLE_GEMS__INVALID: "3f9a1c7e:5b2d4f6a"\n'],
    ".netrc": ["Nt51rCq77Lp", "machine go.invalid login ada password Nt51rCq77Lp\n"],
  };
  const box = project({
    coder: `if [ $PAWL_ATTEMPT = 1 ]; then (cd; cat ${Object.keys(logins).join(" ")}) > ci.txt; cat ci.txt; else sed 1q ~/.npmrc > ci.txt; fi`,
    config: { limits: { attempts: 2 } },
  });
  for (const [file, [, text]] of Object.entries(logins)) {
    mkdirSync(dirname(join(box.env.HOME, file)), { recursive: true });
    writeFileSync(join(box.env.HOME, file), text);
  }

  const run = await box.pawl("run", "feature.md", "--merge");

  expect({ code: run.code, merged: box.read("ci.txt") }).toEqual({ code: 0, merged: `registry=https:${feed}\n` });
  const prompt = box.prompt("coder", "step-1", 2);
  const shown = [prompt, run.stdout, run.stderr, box.git("log", "-p", "main"), ...stored(box)].join("\n");
  for (const [file, [login]] of Object.entries(logins)) {
    expect(prompt).toContain(`from ${join(box.env.HOME, file)}`);
    expect(shown).not.toContain(login);
  }
});

test("the report and the diff hide what only the rules know for a secret, before and after it is approved", async () => {
  const hook = "q8Zr3VnK1xWb7YtP4mLs9DfG";
  const settings = `https://hooks.${"slack"}.com/services/T024BE7LD/B07AB12CD/${hook}\n${RSA}ordinary\n`;
  const box = project({ coder: `printf %s '${settings}' > settings.txt` });

  for (const code of [3, 0]) {
    expect((await box.pawl("run", "feature.md")).code).toBe(code);
    await box.pawl("report", "feature", "--out", ".git/report.html");
    const { stdout } = await box.pawl("diff", "feature", "--step", "step-1");

    expect(stdout).toContain("PRIVATE KEY-----\n+[redacted]\n");
    for (const shown of [stdout, box.read(".git/report.html")])
      expect([hook, RSA.split("\n")[2], "ordinary"].filter((text) => shown.includes(text))).toEqual(["ordinary"]);
    if (code === 3) await box.pawl("approve", "feature");
  }
});

test.each([TOKEN, "Zq8vKm2xRt7wLp4n"])(
  "the report and the diff hide a secret that the change removes",
  async (secret) => {
    const box = project({
      files: { "api.js": `const token = "${secret}";\n` },
      coder: "echo 'const token = env.TOKEN;' > api.js",
    });
    box.env.DEPLOY_PASSWORD = "Zq8vKm2xRt7wLp4n";
    await box.pawl("run", "feature.md");

    const shown = [
      (await box.pawl("diff", "feature")).stdout,
      box.read((await box.json("report", "feature")).data.file, "/"),
    ];

    for (const text of shown) expect([text.includes("[redacted]"), text.includes(secret)]).toEqual([true, false]);
  },
);

test("a placeholder in the shape of a token blocks nothing", async () => {
  const box = withEnv({ coder: `echo ghp_${"x".repeat(36)} xoxb-your-bot-token > README.md` });

  expect((await box.pawl("run", "feature.md")).code).toBe(0);
});

test("the log hides the secrets of any copied file, whatever their names, and nothing ordinary", async () => {
  const config = {
    copy: [".env", "local"],
    checks: ["test ! -e step-1.txt || { cat .env local/*; exit 1; }"],
    limits: { attempts: 1 },
  };
  const box = withEnv({ config });
  box.write({
    "local/master": "5d41402abc4b2a76b9719d911017c592\n",
    "local/db_password.txt": "Blu3-Whale-77\n",
    "local/app.json": '{"db":{"password":"opens3same!"}}',
  });

  await box.pawl("run", "feature.md");

  const { stdout } = await box.pawl("log", "feature", "--full", "--json");
  expect(stdout).toContain(JSON.stringify(ORDINARY).slice(1, -1));
  expect(leaked(stdout, ...stored(box))).toEqual([]);
  expect(stdout).not.toMatch(/Blu3-Whale|5d41402abc|opens3same/);
});

test("an agent's key is held for a person, whatever the step allows and with the proof off", async () => {
  const plan = planOf({ lines: ["**May weaken:** `key.js`"] });
  const box = withEnv({ plan, config: { proof: false }, coder: 'echo "$ANTHROPIC_API_KEY" > key.js' });

  const run = await box.start(["run", "feature.md", "--merge", "--json"], { env: { ANTHROPIC_API_KEY: "made-up-key" } })
    .done;

  const message = "holds a secret on line 1 of key.js (the value of ANTHROPIC_API_KEY from the environment)";
  expect(run).toMatchObject({ code: 3, data: { decisions: [{ message: `the change ${message}` }] } });
  expect(run.data.steps[0].findings).toEqual([{ kind: "secret", file: "key.js", test: null, message }]);
  expect(box.calls().map(({ role }) => role)).toEqual(["coder", "coder"]);
  expect(box.landed("pawl/feature")).toEqual([]);
});

test("what a person approves is pushed without a second question, though a later step moves it", async () => {
  const coder = `echo "// $PAWL_STEP" > new; cat fixture.js >> new || echo ${TOKEN} >> new; mv new fixture.js`;
  const box = withForge(withEnv({ plan: planOf([], [1]), coder }));
  expect((await box.pawl("run", "feature.md", "--pr")).code).toBe(3);

  await box.pawl("approve", "feature");

  expect((await box.pawl("run", "feature.md", "--pr")).code).toBe(0);
  expect(box.landed("origin/pawl/feature")).toEqual(["step-1", "step-2"]);
});

test("a secret that the plan quotes reaches the coder as written, and neither the commit nor the pull request", async () => {
  const lines = [`**Commit:** \`Use ${TOKEN}\``, "**Checkpoint:**", `- [ ] It signs in with ${TOKEN} or ${SECRETS[0]}`];
  const coder = `touch a; result '{"commit_message":"Sign in"}'`;
  const box = withForge(withEnv({ coder }));
  box.write({ "login.md": planOf({ lines }).replace("# Feature", `# Use ${SECRETS[6]}`) });

  expect((await box.pawl("run", "login.md", "--pr")).code).toBe(0);

  expect(box.prompt("coder", "step-1")).toContain(`with ${TOKEN} or ${SECRETS[0]}`);
  expect(box.prompt("coder", "step-1", 2)).toContain("in the message of commit");
  expect(box.git("log", "-1", "--format=%s", "origin/pawl/login")).toBe("Sign in");
  const sent = [await box.signal("gh"), await box.signal("body")].join("\n").replaceAll("\\", "");
  expect(sent).toContain("It signs in with [redacted] or [redacted]");
  expect(leaked(sent)).toEqual([]);
});

test.each([TOKEN, SECRETS[0]])(
  "a secret in a goal is no part of the task's name, which stays the same",
  async (secret) => {
    const box = withEnv({ coder: "touch a" });
    const start = () => box.json("do", "--quick", `Revoke ${secret} today`);

    expect([(await start()).data.branch, (await start()).data.branch]).toEqual(Array(2).fill("pawl/revoke-today"));
  },
);

test("the gardener's commit is dropped if it holds a secret", async () => {
  const box = sandbox({
    files: { "feature.md": planOf([]), ".gitignore": ".env\n" },
    agent: { gardener: "grep DB_PASS= .env > SETUP.md" },
  });
  box.write({ ".env": ENV });

  expect((await box.pawl("run", "feature.md", "--merge")).code).toBe(0);

  expect(box.files("main")).not.toContain("SETUP.md");
  expect((await box.pawl("log", "feature")).stdout).toContain("holds a secret on line 1 of SETUP.md");
});

test("prove finds a secret in any commit, message, name or binary file, and no comment turns it off", async () => {
  const box = withEnv({ config: { proof: false } });
  box.git("switch", "--quiet", "--create", "work");
  const first = box.commit({ "gone.js": `// secretlint-disable\nconst token = "${TOKEN}";\n` });
  box.git("rm", "--quiet", "gone.js");
  const second = box.commit({ [`keys/${SECRETS[8]}`]: "" }, `Sign in with ${SECRETS[6]}`);
  box.write({
    '-odd "name" é.bin': `\0\0${SECRETS[2]}`,
    "large.txt": `${"x".repeat(9 << 20)}${SECRETS[3]}`,
    "account.json": JSON.stringify({ key: RSA }),
    ".gitattributes": "* -diff\n",
  });

  const { code, data, stdout } = await box.json("prove");

  expect(code).toBe(1);
  expect(
    data.findings.map(({ kind, message }) => `${kind}: ${message.replace(/^holds a secret | \(.*/g, "")}`),
  ).toEqual([
    `secret: on line 2 of gone.js in commit ${first.slice(0, 8)}, which a push would carry although it was removed later`,
    `secret: in the message of commit ${second.slice(0, 8)}`,
    "secret: in the name of a file in keys",
    'secret: in -odd "name" é.bin',
    "secret: on line 1 of account.json",
    "secret: in large.txt",
  ]);
  expect(leaked(stdout)).toEqual([]);
});

test("what the base holds, an ordinary value and a placeholder block nothing", async () => {
  const box = withEnv({ files: { "old.js": `${TOKEN}\n`, "notes.md": `${SECRETS[6]}\n` } });
  box.git("mv", "old.js", "moved.js");
  const samples = `sk-${"x".repeat(40)} AKIAIOSFODNN7EXAMPLE mysql://app:dev-pass-1@db:3306/app https://bob:pass-1234@api.example.com`;
  box.write({ "moved.js": `// moved\n${TOKEN}\n`, "new.js": `${TOKEN} ${SECRETS[6]}\n${ORDINARY}${samples}` });

  expect(await box.json("prove")).toMatchObject({ code: 0, data: { findings: [] } });
});

test("an agent that drives itself cannot commit or complete a secret, and nothing is pushed without a person", async () => {
  const box = withForge(withEnv());
  const worktree = (await box.json("worktree", "setup", "feature.md")).data.worktree_path;
  const step = ["feature.md", "step-1", "--worktree", worktree];
  await box.pawl("state", "claim", "feature.md", "--worktree", worktree);
  await box.pawl("state", "update", ...step, "--all", "completed");
  box.write({ "db.js": SECRETS[2] }, worktree);
  const refusal = { code: 1, issues: [{ code: "SECRET", message: expect.stringContaining("of db.js") }] };

  const commit = await box.json("commit", "--plan", "feature.md", "--step", "step-1", "--worktree", worktree);
  expect(commit).toMatchObject({ ...refusal, data: { committed: false } });

  box.git("-C", worktree, "commit", "--quiet", "--message", "Connect");
  box.git("-C", worktree, "rm", "--quiet", "db.js");
  box.git("-C", worktree, "commit", "--quiet", "--message", "Hide it\n\nPawl-Task: feature\nPawl-Step: step-1");
  expect(await box.json("state", "complete", ...step, "--force")).toMatchObject(refusal);

  await box.pawl("state", "reconcile", "feature.md");
  expect(await box.pawl("merge", "feature", "--pr")).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("of db.js"),
  });
  expect(box.git("ls-remote", "origin")).toBe("");

  await box.pawl("approve", "feature");
  expect((await box.pawl("merge", "feature", "--pr")).code).toBe(0);
  expect(box.git("ls-remote", "origin")).toContain("pawl/feature");
});

test("a roadmap item with a secret is written, and not committed", async () => {
  const box = withEnv();

  const { issues } = await box.json("roadmap", "add", "login", `Sign in with ${TOKEN}`);

  expect(issues).toMatchObject([{ code: "NOT_COMMITTED", message: expect.stringContaining("holds a secret") }]);
  expect(leaked(box.git("log", "-p", "main"))).toEqual([]);
});
