/** How a language writes what is not code. Each pattern must match to the end where its text is never closed. */
export interface Syntax {
  comments: RegExp[];
  strings: RegExp[];
}

export const SLASH_COMMENTS = [/\/\/.*/, /\/\*[\s\S]*?(?:\*\/|$)/];
export const HASH_COMMENT = /#.*/;
export const DOUBLE_QUOTED = /"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"?/;
/** An apostrophe within a word, as in markup, opens nothing. */
export const SINGLE_QUOTED = /(?<!\w\w\w)'[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'?/;
export const HEREDOC = /<<[~-]?['"]?(?<tag>[A-Z_]+)\b[\s\S]*?(?:\n[ \t]*\k<tag>\b|$)/;

/** A string in `Source.code`. */
export const STRING = /"~*"/;

/**
 * Source text, with a copy of the same length in which comments are blank and each string is `"~~~"`. Patterns run on
 * the copy, so that nothing in a string or a comment is taken for code.
 */
export class Source {
  readonly text: string;
  readonly code: string;
  readonly #closers = new Map<number, number>();

  constructor(text: string, { comments, strings }: Syntax) {
    const either = (patterns: RegExp[]) => patterns.map(({ source }) => source).join("|");
    const pattern = new RegExp(`(${either(comments)})|${either(strings)}`, "g");
    this.text = text;
    this.code = text.replace(pattern, (found: string, comment?: string) =>
      comment || found.length < 2 ? found.replace(/[^\n]/g, " ") : `"${"~".repeat(found.length - 2)}"`,
    );
    const open: number[] = [];
    for (const { 0: bracket, index } of this.code.matchAll(/[()[\]{}]/g)) {
      if ("([{".includes(bracket)) open.push(index);
      else this.#closers.set(open.pop() ?? -1, index + 1);
    }
  }

  /** Where the bracket that opens at `index` has closed. */
  pastBracket(index: number): number {
    return this.#closers.get(index) ?? this.code.length;
  }

  /** What a sticky pattern matches at exactly this place. */
  at(index: number, pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = index;
    return pattern.exec(this.code);
  }

  /** What a string says, however it is quoted. */
  stringAt(index: number, length: number): string {
    return this.text.slice(index + 1, index + length - 1).replace(/\\(?=['"`])/g, "");
  }

  /** A part of the text with its strings as they are, and its comments blank. */
  withoutComments(start: number, end: number): string {
    return this.code
      .slice(start, end)
      .replace(/"~*"/g, (string, at: number) => this.text.slice(start + at, start + at + string.length));
  }

  /** The end of the line, or of the last line that its brackets span. */
  endOfStatement(index: number, limit = this.code.length): number {
    let end = index;
    while (end < limit && this.code[end] !== "\n") {
      end = "([{".includes(this.code.charAt(end)) ? this.pastBracket(end) : end + 1;
    }
    return end;
  }

  /** The end of the statement at `index` and of the lines after it that are indented by more than `indent`. */
  endOfIndented(index: number, indent: number): number {
    let end = this.endOfStatement(index);
    for (;;) {
      const gap = this.at(end, /\s*/y)?.[0] ?? "";
      if (end + gap.length >= this.code.length || gap.length - gap.lastIndexOf("\n") - 1 <= indent) return end;
      end = this.endOfStatement(end + gap.length);
    }
  }
}
