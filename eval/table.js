const WAYS = { alone: "Alone", pawl: "Through Pawl" };

const sum = (runs, field) => runs.reduce((total, run) => total + Number(run[field]), 0);
const isWrong = ({ calledDone, solved }) => calledDone && !solved;
const cost = (runs) =>
  runs.every(({ costUsd }) => costUsd === null) ? "unknown" : `$${sum(runs, "costUsd").toFixed(2)}`;
const time = (runs) => `${Math.round(sum(runs, "seconds"))} s`;

export function describeRun(run) {
  const failure = isWrong(run) ? "wrongly called done" : "not done, and said so";
  const verdict = run.solved ? "solved" : failure;
  return `${verdict}, ${run.calls} ${run.calls === 1 ? "call" : "calls"}, ${cost([run])}, ${time([run])}`;
}

/** Two Markdown tables: each task, and the totals. `rows` holds `{task, alone, pawl}`. */
export function tables(rows) {
  const each = rows.map((row) => [row.task, describeRun(row.alone), describeRun(row.pawl)]);
  const totals = Object.entries(WAYS).map(([way, title]) => {
    const runs = rows.map((row) => row[way]);
    return [
      title,
      `${sum(runs, "solved")} of ${runs.length}`,
      String(runs.filter(isWrong).length),
      String(sum(runs, "calls")),
      cost(runs),
      time(runs),
    ];
  });
  return `${markdown(["Task", ...Object.values(WAYS)], each)}\n\n${markdown(["", "Solved", "Wrongly called done", "Agent calls", "Cost", "Time"], totals)}`;
}

function markdown(head, body) {
  const widths = head.map((_, column) => Math.max(...[head, ...body].map((row) => row[column].length)));
  const line = (row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(" | ")} |`;
  return [head, widths.map((width) => "-".repeat(width)), ...body].map(line).join("\n");
}
