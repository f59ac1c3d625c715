-- What a task goes on with while the user's checkout is on another branch than the one that it was started from.
CREATE TABLE task_inputs (
  task_id INTEGER PRIMARY KEY REFERENCES tasks (id),
  branch TEXT NOT NULL,
  settings TEXT
) STRICT;
