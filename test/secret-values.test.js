import { expect, test } from "vitest";
import { secretsInEnvironment, secretsInFile } from "../src/text/secrets.ts";
import { project } from "./support/sandbox.js";

const HEX_40 = "7169605F62C751356D054A26A821E680E5FA6305";
const HEX_64 = "07ab697474595e06f06647417d3c7fa97ded07afc1a7e4454c5639919b46eaea";
const PHRASE = "canal ribbon oyster gravity lunar pepper velvet tiger orbit maple dune crisp";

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
  CDN_HOST: "d2k9xq7r4mz1vb.cloudfront.net",
  BROKERS: "b1x9k2m7q4z8.example.net:9092,b2x9k2m7q4z8.example.net:9092",
  TENANT_ID: "3f2a91bc-86f1-41af-91ab-2d7cd0a1db47",
  IMAGE: "ghcr.io/acme/api:2024.11.3-a1b2c3d",
  RELEASE: "2024.11.3-a1b2c3d4e5",
  BUNDLE: "builds/3f9a8b7c6d5e/app.js",
  SECRET_KEY: "dev-secret-key",
  DB_PASSWORD: "postgres_password",
  CACHE_URL: "redis://app:app_password@db:6379/0",
  MNEMONIC: `${"test ".repeat(11)}junk`,
  UPLOAD_TYPES: "jpg jpeg png gif webp svg pdf doc docx xls xlsx csv",
  TAGLINE: "the fast and simple way your team can ship good code today",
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
  ["DB_PASSWORD", "my-purple-walrus-password"],
  ["DB_PASSWORD", "dev-Wint3r2024"],
  ["DB_PASSWORD", "w1nt3r.2o24.blue"],
  ["SECRET_ID", "3f2a91bc-86f1-41af-91ab-2d7cd0a1db47"],
  ["POSTMARK", "3f2a91bc-86f1-41af-91ab-2d7cd0a1db47"],
  ["GPG_KEY", HEX_64],
  ["GPG_PASSPHRASE", HEX_40],
  ["API_KEY", HEX_40],
  ["PASSWORD_SHA256", HEX_64],
  ["HMAC_SHA256", HEX_64],
  ["MNEMONIC", PHRASE],
  ["DEPLOYER", `${PHRASE} ${PHRASE.split(" ").reverse().join("s ")}`],
  ["TOKEN_HEADER", "q8Zr3VnK1xWb7YtP4mLs9DfG"],
])("%s=%s is a secret", (name, value) => {
  expect(found(name, value)).toEqual([[value], [value]]);
});

test.each([
  [".env", `SEED_PHRASE=${PHRASE} # staging\r\n`],
  [".secret", `${PHRASE}\r\n`],
  ["secrets.json", `{ "mnemonic": "${PHRASE}" }`],
])("a recovery phrase in %s is known by its form", (file, text) => {
  expect(secretsInFile(file, text).map(({ value }) => value)).toEqual([PHRASE]);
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

test.each([
  [".env", "DATABASE_URL=postgres://app:Vq7%40zk2Lm9xw@db.invalid/app", "Vq7@zk2Lm9xw"],
  [".env", "JDBC_URL=jdbc:postgresql://db.invalid/app?password=Lm4%26nQ8rT2v", "Lm4&nQ8rT2v"],
  [".env", String.raw`DB_PASSWORD="pa\$\$w0rd-Zk81q"`, "pa$$w0rd-Zk81q"],
  [".env", "DB_PASSWORD=Zk81q$$w0rd", "Zk81q$w0rd"],
  ["local.json", String.raw`{"password":"Lm4\u0026nQ8\/rT2v"}`, "Lm4&nQ8/rT2v"],
  ["settings.xml", "<server><password>Lm4&amp;nQ8rT2v</password></server>", "Lm4&nQ8rT2v"],
])("in %s, %s is also known as a program reads it", (file, text, password) => {
  expect(secretsInFile(file, text).map(({ value }) => value)).toContain(password);
});

test.each([
  ["Vq7%40zk2Lm9xw", ["Vq7%40zk2Lm9xw", "Vq7@zk2Lm9xw"]],
  ["Vq7zk2Lm9xw%", ["Vq7zk2Lm9xw%"]],
  ["a1%40b2%40", ["a1%40b2%40"]],
  ["dev%20password", ["dev%20password"]],
])("the password %s in an address is read only where that gives a secret", (password, known) => {
  expect(found("DATABASE_URL", `postgres://app:${password}@db.invalid/app`)[0]).toEqual(known);
});
