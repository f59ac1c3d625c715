const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** How addresses, quoted strings, Compose files and XML each keep a sign from being read as syntax. */
const READERS: ((text: string) => string)[] = [
  percentDecoded,
  (text) =>
    text.replace(
      /\\(?:u([\da-f]{4})|(\W))/gi,
      (_, code, sign) => sign ?? String.fromCharCode(Number.parseInt(code, 16)),
    ),
  (text) => text.replace(/\$\$/g, "$"),
  (text) => text.replace(/&(amp|lt|gt|quot|apos);/g, (entity, name) => ENTITIES[name] ?? entity),
];

/** The other single lines that a text may stand for, where it is not known which format it was written in. */
export function unescaped(text: string): string[] {
  return READERS.map((read) => read(text)).filter((other) => other !== text && !/[\r\n]/.test(other));
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
