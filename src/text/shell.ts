// The one reader of shell lines. It knows words, quotes and operators, and expands nothing.

/** One program with its arguments. */
export interface Stage {
  /** The operator before it: `&&`, `||`, `|`, `;` or `&`. A line end counts as `;`. Empty for the first. */
  after: string;
  text: string;
  /** Without quotes, redirections, or the variables that are set before the program. */
  words: string[];
}

const QUOTED = /'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$\([^()]*\)/;
const COMMENT = /(?<=^|[\s;&|])(?<!\\.)#[^\n]*/;
const REDIRECTION = /<<|\d?[<>]&[\d-]|[&\d]?>>?\s*[^\s;&|()]*/;
const TOKEN = new RegExp(`${QUOTED.source}|${COMMENT.source}|${REDIRECTION.source}|&&|\\|\\||.`, "gs");
const OPERATOR = /^(?:&&|\|\||[;&|\n])$/;
/** A here-document in which the shell expands nothing is only text. */
const PLAIN_HERE_DOCUMENT = /<<-?\s*(['"])(\w+)\1(.*)\n(?:.*\n)*?\t*\2$/gm;
const SAFE_REDIRECTION = /^(?:\d?>&[\d-]|[&\d]?>>?\s*(?:\/dev\/null|(?!.*\.\.)[\w.][\w./-]*))$/;

const isComment = (token: string) => token.length > 1 && token.startsWith("#");
const isOutput = (token: string) => /^\d?&?>/.test(token);

function tokensOf(line: string): string[] {
  return (line.replace(PLAIN_HERE_DOCUMENT, "$3").match(TOKEN) ?? []).filter((token) => token !== "\\\n");
}

/** What lies between the operators. A part is empty where an operator lacks a side. */
function partsOf(line: string): Pick<Stage, "after" | "text">[] {
  const parts = [];
  let part = { after: "", text: "" };
  for (const token of tokensOf(line).filter((each) => !isComment(each))) {
    if (!OPERATOR.test(token)) part.text += token;
    else if (token !== "\n" || part.text.trim()) {
      parts.push(part);
      part = { after: token, text: "" };
    }
  }
  if (part.after !== "\n" || part.text.trim()) parts.push(part);
  return parts.map(({ after, text }) => ({ after: after.replace("\n", ";"), text: text.trim() }));
}

/** Splits a line, or a script, at its operators. */
export function stagesOf(line: string): Stage[] {
  return partsOf(line).flatMap(({ after, text }) => {
    const words = wordsOf(text.replace(/^\(/, ""));
    const program = words.findIndex((word) => !/^(?:!$|[A-Za-z_]\w*=)/.test(word));
    return text ? { after, text, words: program < 0 ? [] : words.slice(program) } : [];
  });
}

/** The text of each stage. */
export function commandsIn(line: string): string[] {
  return stagesOf(line).map(({ text }) => text);
}

/** The same, with the stages of a pipeline kept together. */
export function pipelinesIn(line: string): string[] {
  const pipelines: string[] = [];
  for (const { after, text } of stagesOf(line)) pipelines.push(after === "|" ? `${pipelines.pop()} | ${text}` : text);
  return pipelines;
}

export function joinStages(stages: readonly Stage[]): string {
  return stages.map(({ after, text }) => (after ? `${after} ${text}` : text)).join(" ");
}

/** Whether its quotes balance, and each operator has a program on both sides. */
export function isWellFormed(line: string): boolean {
  const stages = stagesOf(line);
  const hasPrograms = stages.length === partsOf(line).length && stages.every(({ words }) => words.length > 0);
  return hasPrograms && !tokensOf(line).some((token) => /^['"\\]$/.test(token));
}

/** The words of one stage, without their quotes. Redirections of its output are left out. */
export function wordsOf(command: string): string[] {
  const words = [""];
  for (const token of tokensOf(command).filter((each) => !isOutput(each)))
    words.push(/^\s$/.test(token) ? "" : words.pop() + token.replace(/^(['"])(.*)\1$/s, "$2"));
  return words.filter(Boolean);
}

/**
 * Whether a line does more than its stages show: it runs something within an argument, holds a here-document that may, or
 * sends output to a path that may lie outside the worktree. Within `${…}`, what looks like a comment is none.
 */
export function hidesMore(line: string): boolean {
  return tokensOf(line).some((token) => {
    if (isComment(token)) return /[;&|`(}<>]/.test(token);
    if (token.startsWith('"')) return token.length === 1 || /\$\(|`/.test(token);
    return isOutput(token) ? !SAFE_REDIRECTION.test(token) : /^(?:[`(']|<<)$|^\$\(/.test(token);
  });
}

/** The words that name what is to be done: every target, or one script. Any other may be a test's name. */
const TASKS = /^(?:\S*\/)?(?:make|rake|gradlew?) (.*)|^(?:dotnet nuget|(?:npm|pnpm|yarn|bun)(?: run)?) (\S+)/;
/** One such as `pre-push` or `check-deploy` only checks. */
const OUTWARD_TASK = /^(?!(?:test|check|lint|verify|pre)-)(?:\w+-)?(?:push|publish|deploy)(?:[:-]|$)/;

/** Whether a command runs a target or a script such as `docker-push` or `deploy:prod`. */
export function namesOutwardTask(words: string[]): boolean {
  const [, targets, script = ""] = TASKS.exec(words.join(" ").replace(/ -[Cf] \S+/g, "")) ?? [];
  return (targets ?? script).split(" ").some((task) => OUTWARD_TASK.test(task));
}

/** Whether a line that a model wrote plainly means to act beyond its worktree. */
export function actsOutside(line: string): boolean {
  return stagesOf(line).some(
    ({ words }) =>
      namesOutwardTask(words) || words.slice(0, 3).some((word) => /^(?:sudo|push|publish|deploy)$/.test(word)),
  );
}

/** A model that quotes a command may break or indent its lines in another way. */
export function isSameCommand(one: string, other: string): boolean {
  return one.trim().split(/\s+/).join(" ") === other.trim().split(/\s+/).join(" ");
}
