import { expect, onTestFinished, test, vi } from "vitest";
import { JobUpdates } from "../../src/run/remote/job-updates.ts";

test("a week of an agent's flood stays within Temporal's limits, and loses no usage", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const sent = [];
  const queue = { post: async (_, update) => void sent.push(update), isFlagged: async () => false };
  const attempt = { id: "task/1/work", number: 1, signal: new AbortController().signal };
  const updates = new JobUpdates(queue, attempt, "a", (text) => text);
  const minutes = 7 * 24 * 60;

  for (let line = 0; line < 2000; line++) updates.onActivity({ type: "text", text: "€".repeat(5000) });
  for (let minute = 0; minute < minutes; minute++) {
    updates.onActivity({ type: "text", text: "€".repeat(5000) });
    updates.onUsage({ inputTokens: 1, outputTokens: 0, costUsd: null, billed: true });
    await vi.advanceTimersByTimeAsync(60_000);
  }
  await updates.flush();

  const sizes = sent.map((update) => Buffer.byteLength(JSON.stringify(update)));
  expect(sent.length).toBeLessThan(1000);
  expect(Math.max(...sizes)).toBeLessThan(256_000);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(5_000_000);
  expect(sent.flatMap(({ usage }) => usage)).toHaveLength(minutes);
  expect(sent.flatMap(({ activity }) => activity).filter(({ type }) => type === "warning")).toHaveLength(1);
});
