import { ERROR_CODES } from "../src/error-codes.ts";

/** A page with what follows `<!-- codes -->` written afresh. */
export function withCodes(page) {
  const sections = Object.entries(ERROR_CODES).map(([title, codes]) => {
    const items = Object.entries(codes).map(([code, meaning]) => `- \`${code}\`: ${meaning}.\n`);
    return `### ${title}\n\n${items.join("")}`;
  });
  return page.replace(/(<!-- codes -->\n)[\s\S]*/, (_, start) => [start, ...sections].join("\n"));
}
