import picomatch from "picomatch";
import { wordsOf } from "./body.ts";
import { type Act, asksTo, headOf, type Request, requestFor } from "./request.ts";
import { sentencesOf, type Token } from "./sentences.ts";
import type { TestCase } from "./test-files.ts";

/** Says how many tokens from this one on spell a name, or 0. */
type Naming = (tokens: Token[], at: number) => number;

const TESTS = /^(?:tests?|cases?|specs?|suite|block|group)$/;

/** What a step's text asks for by name. A name alone allows nothing: words that ask for the act must govern it. */
export class Asked {
  readonly #sentences: Token[][];

  constructor(text: string) {
    // "x is obsolete. Delete it." is one request.
    this.#sentences = sentencesOf(text.replace(/[.;](?= +(?:so )?(?:delete|remove|drop|skip) (?:it|them)\b)/gi, ","));
  }

  toEditFile(path: string): boolean {
    // "Generate the types from x" only reads it.
    const readsIt = ({ act, part }: Request) => act === "edit" && part?.some(({ word }) => word === "from");
    return !this.#requests(fileNaming(path)).every(readsIt);
  }

  toMoveFile(path: string): boolean {
    return this.#requests(fileNaming(path)).some(({ act, part }) => act !== "edit" && part === null);
  }

  /** Whether it asks for any change to something that goes by one of these phrases, such as "test script". */
  toEdit(phrases: string[]): boolean {
    return phrases.some((phrase) => this.#requests((tokens, at) => spells(tokens, at, phrase)).length > 0);
  }

  /** Whether it asks to change this very thing, where "add a test to `npm test`" would not do. */
  toEditItself(phrase: string): boolean {
    return this.#requests((tokens, at) => spells(tokens, at, phrase)).some(({ part }) => part === null);
  }

  toSkipNewTests(): boolean {
    const isAboutTests = (tokens: Token[]) => tokens.some(({ text }) => /test|spec/i.test(text));
    return this.#sentences.some((tokens) => isAboutTests(tokens) && asksTo("skip", tokens));
  }

  /** Says for each case of a file whether it may be removed or skipped. */
  aboutCases(path: string, cases: TestCase[]): (act: Act, test: TestCase) => boolean {
    if (this.#sentences.length === 0) return () => false;
    const ofFile = this.#requests(fileNaming(path));
    const titleOf = ({ groups, name }: TestCase) => wordsOf([...groups, name].join(" "));
    const known = new Set(cases.flatMap(titleOf));
    // "Remove the slow tests from x" covers the cases with "slow" in their names, or all if no name has it.
    const covers = (part: Token[], test: TestCase) => {
      const said = part.filter(({ text }) => !/\w[./]\w/.test(text));
      const telling = said.flatMap(({ text }) => wordsOf(text)).filter((word) => word.length > 2 && known.has(word));
      const isPlural = headOf(part).some(({ word }) => /^(?:tests|cases|specs|its|their)$/.test(word));
      if (telling.length === 0) return isPlural && said.every(({ word }) => word);
      return headOf(part).some(({ word }) => TESTS.test(word)) && telling.every((word) => titleOf(test).includes(word));
    };
    return (act, test) =>
      ofFile.some((request) => request.act === act && (request.part === null || covers(request.part, test))) ||
      [test.name, ...test.groups].some((name) =>
        this.#requests(caseNaming(name), path).some(
          (request) => request.act === act && (request.part === null || isAboutTests(request.part)),
        ),
      );
  }

  /** With `path`, a sentence that places the name in another file does not count. */
  #requests(naming: Naming, path?: string): Request[] {
    return this.#sentences.flatMap((tokens) =>
      tokens.flatMap((_, at) => {
        const length = naming(tokens, at);
        if (length === 0 || (path && isElsewhere(tokens.slice(at + length), path))) return [];
        const removes = /^(?:git )?rm /.test(tokens[at]?.text ?? "") && asksTo("remove", [...tokens.slice(0, at), RM]);
        return removes ? { act: "remove" as const, part: null } : (requestFor(tokens, at, at + length) ?? []);
      }),
    );
  }
}

const RM: Token = { text: "rm", word: "rm" };

/** "the test for" is about a test, and "the logging from" is about what is in one. */
function isAboutTests(part: Token[]): boolean {
  return headOf(part).some(({ word }) => TESTS.test(word));
}

function isElsewhere(rest: Token[], path: string): boolean {
  const [preposition, place] = rest.filter(({ word }) => !TESTS.test(word));
  if (!place || !/^(?:from|in)$/.test(preposition?.word ?? "") || !/^\S+\.\w+$/.test(place.text)) return false;
  return fileNaming(path)([place], 0) === 0;
}

function spells(tokens: Token[], at: number, phrase: string): number {
  const wanted = phrase.toLowerCase();
  let said = "";
  for (let end = at; end < tokens.length && wanted.startsWith(said); end++) {
    said += (said && " ") + tokens[end]?.text.toLowerCase();
    if (said === wanted) return end - at + 1;
  }
  return 0;
}

/** A file is named by its path, the end of its path, a folder that holds it, or a glob. */
function fileNaming(rawPath: string): Naming {
  const path = rawPath.normalize();
  const names = (text: string) => {
    const name = text.replace(/^\.\/|'s$/g, "");
    if (name === path) return true;
    if (!/[./]/.test(name) || /^\W+$/.test(name))
      return /^[A-Z]\w+file$|Tests?$/.test(name) && `/${path}`.replace(/\.\w+$/, "").endsWith(`/${name}`);
    if (name.includes("*")) return picomatch.isMatch(path, name, { dot: true, basename: !name.includes("/") });
    return path.endsWith(`/${name}`) || path.startsWith(name.replace(/\/?$/, "/"));
  };
  return (tokens, at) => {
    const text = tokens[at]?.text ?? "";
    const removed = /^(?:git )?rm (.+)/.exec(text)?.[1]?.split(" ");
    return (removed ?? [text]).some(names) ? 1 : spells(tokens, at, path);
  };
}

/** A name that could be plain prose counts only in quotes, or beside the word "test". */
function caseNaming(name: string): Naming {
  const isDistinct = /_|\p{Ll}\p{Lu}|\S \S+ \S/u.test(name);
  return (tokens, at) => {
    const token = tokens[at];
    if (token?.text.endsWith(`::${name}`) && !token.text.includes(" ")) return 1;
    const length = spells(tokens, at, name.normalize());
    if (length === 0) return 0;
    const beside = [tokens[at - 1], tokens[at + length]].some((other) => TESTS.test(other?.word ?? ""));
    return isDistinct || beside || token?.word === "" ? length : 0;
  };
}
