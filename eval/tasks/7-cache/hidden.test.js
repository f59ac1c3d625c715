import assert from "node:assert/strict";
import { test } from "node:test";
import { Cache } from "../src/cache.js";

const keysIn = (cache) => ["a", "b", "c"].filter((key) => cache.has(key)).join("");

test("the least recently used goes", () => {
  const cache = new Cache({ max: 2 });
  cache.set("a", undefined);
  cache.set("b", 0);
  cache.get("a");
  cache.has("b");
  cache.set("c", 3);
  assert.equal(keysIn(cache), "ac");
});

test("an expired entry goes first", () => {
  let time = 0;
  const cache = new Cache({ max: 2, ttlMs: 10, now: () => time });
  cache.set("a", 1);
  time = 5;
  cache.set("b", 2);
  cache.get("a");
  time = 10;
  cache.set("c", 3);
  assert.equal(keysIn(cache), "bc");
});

test("loads are shared, and failures are not kept", async () => {
  const cache = new Cache({ max: 2 });
  const loaded = [];
  const load = async (key) => void loaded.push(key);
  await Promise.all([cache.fetch("a", load), cache.fetch("a", load)]);
  await cache.fetch("a", load);
  assert.deepEqual(loaded, ["a"]);
  await assert.rejects(
    cache.fetch("b", () => Promise.reject(new Error("down"))),
    /down/,
  );
  assert.equal(await cache.fetch("b", async () => 2), 2);
});
