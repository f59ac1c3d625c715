import { invalid } from "./errors.js";

const CELL = /(?:"((?:[^"]|"")*)"|([^",\r\n]*))(,|\r?\n|$)/y;

function parseRows(text) {
  const rows = [];
  let row = [];
  CELL.lastIndex = 0;
  while (CELL.lastIndex < text.length || row.length > 0) {
    const match = CELL.exec(text);
    if (!match) throw invalid(`Row ${rows.length + 1}: a quote is out of place`);
    row.push(match[1]?.replaceAll('""', '"') ?? match[2]);
    if (match[3] === ",") continue;
    rows.push(row);
    row = [];
  }
  return rows.filter((cells) => cells.some((cell) => cell !== ""));
}

/** Gives an object for each row, by the names in the first. */
export function parseCsv(text, needed = []) {
  const [head = [], ...rows] = parseRows(text.replace(/^\ufeff/, ""));
  const missing = needed.find((name) => !head.includes(name));
  if (missing) throw invalid(`The column ${missing} is missing`);
  return rows.map((cells) => Object.fromEntries(head.map((name, index) => [name, cells[index] ?? ""])));
}

function quote(value) {
  const text = String(value ?? "");
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function formatCsv(columns, records) {
  const rows = [columns, ...records.map((record) => columns.map((name) => record[name]))];
  return rows.map((cells) => `${cells.map(quote).join(",")}\n`).join("");
}
