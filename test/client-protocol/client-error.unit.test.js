import { expect, test } from "vitest";
import { outcomeOf } from "../../src/agents/clients/client-error.ts";

const NOW = Date.parse("2026-12-25T10:00:00Z");
const read = (message, now = NOW) => outcomeOf({ message }, "Sign in", now);

test.each([
  ["You've hit your 5-hour limit · resets 10:55am (UTC)", "2026-12-25T10:55Z"],
  ["You've hit your session limit · resets 3pm (America/Bogota)", "2026-12-25T20:00Z"],
  ["You've hit your limit · resets 4:50am (Europe/Rome)", "2026-12-26T03:50Z"],
  ["Weekly limit reached · resets 10am (Asia/Seoul)", "2026-12-26T01:00Z"],
  ["Claude usage limit reached. Your limit will reset at 1pm (Etc/GMT+5).", "2026-12-25T18:00Z"],
  ["You're out of extra usage · resets 12am (Asia/Kolkata)", "2026-12-25T18:30Z"],
  ["You've hit your weekly limit · resets Jan 2, 12pm (Europe/Paris)", "2027-01-02T11:00Z"],
  ["You've hit your weekly limit · resets Dec 27 at 3pm (UTC)", "2026-12-27T15:00Z"],
  ["You've hit your limit · resets 9:58am (UTC)", "2026-12-25T09:58Z"],
  ["You’ve hit your usage limit. Upgrade, or try again at Jul 5th, 2027 8:19 PM.", "2027-07-05T20:19"],
  ["You’ve hit your usage limit. Try again in 5 days 22 hours 11 minutes.", "2026-12-31T08:11Z"],
  ["You have exhausted your capacity on this model. Your quota will reset after 8h44m7s.", "2026-12-25T18:44:07Z"],
  ["Rate limit reached for requests. Please try again in 1.5s.", "2026-12-25T10:00:01.500Z"],
  ["exceeded retry limit, last status: 429 Too Many Requests", "2026-12-25T10:00Z"],
  ["Selected model is at capacity. Please try a different model.", "2026-12-25T10:00Z"],
  ["We're currently experiencing high demand, which may cause temporary errors.", "2026-12-25T10:00Z"],
  ["unexpected status 502 Bad Gateway", "2026-12-25T10:00Z"],
  ["stream disconnected before completion: error sending request for url", "2026-12-25T10:00Z"],
  ["API Error: Unable to connect to API (ENOTFOUND)", "2026-12-25T10:00Z"],
  ["You hit your spend cap set by the owner of your workspace.", null],
  ["You have exhausted your daily quota on this model.", null],
  ["You've hit your limit · resets 3pm (Mars/Olympus)", null],
])("%s", (message, until) => {
  expect(read(message)).toMatchObject({ kind: "unavailable", until: until && Date.parse(until) });
});

test("a reset time is found across a change of the clocks", () => {
  const { until } = read("You've hit your limit · resets 9am (Europe/Rome)", Date.parse("2027-03-27T20:00Z"));

  expect(until).toBe(Date.parse("2027-03-28T07:00Z"));
});

test.each([
  ["Not logged in · Please run /login", "unusable"],
  ["unexpected status 401 Unauthorized: no such key", "unusable"],
  ["Missing environment variable: `OPENAI_API_KEY`.", "unusable"],
  ["Prompt is too long: 429000 tokens", "failed"],
  ["127.0.0.1:401 sent something odd", "failed"],
])("%s is no limit", (message, kind) => {
  expect(read(message).kind).toBe(kind);
});
