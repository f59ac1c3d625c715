import type { Source } from "../source.ts";

/** A declaration with the annotations or attributes that stand before it. */
export interface Annotated {
  annotations: string;
  /** From the last annotation up to the parameters or the body. */
  signature: string;
  start: number;
  body: number;
  end: number;
}

/** Finds them by `opener`: a global pattern that matches one annotation, up to the bracket of its arguments. */
export function annotatedIn(source: Source, opener: RegExp): Annotated[] {
  const found: Annotated[] = [];
  const next = new RegExp(String.raw`\s*(?:${opener.source})`, "y");
  let end = 0;
  for (const { index: start } of source.code.matchAll(opener)) {
    if (start < end) continue;
    end = start;
    for (let match = source.at(end, next); match; match = source.at(end, next)) {
      end += match[0].length;
      if (/[([]$/.test(match[0])) end = source.pastBracket(end - 1);
    }
    const signature = source.at(end, /[^({;]{0,400}/y)?.[0] ?? "";
    let body = end + signature.length;
    if (source.code[body] === "(") body = source.pastBracket(body);
    body += source.at(body, /[^{;]{0,400}/y)?.[0].length ?? 0;
    const close = source.code[body] === "{" ? source.pastBracket(body) : body;
    found.push({ annotations: source.code.slice(start, end), signature, start, body, end: close });
  }
  return found;
}
