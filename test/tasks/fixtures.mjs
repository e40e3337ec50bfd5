/** One small task in each format. Each has the criteria in `WORDINGS`, in that order, unless it says otherwise. */
export const WORDINGS = ["A loan lasts 21 days", "A late return costs 50 cents a day", "A lost book blocks the card"];

const [first, second, third] = WORDINGS;
const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

export const FIXTURES = {
  native: {
    id: "LIB-4",
    file: "tasks/LIB-4.md",
    text: `---
id: LIB-4
title: Lend books
scope: [src/loans/**] # only the loans
acceptance:
  - ${first}
  - text: ${second}
    check: npm test -- fees
  - "${third}"
---
Members borrow books.

## Implementation notes
SECRET
`,
  },
  "agent-project": {
    id: "lend",
    file: "backlog/lend.md",
    text: `## lend: Lend books
- desc: Members borrow books.
- acceptance: ${first}
- acceptance: ${second}
- acceptance: ${third}
- notes: SECRET
`,
  },
  backlog: {
    id: "TASK-4",
    file: "backlog/tasks/task-4 - Lend-books.md",
    text: `---
id: TASK-4
title: Lend books
status: To Do
assignee: []
created_date: '2026-03-01'
labels: []
dependencies: []
---

## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
Members borrow books.
<!-- SECTION:DESCRIPTION:END -->

## Acceptance Criteria
<!-- AC:BEGIN -->
- [x] #1 ${first}
- [ ] #2 ${second}
- [ ] #3 ${third}
<!-- AC:END -->

## Definition of Done
<!-- DOD:BEGIN -->
- [ ] #1 Reviewed
<!-- DOD:END -->

## Implementation Notes

<!-- SECTION:NOTES:BEGIN -->
## Context
SECRET
<!-- SECTION:NOTES:END -->
`,
  },
  kiro: {
    id: "lend",
    file: ".kiro/specs/lend/requirements.md",
    text: `# Lend books

## Introduction

Members borrow books.

### Requirement 1: Loans

#### Acceptance Criteria

1. ${first}
2. ${second}
3. ${third}`,
  },
  speckit: {
    id: "004-lend",
    file: "specs/004-lend/spec.md",
    text: `# Feature Specification: Lend books

**Status**: Draft

### User Story 1 - Borrow (Priority: P1)

Members borrow books.

**Acceptance Scenarios**:

1. ${first}
2. ${second}
3. ${third}

### Edge Cases

- What if the library is shut?

## Review & Acceptance Checklist

- [x] SECRET
`,
  },
  openspec: {
    id: "add-loans",
    file: "openspec/changes/add-loans/specs/loans/spec.md",
    others: {
      "openspec/changes/add-loans/proposal.md": "# Change: Lend books\n\n## Why\nMembers borrow books.\n",
      "openspec/changes/add-loans/tasks.md": "- [x] SECRET\n",
    },
    text: `## ADDED Requirements

### Requirement: Loans
The library SHALL lend books.

#### Scenario: ${first}

#### Scenario: ${second}

#### Scenario: ${third}

## REMOVED Requirements

### Requirement: Deposits

#### Scenario: A deposit is taken
`,
  },
  taskmaster: {
    id: "4",
    file: ".taskmaster/tasks/tasks.json",
    text: json({
      master: {
        tasks: [
          {
            id: 4,
            title: "Lend books",
            description: "Members borrow books.",
            details: "<info added on 2026-03-01>\nSECRET\n</info added on 2026-03-01>",
            testStrategy: `1. ${first}\n2. ${second}\n3. ${third}`,
            subtasks: [{ id: 1, title: "SECRET", testStrategy: "SECRET" }],
          },
        ],
      },
    }),
  },
  "feature-list": {
    id: "lend-books",
    file: "feature_list.json",
    text: json([{ name: "Lend books", description: "Members borrow books.", steps: WORDINGS, notes: "SECRET" }]),
  },
  ralph: {
    id: "US-004",
    file: "scripts/ralph/prd.json",
    text: json({
      userStories: [
        {
          id: "US-004",
          title: "Lend books",
          description: "Members borrow books.",
          acceptanceCriteria: WORDINGS,
          notes: "SECRET",
        },
      ],
    }),
  },
  bmad: {
    id: "2.4",
    file: "docs/stories/2.4.lend.md",
    text: `# Story 2.4: Lend books

## Status

Review

## Story

Members borrow books.

## Acceptance Criteria

1. **AC1:** ${first}
2. **AC2:** ${second}
3. **AC3:** ${third}

## Tasks / Subtasks

- [x] SECRET

## A heading of the agent's own

SECRET

## QA Results

### Acceptance Criteria

- SECRET
`,
  },
  markdown: {
    id: "LIB-9",
    file: "docs/lending.md",
    text: `# Plans

## LIB-9: Lend books

Members borrow books.

### Plan

- [ ] SECRET

### Acceptance criteria

- ${first}
- ${second}
- ${third}

### Summary

SECRET
`,
  },
};

export function filesOf({ file, text, others }) {
  return { ...others, [file]: text };
}
