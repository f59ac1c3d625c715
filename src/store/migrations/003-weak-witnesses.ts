import { commandsOf, labelOf, type Step } from "../../plan/plan.ts";
import { weaknessOfCommand } from "../../proof/weakness.ts";
import type { Database } from "../database.ts";

/** Schema 2 does not say whether a command that fails without a step only looks at files. Its text tells. */
export function markWeakWitnesses(db: Database): void {
  const rows = db.all<{ task: number; anchor: string; spec: string; witness: string }>(
    `SELECT task_id AS task, anchor, spec, record ->> '$.proof.witness.name' AS witness
     FROM step_details WHERE witness IS NOT NULL`,
  );
  for (const { task, anchor, spec, witness } of rows) {
    const command = commandsOf(JSON.parse(spec) as Step).find((each) => labelOf(each) === witness);
    const weakness = command && weaknessOfCommand(command.run, "");
    if (!weakness) continue;
    db.run(
      "UPDATE step_details SET record = json_set(record, '$.proof.witness.weakness', ?) WHERE task_id = ? AND anchor = ?",
      weakness,
      task,
      anchor,
    );
  }
}
