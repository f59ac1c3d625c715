const json = (value) => `${JSON.stringify(value, null, 2)}\n`;
const needs = (id, type = "blocks") => ({ depends_on_id: id, type });

/** A small plan of each format. In each, two steps are to be built, and the second waits for the first. */
export const SAMPLES = {
  tugplan: {
    path: ".tugtool/tugplan-notes.md",
    anchors: ["step-1-1", "step-1-2"],
    text: `## Phase 1.0: Notes {#phase-1}

### Plan Metadata {#plan-metadata}

| Field | Value |
|---|---|
| Owner | Team |
| Status | draft |
| Last updated | 2026-01-05 |

### Phase Overview {#phase-overview}

Keep notes in files.

### Design Decisions {#design-decisions}

#### [D01] One file a note (DECIDED) {#d01}

Files are easy to back up.

### Execution Steps {#execution-steps}

#### Step 1: Storage {#step-1}

**References:** [D01]

##### Step 1.1: Save {#step-1-1}

**Commit:** \`feat: save notes\`
**References:** [D01], (#phase-overview)
**Tasks:**
- [ ] Write the file
**Tests:**
- [ ] A saved note exists
**Checkpoint:**
- [ ] \`test -f step-1-1.txt\` passes

##### Step 1.2: Load {#step-1-2}

**Depends on:** #step-1-1
**Commit:** \`feat: load notes\`
**References:** [D01]
**Tasks:**
- [ ] Read the file
**Tests:**
- [ ] Manual: open a note
**Checkpoint:**
- [ ] A note survives a round trip

### Deliverables {#deliverables}

- [ ] Notes can be kept
`,
  },
  steps: {
    path: "notes.md",
    anchors: ["step-1", "step-2"],
    text: `# Notes

## Steps

### 1. Save
**Status:** Not started

**Verify:** \`test -f step-1.txt\` succeeds

### 2. Load
**Status:** In progress
`,
  },
  superpowers: {
    path: "docs/plans/2026-01-05-notes.md",
    anchors: ["step-1", "step-2"],
    text: `# Notes Implementation Plan

### Task 1: Save

- [ ] **Step 1: Write the failing test**

Run:
\`\`\`bash
node --test missing.js
\`\`\`
Expected: FAIL

- [ ] **Step 2: Commit**

### Task 2: Load

- [ ] **Step 1: Read the file**
`,
  },
  speckit: {
    path: "specs/001-notes/tasks.md",
    anchors: ["step-1", "step-2"],
    text: `---
description: "Tasks for notes"
---

# Tasks: Notes

- [P] means that a task can run in parallel

## Phase 1: Setup

- [X] T001 Make the folder
- [ ] T002 [P] Write the file, in a way
  that wraps

## Phase 2: User Story 1 - Load (Priority: P1)

### Tests for User Story 1

- [ ] T002a [US1] Test the loader
`,
  },
  kiro: {
    path: ".kiro/specs/notes/tasks.md",
    anchors: ["step-1", "step-2"],
    text: `# Implementation Plan

- [ ] 1. Save
  - [ ] 1.1 Write the file
    - _Requirements: 1.1_
  - [ ]* 1.2 Write a property test

- [ ] 2. Load
  - Read the file
`,
  },
  openspec: {
    path: "openspec/changes/notes/tasks.md",
    anchors: ["step-1", "step-2"],
    text: "## 1. Save\n\n- [ ] 1.1 Write the file\n  - [ ] 1.1.1 保存\n\n## 2. Load\n\n* [ ] 2.1 Read the file\n",
  },
  groups: {
    path: "todos/notes/implementation-plan.md",
    anchors: ["step-1", "step-2"],
    text: "# Notes\n\n### Group 1: Save\n\n- [ ] **1.1** Write\n\n### Group 2: Load\n\n- [ ] **2.1** Read\n",
  },
  list: {
    path: "list.md",
    anchors: ["step-1", "step-2"],
    text: "# Notes\n\n## Steps\n\n1. Save\n   - [ ] Write the file\n2. Load\n   - [ ] Read the file\n",
  },
  checklist: {
    path: "todo.md",
    anchors: ["step-1", "step-2"],
    text: "# Notes\n\n- [ ] Save\n  - [ ] Write the file\n- [ ] Load\n",
  },
  taskmaster: {
    path: ".taskmaster/tasks/tasks.json",
    anchors: ["step-1", "step-2"],
    text: json({
      master: {
        tasks: [
          { id: 1, title: "Save", status: "in-progress", subtasks: [{ id: 1, title: "Write", status: "pending" }] },
          { id: 2, title: "Load", dependencies: [1], status: "pending", details: "Read the file." },
        ],
      },
    }),
  },
  beads: {
    path: ".beads/issues.jsonl",
    anchors: ["n-1.1", "n-2"],
    text: [
      { id: "n-1", title: "Storage", status: "open", issue_type: "epic" },
      { id: "n-1.1", title: "Save", status: "in_progress", dependencies: [needs("n-1", "parent-child")] },
      { _type: "memory", key: "style", value: "Be brief" },
      { id: "n-9", title: "Gone", status: "tombstone" },
      { id: "n-2", title: "Load", status: "open", dependencies: [needs("n-1"), needs("n-9"), needs("x", "related")] },
    ]
      .map((record) => `${JSON.stringify(record)}\n`)
      .join(""),
  },
  ralph: {
    path: "scripts/ralph/prd.json",
    anchors: ["US-002", "US-001"],
    text: json({
      project: "Notes",
      userStories: [
        { id: "US-001", title: "Load", acceptanceCriteria: ["Typecheck passes"], priority: 2, passes: false },
        { id: "US-002", title: "Save", acceptanceCriteria: ["A note is kept"], priority: 1, passes: false },
      ],
    }),
  },
  cursor: {
    path: ".cursor/plans/notes_1a2b.plan.md",
    anchors: ["save", "load"],
    text: `---
name: Notes
overview: Keep notes in files.
todos:
  - id: save
    content: "Save: one file a note"
    status: in_progress
  - id: load
    content: Load a note
    status: pending
    dependencies:
      - save
---

# Notes

## 1. Files
They are easy to back up.
`,
  },
  gsd: {
    path: ".planning/phases/01-notes/01-01-PLAN.md",
    anchors: ["step-1", "step-2"],
    text: `<objective>
Keep notes in files.
</objective>

<tasks>
<task type="auto">
  <name>Task 1: Save a note</name>
  <action>Write it if size < limit && it is new.</action>
  <done>A note is kept.</done>
</task>

<task type="auto" tdd="true">
  <name>Task 2: Load a note</name>
  <verify>The note comes back</verify>
</task>
</tasks>
`,
  },
  execplan: {
    path: "plans/notes.md",
    anchors: ["step-1", "step-2"],
    text: `# Notes

## Progress
- [ ] (2026-01-05 10:00Z) Save a note
- [ ] Load a note

## Plan of Work
### Milestone 1: Files
### Milestone 2: Search
`,
  },
};

/** A plan's text with every mark and status blanked, for seeing that nothing else changed. */
export function unmarked(text) {
  return text
    .replace(/\[[ \u00a0]?[^\]]?\ufe0f?[ \u00a0]?\]/gu, "[]")
    .replace(/\r?\n {4}status:.*/g, "")
    .replace(/(?<=^\s*status:[^\S\r\n]+)\S.*| status="done"/gm, "")
    .replace(/"(?:status|passes)"\s*:\s*(?:"[^"]*"|\w+)(?:, ?)?/g, "")
    .replace(/(?<=Status\**:\**[^\S\r\n]+[*`]{0,2})(?:✅ )?(?:Not\sstarted|In\sprogress|Complete)/gi, "");
}

export function backlogTask(number, { status = "To Do", needs = [] } = {}) {
  return `---
id: TASK-${number}
title: 'Part ${number}: notes'
status: ${status}
assignee: []
dependencies: [${needs.map((each) => `task-${each}`)}]
---

## Acceptance Criteria
<!-- AC:BEGIN -->
- [ ] #1 A note is kept
<!-- AC:END -->

## Implementation Plan
1. Write the file
`;
}
