export interface Rule {
  prerequisites: string[];
  /** Its commands, with the file's own variables filled in. */
  recipe: string[];
}

const ASSIGNMENT = /^(?:export +|override +)?([\w.-]+) *([:?+!]{0,2})= *(.*)/;
const RULE = /^([^\s:=#][^:=#]*)::?(?!=)([^;#]*)(?:;(.*))?/;
/** Variables may name each other, even in a circle. */
const EXPANSIONS = 4;
const MAX_LINE_CHARS = 10_000;

/** The rules of a Makefile by target, in its order. */
export function readMakefile(text: string): Map<string, Rule> {
  const lines = text.replaceAll("\\\n", " ").split("\n");
  const expand = expanderFor(lines);
  const words = (line: string) => expand(line).split(" ").filter(Boolean);

  const rules = new Map<string, Rule>();
  let current: Rule[] = [];
  for (const line of lines) {
    const [, targets, prerequisites = "", inline] = RULE.exec(line) ?? [];
    if (targets) {
      current = words(targets).map((target) => {
        const rule = rules.get(target) ?? { prerequisites: [], recipe: [] };
        rule.prerequisites.push(...words(prerequisites));
        rules.set(target, rule);
        return rule;
      });
    }
    const command = expand(inline ?? (line.startsWith("\t") ? line : "")).replace(/^@/, "");
    if (command && !command.startsWith("#")) for (const rule of current) rule.recipe.push(command);
  }
  return rules;
}

/** Gives a function that fills in the variables that these lines set. */
function expanderFor(lines: string[]): (line: string) => string {
  const variables = new Map([["MAKE", "make"]]);
  for (const line of lines) {
    const [, name, operator, value = ""] = ASSIGNMENT.exec(line) ?? [];
    if (name) variables.set(name, operator === "+" ? `${variables.get(name) ?? ""} ${value}` : value);
  }
  const expand = (line: string, depth = EXPANSIONS): string =>
    depth === 0 || line.length > MAX_LINE_CHARS
      ? line.trim().replace(/\s+/g, " ")
      : expand(
          line.replace(/\$[({]([\w.-]+)[)}]/g, (whole, name: string) => variables.get(name) ?? whole),
          depth - 1,
        );
  return expand;
}
