import { ERROR_CODES } from "../src/error-codes.ts";

const OPENING = `# Error codes

With \`--json\`, each error and warning has one of these codes, and its message names the cause and the fix. Faults in a
plan have [codes of their own](plans.md#validation). \`pawl prove\` also gives the kind of each
[finding](proof.md) that blocks, in capitals. \`npm run docs\` writes this page from the code.
`;

export function errorsPage() {
  const sections = Object.entries(ERROR_CODES).map(([title, codes]) => {
    const rows = Object.entries(codes).map(([code, meaning]) => `| \`${code}\` | ${meaning} |\n`);
    return `## ${title}\n\n| Code | Meaning |\n|---|---|\n${rows.join("")}`;
  });
  return [OPENING, ...sections].join("\n");
}
