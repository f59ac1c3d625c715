import type { PawlError } from "../../errors.ts";

/** A command for which the board has a button or a page. */
const COMMAND = "pawl (?:do|run|merge|status|approve|retry|answer|tell|revise|undo|abandon)\\b";
const AT_THE_END = new RegExp(`: ${COMMAND}(?:.*\\S)?`);
const AS_AN_EXAMPLE = new RegExp(`,? (?:as in|with) \`${COMMAND}[^\`]*\``, "g");
const ADVICE = new RegExp(`(?:: |\`)${COMMAND}`);

/** A message without its advice to type what a button does. */
export function forButtons(message: string): string {
  const [first = "", ...rest] = message.replace(AS_AN_EXAMPLE, "").split(/(?<=\. |\n)/);
  return [first.replace(AT_THE_END, "."), ...rest.filter((sentence) => !ADVICE.test(sentence))].join("").trim();
}

/** Each problem, with the file and the line that it is in. */
export function describeError({ issues }: PawlError): string {
  const lines = issues.map(({ file, line, message, suggestion }) => {
    const place = file && `${file}${line ? `, line ${line}` : ""}:`;
    return [place, forButtons(message), suggestion].filter(Boolean).join(" ");
  });
  return lines.join("\n");
}
