import hljs from "highlight.js/lib/core";
import bash from "highlight.js/lib/languages/bash";
import cpp from "highlight.js/lib/languages/cpp";
import csharp from "highlight.js/lib/languages/csharp";
import css from "highlight.js/lib/languages/css";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import kotlin from "highlight.js/lib/languages/kotlin";
import php from "highlight.js/lib/languages/php";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { inert } from "../../text/inert.ts";
import type { Run } from "../../text/patch.ts";
import { html, Markup } from "./html.ts";

const WEB = { css, javascript, json, php, typescript, xml };
const OTHERS = { bash, cpp, csharp, go, ini, java, kotlin, python, ruby, rust, sql, yaml };
for (const [name, language] of Object.entries({ ...WEB, ...OTHERS })) hljs.registerLanguage(name, language);
hljs.registerAliases("c", { languageName: "cpp" });

/** A language's aliases are its usual extensions. */
export function languageOf(path: string): string | null {
  const extension = path.match(/\.(\w+)$/)?.[1];
  return extension && hljs.getLanguage(extension) ? extension : null;
}

/** Lines of a patch that have the same sign, in a language's colours if one is given, and with their edits marked. */
export function highlighted({ lines, edits }: Pick<Run, "lines" | "edits">, language: string | null): Markup {
  const sign = /^[+-]/.exec(lines[0] ?? "")?.[0] ?? " ";
  const code = inert(lines.map((line) => line.slice(1)).join("\n"));
  // highlight.js escapes the text.
  const markup = language ? hljs.highlight(code, { language, ignoreIllegals: true }).value : html`${code}`.text;
  return new Markup(
    markup
      .split("\n")
      .map((line, index) => withMarks(sign + line, edits?.[index] ?? []))
      .join("\n"),
  );
}

/** Marks stretches of a line's text. Each mark ends before the next tag, so the markup stays well nested. */
function withMarks(line: string, edits: [start: number, end: number][]): string {
  if (edits.length === 0) return line;
  let column = -1;
  const marked = line.replace(/<[^<>]*>|&#?\w+;|[^<]/g, (piece) => {
    if (piece.startsWith("<")) return piece;
    column++;
    return edits.some(([start, end]) => column >= start && column < end) ? `<mark>${piece}</mark>` : piece;
  });
  return marked.replaceAll("</mark><mark>", "");
}
