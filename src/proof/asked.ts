import picomatch from "picomatch";
import { requestLines, type StepText } from "./request-lines.ts";

/** What a change does to a test or a file. `edit` is for scripts, settings and protected files, and never for tests. */
export type Act = "remove" | "skip" | "move" | "loosen" | "edit";

const EVERY_ACT: Act[] = ["remove", "skip", "move", "loosen", "edit"];
const VERBS: [RegExp, Act[]][] = [
  [/^(?:delete|remove|drop|retire|replace|rewrite)$/i, EVERY_ACT],
  [/^(?:skip|disable|ignore|exclude)$/i, ["skip", "edit"]],
  [/^(?:move|rename)$/i, ["move", "edit"]],
  [/^(?:change|loosen|relax)$/i, ["loosen", "edit"]],
  [/^(?:add|edit|update|modify|set|switch|extend)$/i, ["edit"]],
];

const QUOTED = /`[^`]+`|"[^"]+"|“[^”]+”|(?<!\w)['‘][^'’]+['’](?!\w)/g;
const WORD = new RegExp(String.raw`${QUOTED.source}|[^\s,;()]*[^\s,;().]|[,;(.]`, "g");
/** What follows one of these is no part of the request. */
const ASIDE = /^(?:but|except|not|never|no|without|keep|keeping|unless|if|that|which|so|because|when|once|after)$/i;
const PREPOSITION = /^(?:from|in|inside|to|into|with|for|of|on|by)$/i;
/** A name counts only before one of these, so that "x must still pass" and "x's import" name nothing. */
const AFTER_NAME = /^(?:[,;(.]|and|or|along|as|tests?|cases?|files?|folder|suite|script|target|entirely)$/i;

interface Request {
  acts: Act[];
  /** What the verb acts on, and the names after a preposition, as in "from x". */
  things: string[];
  places: string[];
  /** The rest of its words, in lower case. */
  words: string[];
  /** In "Remove the XML tests from x", the words before "tests". */
  kindOfTests: string[] | null;
}

/** What steps allow by name. See "Asking for a removal" in docs/guard.md. In doubt, they allow nothing. */
export class Asked {
  readonly #requests: Request[];

  constructor(steps: readonly StepText[]) {
    this.#requests = steps.map(requestLines).flatMap(({ lines, mayWeaken }) => {
      const things = mayWeaken.flatMap((line) => line.match(QUOTED) ?? []).map(nameIn);
      return [{ acts: EVERY_ACT, things, places: [], words: [], kindOfTests: null }, ...lines.flatMap(requestsIn)];
    });
  }

  file(act: Act, path: string): boolean {
    return this.#for(act).some(({ things, places }) =>
      namesFile(act === "edit" ? [...things, ...places] : things, path),
    );
  }

  /** `titles` are the test's name and its groups' names. `siblings` are the full names of all tests in its file. */
  test(act: Act, path: string | null, titles: string[], siblings: string[] = []): boolean {
    if (path && this.file(act, path)) return true;
    return this.#for(act).some(({ things, places, kindOfTests }) => {
      const isHere = path !== null && namesFile(places, path);
      const isNamed = things.some((thing) => titles.includes(thing) || titles.includes(thing.split("::").at(-1) ?? ""));
      if (isNamed) return isHere || !places.some((place) => /\.\w+$/.test(place));
      const has = (title: string, word: string) => title.toLowerCase().includes(word);
      const telling = kindOfTests?.filter((word) => siblings.some((title) => has(title, word)));
      return isHere && telling?.every((word) => has(titles.join(" "), word)) === true;
    });
  }

  /** Whether a script, a target or a setting may be edited: one of `names`, or a phrase such as "test script". */
  setting(names: string[], phrases: string[] = []): boolean {
    return this.#for("edit").some(
      ({ things, words }) =>
        names.some((name) => things.includes(name)) ||
        phrases.some((phrase) => ` ${words.join(" ")} `.includes(` ${phrase} `)),
    );
  }

  #for(act: Act): Request[] {
    return this.#requests.filter(({ acts }) => acts.includes(act));
  }
}

const actsOf = (word = "") => VERBS.find(([verbs]) => verbs.test(word.replaceAll("*", "")))?.[1];

/** A line asks only if it begins with a verb. "… and delete x" is then a request of its own. */
function requestsIn(line: string): Request[] {
  const all: string[] = line.normalize().match(WORD) ?? [];
  if (!actsOf(all[0]) || line.endsWith(":")) return [];
  const said = before(all, (word) => ASIDE.test(word));
  return said.flatMap((verb, at) => {
    const acts = at === 0 || /^(?:and|then|[,;.])$/.test(said[at - 1] ?? "") ? actsOf(verb) : undefined;
    if (!acts) return [];
    const rest = said.slice(at + 1);
    const words = before(
      rest,
      (word, n) => /^[;.]$/.test(word) || (/^(?:and|then|,)$/.test(word) && !!actsOf(rest[n + 1])),
    );
    const object = before(words, (word) => PREPOSITION.test(word));
    const isKind = /^(?:tests|cases)$/i.test(object.at(-1) ?? "") && namesAmong(object).length === 0;
    const plain = (some: string[]) => some.map((word) => nameIn(word).toLowerCase());
    return {
      acts,
      things: namesAmong(object),
      places: namesAmong(words.slice(object.length)),
      words: plain(words),
      kindOfTests: isKind ? plain(object.slice(0, -1)).filter((word) => !/^(?:the|all|its)$/.test(word)) : null,
    };
  });
}

function before(words: string[], isEnd: (word: string, at: number) => boolean): string[] {
  const end = words.findIndex(isEnd);
  return end === -1 ? words : words.slice(0, end);
}

/** A name is in backticks or quotes, or could be no English word: `a/b`, `a.js`, `test_a`, `TestA`. */
function namesAmong(words: string[]): string[] {
  const ends = (next?: string) => next === undefined || AFTER_NAME.test(next) || PREPOSITION.test(next);
  return words.filter((word, at) => /^[`"“'‘]|\w[./_]|[a-z][A-Z]/.test(word) && ends(words[at + 1])).map(nameIn);
}

function nameIn(word: string): string {
  return (/^[`"“'‘]/.test(word) ? word.slice(1, -1) : word).normalize().replace(/^\.\//, "");
}

/** A file is named by its path, the end of its path, a folder that holds it, or a glob. */
function namesFile(names: string[], rawPath: string): boolean {
  const path = rawPath.normalize();
  return names.some((name) =>
    name.includes("*")
      ? picomatch.isMatch(path, name, { dot: true, basename: !name.includes("/") })
      : `/${path}`.endsWith(`/${name}`) || (name.includes("/") && path.startsWith(name.replace(/\/?$/, "/"))),
  );
}
