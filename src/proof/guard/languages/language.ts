import type { Source, Syntax } from "../source.ts";

/** A skip that has a condition, or that expects a failure, is `partly`. */
export type Skip = "outright" | "partly";

/** A test case, or a group of them. */
export interface Block {
  kind: "case" | "group";
  name: string;
  /** Where it starts, with its decorators or its table. */
  start: number;
  /** Where its name and signature have ended. */
  body: number;
  end: number;
  /** The rows of a table-driven case, where they stand before its body. */
  table?: [start: number, end: number];
  /** For a line that brings in a file of tests, that file's name without its extension. */
  loads?: string;
  skip?: Skip;
  /** It runs alone, and so turns the others off. */
  focused?: boolean;
}

/** One language's conventions for tests. */
export interface Language {
  extension: RegExp;
  syntax: Syntax;
  /** Paths that its test runners pick up by name. */
  testPath: RegExp;
  /** Other paths that may hold tests, going by what is in them. */
  mayHoldTests?: RegExp;
  /** Every case and group, in the order in which they start. */
  blocks(source: Source): Block[];
  /** A call that skips the case or group that it stands in. Global. */
  skipCall?: RegExp;
  skipsFile?(source: Source): Skip | undefined;
}

export const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?)\//;

export function skipBy(text: string, outright: RegExp, partly: RegExp): Skip | undefined {
  if (outright.test(text)) return "outright";
  return partly.test(text) ? "partly" : undefined;
}
