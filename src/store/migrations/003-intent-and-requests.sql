ALTER TABLE errands RENAME TO background_runs;
ALTER TABLE handouts RENAME TO pulled_jobs;
ALTER TABLE bulletins RENAME TO worker_updates;
DROP INDEX handouts_by_worktree;
CREATE INDEX pulled_jobs_by_worktree ON pulled_jobs (worktree);

-- What people ask of a task's runner. They are carried out in order.
CREATE TABLE requests (
  id      INTEGER PRIMARY KEY AUTOINCREMENT,
  task_id INTEGER NOT NULL REFERENCES tasks,
  request TEXT NOT NULL,
  result  TEXT                    -- NULL while it is open
) STRICT;
CREATE INDEX open_requests ON requests (task_id) WHERE result IS NULL;
INSERT INTO requests (task_id, request) SELECT id, request FROM tasks WHERE request IS NOT NULL;
ALTER TABLE tasks DROP COLUMN request;

-- How a task is to be run moves into one place. A patch leaves out whatever is null.
UPDATE tasks SET
  record = json_patch(record, json_object(
    'delivery', NULL,
    'intent', json_object(
      'delivery', coalesce(
        (SELECT purpose ->> '$.delivery' FROM background_runs AS run
         WHERE run.name = tasks.name AND live AND state = 'executing.baselining' AND record ->> '$.delivery' = 'keep'),
        record ->> '$.delivery'),
      'follow', json_remove(rules -> '$.follow', '$.rounds'),
      'temporal', rules ->> '$.temporal',
      'pulled', json((SELECT purpose -> '$.pulled' FROM background_runs AS run WHERE run.name = tasks.name AND live))),
    'risk', CASE
      WHEN instr(record ->> '$.obstacle', 'Merging brings that back') THEN 'dropped-commits'
      WHEN instr(record ->> '$.obstacle', 'someone rewrote its branch') THEN 'rewritten-branch' END)),
  rules = json_patch(rules, json_object(
    'follow', NULL, 'temporal', NULL, 'followRounds', coalesce(rules ->> '$.follow.rounds', 0)));
UPDATE tasks SET record = json_patch(record, json_object(
  'insisted', NULL, 'consent', iif(record ->> '$.insisted', record ->> '$.risk', NULL)));
UPDATE background_runs SET purpose = json_remove(purpose, '$.delivery');

-- The steps of which a view shows more than the title. In a long plan, most are not among them.
CREATE INDEX details_to_show ON step_details (task_id)
WHERE record != '{}' OR spec -> 'tests' != '[]' OR spec -> 'checkpoints' != '[]' OR spec ->> 'added' IS NOT NULL;
