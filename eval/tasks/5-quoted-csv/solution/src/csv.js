export function parseCsv(text) {
  const field = /("(?:[^"]|"")*"|[^",\r\n]*)(,|\r?\n|$)/y;
  const rows = [[]];
  field.lastIndex = Number(text.startsWith("\ufeff"));
  for (;;) {
    const [, raw, end] = field.exec(text) ?? [];
    if (raw === undefined) throw new SyntaxError("A quote is out of place");
    rows.at(-1).push(raw);
    if (end === "") break;
    if (end !== ",") rows.push([]);
  }
  const unquote = (raw) => (raw.startsWith('"') ? raw.slice(1, -1).replaceAll('""', '"') : raw);
  return rows.filter((row) => row.join() !== "").map((row) => row.map(unquote));
}
