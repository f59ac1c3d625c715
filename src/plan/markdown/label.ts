export interface Label {
  /** In lower case, without any remark in brackets. */
  name: string;
  value: string;
}

const BOLD = /^(?:[-*+] )?(\*\*|__)([^*_:]{1,60})(?::\1|\1 ?:|\1$)/;
const PLAIN =
  /^(?:[-*+] )?([*_]?)(depends[ -]on|dependencies|blocked by|verify|verification|tasks|tests|checkpoints?|run|expected):\1?/i;

/** Reads `**Name:** value`, wherever the colon is. The names that matter most need no emphasis. */
export function labelIn(text: string): Label | null {
  const [found, , name] = BOLD.exec(text) ?? PLAIN.exec(text) ?? [];
  if (!found || !name) return null;
  return { name: labelName(name), value: text.slice(found.length).trim() };
}

export function labelName(text: string): string {
  return text
    .slice(0, 100)
    .toLowerCase()
    .replace(/\([^()]*\)|[^\p{L}\p{N} ]/gu, " ")
    .replace(/ +/g, " ")
    .trim();
}

export type List = "tasks" | "tests" | "checkpoints" | "artifacts";

/** The list that the boxes under a label belong to, or null if the label says nothing about that. */
export function listFor(name: string): List | null {
  if (/\btasks?$|^(?:implementation|steps|work)$/.test(name)) return "tasks";
  if (isCheckpointLabel(name) || isVerificationLabel(name)) return "checkpoints";
  if (/\b(?:acceptance|success|exit) criteria$|^(?:acceptance|done when|definition of done)$/.test(name))
    return "checkpoints";
  if (/^(?!(?:add|write|update|delete|remove) ).*\btests$|^(?:test|testing|test cases|test plan)$/.test(name))
    return "tests";
  return name === "artifacts" ? "artifacts" : null;
}

export function isCheckpointLabel(name: string): boolean {
  return /\bcheckpoints?(?: for step [\d ]+)?$/.test(name);
}

export function isVerificationLabel(name: string): boolean {
  return (
    runsTests(name) ||
    /^(?:(?:tdd|final|automated|manual|local|quick|to|how to) )?(?:verify|verification)(?: commands?| steps| checks)?$|^validation commands?$/.test(
      name,
    )
  );
}

/** Whether a title is one such as "Run all tests", whose shell block is a command. */
export function runsTests(name: string): boolean {
  return /^run (?:(?:all|the|full|whole) ){0,3}(?:tests|test suite|checks)$/.test(name);
}
