import assert from "node:assert/strict";
import { test } from "node:test";
import { formatDuration, parseDuration } from "../src/duration.js";

test("reading", () => {
  assert.deepEqual(
    ["2d", "1h30m", "1D 2H 5M", "90m", "0m"].map((text) => parseDuration(text)),
    [2880, 90, 1565, 90, 0],
  );
  for (const text of ["", " ", "5", "1m1h", "1h1h", "1.5h", "-1h", "1hx"])
    assert.throws(() => parseDuration(text), RangeError, text);
});

test("printing", () => {
  assert.deepEqual(
    [0, 60, 1445, 1565].map((minutes) => formatDuration(minutes)),
    ["0m", "1h", "1d 5m", "1d 2h 5m"],
  );
  for (const minutes of [-1, 1.5, Number.NaN]) assert.throws(() => formatDuration(minutes), RangeError);
});
