import { expect, test } from "vitest";
import { planOf, project } from "../support/sandbox.js";

const FOUR = planOf([], [], [], []);
const WRITES = 'touch "$PAWL_STEP.txt"';
const costs = (usd) => `result '{"usage":{"input_tokens":1,"output_tokens":1,"cost_usd":${usd}}}'`;
/** Shell that goes on only once all these steps' agents are running. */
const together = (...numbers) =>
  `touch "$OUT/$PAWL_STEP"; for n in ${numbers.join(" ")}; do until [ -e "$OUT/step-$n" ]; do sleep 0.05; done; done`;

/** Four free steps, and a Claude Code with an API key. `needs` is shell that sets what its job would cost in full. */
function withClaude(needs) {
  const box = project({ plan: FOUR });
  box.script(
    "claude",
    `PAWL_STEP="step-$(grep -o 'Build part [0-9]' | head -1 | tr -cd 0-9)"
    until [ "$1" = --max-budget-usd ]; do shift; done
    echo "$PAWL_STEP $2" >> "$OUT/budgets"; ${together(1, 2, 3, 4)}; ${needs}
    if awk "BEGIN { exit !($2 < $usd) }"; then usd=$2 end=error_max_budget_usd; else end=success; ${WRITES}; fi
    echo '{"type":"system","subtype":"init","session_id":"'$$'","apiKeySource":"ANTHROPIC_API_KEY"}'
    echo '{"type":"result","subtype":"'$end'","result":"done","total_cost_usd":'$usd',"usage":{"input_tokens":1}}'`,
  );
  box.env.ANTHROPIC_API_KEY = "made-up-key";
  box.configure({ roles: { ...box.config.roles, coder: ["claude"] } });
  return box;
}

test("four coders that would each spend the whole budget share it", async () => {
  const box = withClaude("usd=1000");

  expect(await box.json("run", "feature.md")).toMatchObject({
    code: 3,
    data: { usage: { cost_usd: 50 }, decisions: [{ step: null, kind: "budget" }] },
  });
});

test("a coder that runs out of only its share carries on, and spends no attempt", async () => {
  const box = withClaude('usd=1; [ "$PAWL_STEP" != step-1 ] || usd=20');

  const { code, data } = await box.json("run", "feature.md");

  expect({ code, cost: data.usage.cost_usd }).toEqual({ code: 0, cost: 12.5 + 20 + 3 });
  expect(data.steps.map(({ attempts }) => attempts)).toEqual([1, 1, 1, 1]);
  expect(box.read("budgets", box.out).match(/^step-1 /gm)).toHaveLength(2);
});

test("a command agent is told its share, which is all that is left when it runs alone", async () => {
  const coder = `echo "$PAWL_BUDGET_USD" > "$PAWL_STEP.txt"; ${costs(10)}`;
  const box = project({ plan: planOf([], [1], [1]), coder });

  await box.pawl("run", "feature.md");

  expect([1, 2, 3].map((step) => Number(box.git("show", `pawl/feature:step-${step}.txt`)))).toEqual([50, 20, 20]);
});

test("an agent that says its cost only at the end is started no more often than the budget can pay for", async () => {
  const box = project({ plan: planOf([], [1], [1], [1], [1]), coder: `${WRITES}; ${costs(45)}` });

  expect(await box.json("run", "feature.md")).toMatchObject({
    code: 3,
    data: { usage: { cost_usd: 90 }, decisions: [{ kind: "budget" }] },
  });
});

test("steps still run side by side where the budget can pay for them", async () => {
  const coder = `[ "$PAWL_STEP" = step-1 ] || { ${together(2, 3, 4, 5)}; }; ${WRITES}; ${costs(9)}`;
  const box = project({ plan: planOf([], [1], [1], [1], [1]), coder });

  expect(await box.json("run", "feature.md")).toMatchObject({ code: 0, data: { usage: { cost_usd: 45 } } });
});
