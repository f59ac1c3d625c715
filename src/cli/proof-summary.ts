import type { ProveResult } from "../api/prove.ts";
import { describeReproduced, transcriptOf } from "../text/demos.ts";
import { describeCounts } from "../text/evidence.ts";
import { oneLine } from "../text/inert.ts";
import { bullets, fenced, literal, unfenced } from "../text/markdown.ts";
import { plural, short } from "../text/phrases.ts";
import { indent, paint, table } from "./paint.ts";

function verdictOf({ data: { checks, evidence, summary, files, review }, blocking }: ProveResult) {
  if (checks.some(({ passed }) => !passed)) return { word: "Failed", colour: "red" as const, reason: summary };
  if (blocking.some(({ kind }) => kind === "secret"))
    return { word: "Blocked", colour: "red" as const, reason: "the change holds a secret" };
  if (blocking.length > 0)
    return { word: "Blocked", colour: "red" as const, reason: "the change weakens what the checks show" };
  if (review?.verdict === "revise" || review?.verdict === "needs-human")
    return {
      word: "Not approved",
      colour: "red" as const,
      reason: `the reviewer asks for ${review.verdict === "revise" ? "changes" : "a person"}`,
    };
  if (evidence === "unchecked")
    return { word: "Unchecked", colour: "yellow" as const, reason: "there is no check to run" };
  if (files.length === 0)
    return {
      word: "Checked",
      colour: "green" as const,
      reason: "nothing has changed; name an older commit with --base",
    };
  return { word: evidence === "tested" ? "Tested" : "Checked", colour: "green" as const, reason: summary };
}

function scopeOf({ data: { files, base }, baseName }: ProveResult): string {
  return `${plural(files.length, "file")} changed since ${base.startsWith(baseName) ? short(base) : `${baseName} (${short(base)})`}`;
}

const OUTPUT_CHARS = 1500;

/** As Markdown, in which the reviewer's words go through `words`. */
function describeReview({ data: { review } }: ProveResult, words: (text: string) => string): string {
  if (!review) return "";
  const { verdict, summary, findings, reproduced = [], demos = [] } = review;
  return [
    `Review: ${verdict}. ${words(summary)}`.trim(),
    bullets(findings.map(words)),
    ...reproduced.map((each) => describeReproduced(each, OUTPUT_CHARS)),
    ...demos.map((demo) => `${words(demo.criterion)}\n${fenced(transcriptOf(demo, OUTPUT_CHARS))}`),
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** What `pawl prove` found, for a terminal. */
export function proofAsText(result: ProveResult): string {
  const { checks, tests, findings, notes } = result.data;
  const { word, colour, reason } = verdictOf(result);
  const ran = checks.map(({ command, passed }) => [passed ? paint("green", "✓") : paint("red", "✗"), oneLine(command)]);
  const found = findings.map((finding) => {
    const [mark, tint] = result.blocking.includes(finding) ? (["✗", "red"] as const) : (["!", "yellow"] as const);
    const [what, why] = oneLine(finding.message).split(/: (?=(?:it|each) fails on the new code)/);
    return [
      `${paint(tint, `${mark}  ${finding.kind}`)}  ${what}`,
      why && paint("dim", indent(why, finding.kind.length + 5)),
    ]
      .filter(Boolean)
      .join("\n");
  });
  const counts = tests ? [["", paint("dim", describeCounts(tests))]] : [];
  const parts = [
    table([...ran, ...counts]),
    unfenced(result.failures).trim(),
    found.join("\n"),
    unfenced(describeReview(result, String)).trim(),
    notes.map((note) => paint("dim", `Note: ${note}`)).join("\n"),
  ];
  return [
    paint("bold", scopeOf(result)),
    ...parts.filter(Boolean).map((part) => indent(part)),
    `${paint(colour, paint("bold", word))}: ${reason}`,
  ].join("\n\n");
}

/** The same, for a CI job's summary or a comment. */
export function proofAsMarkdown(result: ProveResult): string {
  const { checks, tests, findings, notes } = result.data;
  const { word, reason } = verdictOf(result);
  const rows = findings.map(
    (finding) =>
      `| ${finding.kind} | ${result.blocking.includes(finding) ? "**yes**" : "no"} | ${literal(finding.message)} |`,
  );
  return [
    `## Pawl: ${word.toLowerCase()}`,
    `${literal(reason.replace(/^[a-z]/, (letter) => letter.toUpperCase()))}. ${literal(scopeOf(result))}${tests ? `; ${describeCounts(tests)}` : ""}.`,
    bullets(checks.map(({ command, passed }) => `${passed ? "Passed" : "**Failed**"}: ${literal(`\`${command}\``)}`)),
    rows.length > 0 && ["| Finding | Blocks | The change |", "|---|---|---|", ...rows].join("\n"),
    result.failures && fenced(unfenced(result.failures)),
    describeReview(result, literal),
    bullets(notes.map((note) => `Note: ${literal(note)}`)),
  ]
    .filter(Boolean)
    .join("\n\n");
}
