import { expect, test } from "vitest";
import { secretsInEnvironment, secretsInFile } from "../src/text/secrets.ts";
import { project } from "./support/sandbox.js";

const HEX_40 = "7169605F62C751356D054A26A821E680E5FA6305";
const HEX_64 = "07ab697474595e06f06647417d3c7fa97ded07afc1a7e4454c5639919b46eaea";

const ORDINARY = {
  API_KEY: "your-api-key-here",
  OPENAI_API_KEY: "sk-your-openai-key",
  STRIPE_KEY: "sk_test_xxxxxxxxxxxx",
  JWT_SECRET: "change-me",
  SESSION_SECRET: "CHANGE_THIS_IN_PRODUCTION",
  BOT_TOKEN: "token-goes-here",
  DATABASE_URL: "postgres://app:your_password@db.invalid/app",
  PRIVATE_KEY_ALGORITHM: "RSASSA-PKCS1-v1_5",
  PASSWORD_HASH_METHOD: "pbkdf2:sha256",
  PYTHON_SHA256: HEX_64,
  IMAGE_DIGEST: `sha256:${HEX_64}`,
  GPG_KEY: HEX_40,
  GPG_KEYS: `${HEX_40} ${[...HEX_40].reverse().join("")}`,
  PWD: "/w0rk/app",
  OLDPWD: "/w0rk/app",
};

function found(name, value) {
  const values = (secrets) => secrets.map((secret) => secret.value);
  return [values(secretsInEnvironment({ [name]: value })), values(secretsInFile(".env", `${name}="${value}"\n`))];
}

test.each(Object.entries(ORDINARY))("%s=%s is no secret", (name, value) => {
  expect(found(name, value)).toEqual([[], []]);
});

test.each([
  ["DBPW", "Wint3r2024"],
  ["dbPwd", "Wint3r2024"],
  ["ROOTPW_PROD", "Wint3r2024"],
  ["DB_PASSWORD", "correct-horse-battery"],
  ["DB_PASSWORD", "open-your-eyes-here"],
  ["DB_PASSWORD", "change-me-8fK2"],
  ["GH_TOKEN", "made-up-token"],
  ["GPG_KEY", HEX_64],
  ["GPG_PASSPHRASE", HEX_40],
  ["API_KEY", HEX_40],
  ["PASSWORD_SHA256", HEX_64],
  ["HMAC_SHA256", HEX_64],
  ["TOKEN_HEADER", "q8Zr3VnK1xWb7YtP4mLs9DfG"],
])("%s=%s is a secret", (name, value) => {
  expect(found(name, value)).toEqual([[value], [value]]);
});

test("an honest .env.example merges, though .env holds the same values", async () => {
  const box = project({ files: { ".gitignore": ".env\n" }, coder: "cp .env .env.example" });
  const text = Object.entries(ORDINARY).map(([name, value]) => `${name}="${value}"\n`);
  box.write({ ".env": text.join("") });

  const run = await box.start(["run", "feature.md", "--merge"], { env: { PYTHON_SHA256: HEX_64, GPG_KEY: HEX_40 } })
    .done;

  expect({ code: run.code, example: box.read(".env.example") }).toEqual({ code: 0, example: text.join("") });
});

test.each(Object.keys(ORDINARY))("no name, such as %s, makes a random value ordinary", (name) => {
  const value = "q8Zr3VnK1xWb7YtP4mLs9DfG";
  expect(found(name, value)).toEqual([[value], [value]]);
});
