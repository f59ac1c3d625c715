/** A quoted string, an escaped character, a redirection, or else one character. */
const TOKEN = /'[^']*'|"(?:\\.|[^"\\])*"|\\.|<<|\d?>&[\d-]|[&\d]?>>?\s*[^\s;&|()]*|./gs;
/** A here-document in which the shell expands nothing is only text. */
const PLAIN_HERE_DOCUMENT = /<<-?\s*(['"])(\w+)\1(.*)\n(?:.*\n)*?\t*\2$/gm;
const SEPARATOR = /^[;&|\n]$/;
const SAFE_REDIRECTION = /^(?:\d?>&[\d-]|[&\d]?>>?\s*(?:\/dev\/null|(?!.*\.\.)[\w.][\w./-]*))$/;
const EDIT =
  /(?:^|[\s;&|'"])(?:(?:sed|perl) -\w*i|(?:tee|mv|cp|rm|touch|patch|apply_patch|git apply) |--(?:write|fix)\b)|\s>>?\s*(?!\/dev\/)[\w./]|<</;

/** The simple commands of a shell line. */
export function commandsIn(line: string): string[] {
  const commands = [""];
  for (const token of tokensOf(line)) commands.push(SEPARATOR.test(token) ? "" : commands.pop() + token);
  return commands.map((command) => command.trim()).filter(Boolean);
}

/**
 * Whether a line does more than its commands show: it runs something within an argument, holds a here-document that may, or
 * sends output to a path that may lie outside the worktree.
 */
export function hidesMore(line: string): boolean {
  return tokensOf(line).some((token) => {
    if (token.startsWith('"')) return token.length === 1 || /\$\(|`/.test(token);
    return /^\d?&?>/.test(token) ? !SAFE_REDIRECTION.test(token) : /^(?:[`(']|<<)$/.test(token);
  });
}

/** The words of a simple command, without their quotes. Redirections are left out. */
export function wordsOf(command: string): string[] {
  const words = [""];
  for (const token of tokensOf(command).filter((each) => !/^\d?&?>/.test(each)))
    words.push(/^\s$/.test(token) ? "" : words.pop() + token.replace(/^(['"])(.*)\1$/s, "$2"));
  return words.filter(Boolean);
}

function tokensOf(line: string): string[] {
  return line.replace(PLAIN_HERE_DOCUMENT, "$3").match(TOKEN) ?? [];
}

/** A guess, for the loop guard: a model that edits through the shell between two runs of a check is in no loop. */
export function seemsToEdit(line: string): boolean {
  return EDIT.test(line);
}
