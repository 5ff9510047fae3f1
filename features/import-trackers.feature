@extended
Feature: Importing from other trackers

  Background:
    Given a skein

  Rule: A file is known by its shape

    @FORMAT-1
    Scenario Outline: <format>
      Given the file "in" holds '<text>'
      When I run `braid import in`
      Then the diagnostics contain "<name>"
      And the skein holds "<id>"
      When I call braid_import with {"jsonl": "${file:in}"}
      Then the result has {"format": "<format>", "unchanged": 1}

      Examples:
        | format      | name        | id     | text                                                           |
        | jsonl       | JSONL       | br-a   | {"id": "br-a", "title": "T", "number": 1, "tasks": []}         |
        | json_array  | array       | br-a   | [${U+000A}{"id": "br-a",${U+000A}"title": "T"}]                |
        | github      | GitHub      | gh-7   | [{"number": 7, "title": "T"}]                                  |
        | github      | GitHub      | gh-7   | {"url": "https://example.org/o/r/issues/7", "title": "T"}      |
        | github      | GitHub      | gh-7   | [{"number": "7", "title": "T"}]                                |
        | task_master | Task Master | tm-1   | {"tasks": [{"id": 1.0, "title": "T"}]}                         |
        | task_master | Task Master | tm-1   | {"tasks": [{"id": 1, "title": "T"}]}                           |
        | task_master | Task Master | tm-1   | {${U+000A}"master": {"tasks": [{"id": "1", "title": "T"}]}}    |
        | backlog_md  | Backlog.md  | task-1 | ---${U+000A}id: TASK-1${U+000A}title: T${U+000A}---            |

    @FORMAT-1 @FILE-9
    Scenario: PowerShell's UTF-16 is read
      Given the UTF-16LE file "in" holds '${U+FEFF}[{"number": 7, "title": "Größe"}]${U+000D}${U+000A}'
      When I run `braid import in`
      Then strand "gh-7" has {"title": "Größe"}

    @FORMAT-1 @IMPORT-3 @FILE-4
    Scenario: An array's records are read as lines are
      When I run `braid import - --json` with the input:
        """
        [{"id": "br-a", "title": "A", "body": "Text", "createdAt": "2026-02-03T00:00:00Z", "blockedBy": ["br-b"]},
         {"id": "br-b", "title": "B", "status": "done"},
         {"id": "br-c", "status": "tombstone"}]
        """
      Then the result has {"imported": 2, "skipped": 1}
      And strand "br-a" has {"description": "Text", "created_at": "2026-02-03T00:00:00Z", "dependencies": {"br-b:blocks": {}}}
      And strand "br-b" has {"status": "closed"}

    @FORMAT-2
    Scenario Outline: Another format is refused, with those that are known
      Given the file "folder/in" holds '<text>'
      When I run `braid import <path>`
      Then it is refused, saying "beads" and "gh issue list" and "Task Master" and "Backlog.md"

      Examples:
        | path      | text                                  |
        | folder/in | id,title${U+000A}1,Dig                |
        | folder/in | {"issues": [{"key": "A-1"}]}          |
        | folder/in | {${U+000A}"issues": []${U+000A}}      |
        | folder/in | [{"key": "A-1"}]                      |
        | folder/in | [tool]                                |
        | folder    | text                                  |

    @FORMAT-2 @IMPORT-2
    Scenario Outline: One bad issue refuses the file, and is named
      Given the file "in" holds '<text>'
      When I run `braid import in`
      Then it is refused, saying <words>

      Examples:
        | text                                                                  | words                     |
        | [{"number": 1, "title": "T"}, {"number": 2}]                          | "item 2" and "title"      |
        | [{"number": 1, "title": "T"},${U+000A}{"number": 2                    | "line 2"                  |
        | {"tasks": [{"id": 1, "title": "T", "subtasks": [{"id": 1}]}]}         | "task 1" and "subtask 1"  |
        | {${U+000A}"tasks": [${U+000A}<<<<<<< HEAD                             | "conflict" and "line 3"   |
        | ---${U+000A}id: task-1${U+000A}title: a: b${U+000A}---                | "line 3" and "YAML"       |

    @FORMAT-2 @SECRET-4
    Scenario Outline: No format brings the doc id in
      Given the file "in" holds '<text>'
      When I run `braid import in`
      Then it is refused

      Examples:
        | text                                                    |
        | [{"number": 1, "title": "${doc_id}"}]                   |
        | {"tasks": [{"id": 1, "title": "T", "${doc_id}": 1}]}    |
        | ---${U+000A}id: a-1${U+000A}title: ${doc_id}${U+000A}--- |

  Rule: Each tracker's meaning is kept

    @GITHUB-1 @BRING-1
    Scenario: GitHub
      When I run `braid import - --json` with the input:
        """
        [{"number": 10, "title": "Crash", "body": "One\r\ntwo", "state": "OPEN", "url": "https://example.org/o/r/issues/10",
          "createdAt": "2026-01-01T00:00:00Z", "updatedAt": "2026-01-03T00:00:00Z", "closedAt": null, "author": {"login": "ann"},
          "assignees": [{"login": "bob"}, {"login": "cy"}], "labels": [{"name": "bug"}], "milestone": {"title": "One"},
          "comments": [{"author": {"login": "cy"}, "body": "Me too", "createdAt": "2026-01-02T00:00:00Z"}], "isPinned": true,
          "parent": {"number": 2}, "blockedBy": {"nodes": [{"number": 9}, {"number": 1, "url": "https://example.org/o/x/issues/1"}]}},
         {"number": 9, "title": "Old", "state": "CLOSED", "stateReason": "NOT_PLANNED", "closedAt": "2026-01-02T00:00:00Z", "author": null},
         {"number": 2, "title": "Bare"}]
        """
      Then the result has {"dropped_fields": {"isPinned": 1, "assignees after the first": 1, "edges to other repositories": 1}}
      And strand "gh-10" has:
        """
        {"title": "Crash", "description": "One\ntwo", "status": "open", "issue_type": "bug", "assignee": "bob", "created_by": "ann",
         "labels": ["bug", "milestone:One"], "external_ref": "https://example.org/o/r/issues/10", "updated_at": "2026-01-03T00:00:00Z",
         "dependencies": {"gh-2:parent-child": {}, "gh-9:blocks": {}, "gh-1:blocks": "(absent)"}}
        """
      And strand "gh-9" has {"status": "closed", "close_reason": "not planned", "closed_at": "2026-01-02T00:00:00Z"}
      And `braid log --by cy` has {"changes": [{"summary": "~Me too", "time": "~^2026-01-02"}]}
      When I run `braid list --all`
      Then it lists "gh-2, gh-9, gh-10"

    @TASKS-1 @BRING-1
    Scenario: Task Master
      Given the file ".taskmaster/tasks/tasks.json" holds:
        """
        {"master": {"tasks": [
           {"id": 1, "title": "First", "status": "done", "details": "How", "testStrategy": "Test", "description": null},
           {"id": "2", "title": "Second", "status": "pending", "priority": "high", "dependencies": [1], "subtasks": [
             {"id": 1, "title": "One", "status": "in-progress"},
             {"id": 2, "title": "Two", "status": "deferred", "dependencies": [1, "10.1"], "priority": "low"},
             {"id": 2, "title": "Two again", "status": "cancelled", "dependencies": [10]}]},
           {"id": 10, "title": "Tenth", "status": "blocked", "subtasks": [{"id": 1, "title": "Last", "status": "review"}]}]},
         "new ui": {"tasks": [{"id": 1, "title": "Other", "dependencies": ["the-slug"]}, {"id": "the-slug", "title": "Slug"}]}}
        """
      When I run `braid import .`
      Then the diagnostics contain "tm-2.2-copy2"
      And strand "tm-1" has {"status": "closed", "design": "How", "acceptance_criteria": "Test"}
      And strand "tm-2" has {"status": "open", "priority": 1, "dependencies": {"tm-1:blocks": {}}}
      And strand "tm-2.1" has {"status": "in_progress", "priority": 1, "dependencies": {"tm-2:parent-child": {}}}
      And strand "tm-2.2" has {"status": "deferred", "priority": 3, "dependencies": {"tm-2.1:blocks": {}, "tm-10.1:blocks": {}}}
      And strand "tm-2.2-copy2" has {"status": "closed", "close_reason": "cancelled", "dependencies": {"tm-10:blocks": {}}}
      And strand "tm-10" has {"status": "blocked"}
      And strand "tm-10.1" has {"status": "in_progress"}
      And strand "tm-new-ui-1" has {"labels": ["new ui"], "dependencies": {"tm-new-ui-the-slug:blocks": {}}}

    @BACKLOG-1 @BRING-1
    Scenario: Backlog.md
      Given the file "backlog/tasks/back-200 - New.md" holds:
        """
        ---
        id: BACK-200
        title: >-
          A long title
          on two lines
        status: To do
        assignee: [@ann]
        reporter: @bob
        created_date: '2025-09-06 21:22'
        labels: [api]
        priority: High
        dependencies:
          - task-024.10
        parent_task_id: Back-1
        ordinal: 5
        ---

        ## Description

        What it is.

        ## Acceptance Criteria
        <!-- AC:BEGIN -->
        - [ ] #1 It works
        <!-- AC:END -->

        ## Implementation Plan

        How.

        ## Risks

        Some.
        """
      And the file "backlog/tasks/readme.md" holds "# Tasks"
      And the file "backlog/docs/doc-1.md" holds "---${U+000A}id: doc-1${U+000A}title: Doc${U+000A}---"
      And the file "backlog/tasks/a.md" holds "---${U+000D}${U+000A}id: back-1${U+000D}${U+000A}title: 1.10${U+000D}${U+000A}status: QA${U+000D}${U+000A}---"
      And the file "backlog/completed/a.md" holds "---${U+000A}id: BACK-24.10${U+000A}title: T${U+000A}status: Won't Do${U+000A}---"
      And the file "backlog/drafts/a.md" holds "---${U+000A}id: DRAFT-1${U+000A}title: T${U+000A}status: To Do${U+000A}---"
      And the file "backlog/archive/tasks/a.md" holds "---${U+000A}id: back-1${U+000A}title: T${U+000A}status: To Do${U+000A}---"
      When I run `braid import backlog --json`
      Then the result has {"imported": 5, "ignored": 1, "dropped_fields": {"ordinal": 1}}
      And strand "back-200" has:
        """
        {"title": "A long title on two lines", "status": "open", "assignee": "ann", "created_by": "bob", "priority": 1,
         "created_at": "~^2025-09-06T21:22", "labels": ["api"], "description": "What it is.\n\n## Risks\n\nSome.",
         "acceptance_criteria": "- [ ] #1 It works", "design": "How.",
         "dependencies": {"back-24.10:blocks": {}, "back-1:parent-child": {}}}
        """
      And strand "back-1" has {"title": "1.10", "status": "QA"}
      And strand "back-24.10" has {"status": "closed", "close_reason": "Won't Do"}
      And strand "draft-1" has {"status": "deferred"}
      And strand "back-1-copy2" has {"status": "closed", "close_reason": "archived"}

  Rule: Importing again updates

    Background:
      Given the file "first" holds:
        """
        [{"number": 1, "title": "One", "body": "Text", "state": "OPEN", "labels": [{"name": "gone"}], "assignees": [{"login": "ann"}]},
         {"number": 2, "title": "Two", "state": "OPEN", "assignees": []},
         {"number": 3, "title": "Three", "state": "OPEN"}]
        """
      And I have run `braid import first`

    @BRING-2
    Scenario: What was done here stays
      Given I have run `braid update gh-1 -p 0 --notes Mine --add-label local`
      And I have run `braid comment gh-1 "A local comment"`
      And I have run `braid dep add gh-1 gh-3`
      And I have run `braid claim gh-2`
      And I have run `braid defer gh-3`
      When I run `braid import first --json`
      Then the result has {"unchanged": 3, "warnings": "(absent)"}
      When I run `braid import -` with the input:
        """
        [{"number": 1, "title": "Renamed", "body": "Text", "state": "CLOSED", "labels": [{"name": "new"}], "assignees": []}]
        """
      Then strand "gh-1" has:
        """
        {"title": "Renamed", "status": "closed", "labels": ["local", "new"], "assignee": "(absent)",
         "priority": 0, "notes": "Mine", "dependencies": {"gh-3:blocks": {}}}
        """
      And the export contains "A local comment"

    @BRING-2
    Scenario: A file that has not changed undoes nothing
      Given I have run `braid update gh-1 --title Mine -d Mine --remove-label gone --assignee zoe`
      And I have run `braid close gh-2`
      When I run `braid import first`
      Then nothing has changed

    @BRING-2
    Scenario Outline: Where both sides changed a field
      Given I have run `braid update gh-1 -d Mine`
      And the file "second" holds '[{"number": 1, "title": "One more", "body": "Theirs"}]'
      When I run `braid import second <flag>`
      Then the diagnostics contain "description has changed both here and in the file"
      And strand "gh-1" has {"title": "One more", "description": "<kept>"}
      Given I have run `braid update gh-1 -d Again`
      When I run `braid import second --keep-newer`
      Then strand "gh-1" has {"description": "Again"}

      Examples:
        | flag         | kept   |
        |              | Theirs |
        | --keep-newer | Mine   |

    @BRING-2
    Scenario: An issue closes, reopens, and has a comment edited
      Given the file "closed" holds '[{"number": 3, "title": "Three", "state": "CLOSED", "comments": [{"body": "Teh", "createdAt": "2026-01-01T00:00:00Z"}]}]'
      And the file "open" holds '[{"number": 3, "title": "Three", "state": "OPEN", "comments": [{"body": "The", "createdAt": "2026-01-01T00:00:00Z"}]}]'
      And I have run `braid close gh-3 --reason Mine`
      When I run `braid import closed`
      Then strand "gh-3" has {"status": "closed", "close_reason": "Mine"}
      When I run `braid import open`
      Then strand "gh-3" has {"status": "open"}
      And the export lacks "Teh"

    @BRING-2
    Scenario: A file with fewer fields takes nothing away
      Given I have run `braid close gh-1`
      When I call braid_import with {"jsonl": "[{\"number\": 1, \"title\": \"One\"}]"}
      Then nothing has changed

    @BRING-2
    Scenario: An edge that an import added goes when the file drops it
      Given the file "a" holds '{"tasks": [{"id": 1, "title": "A"}, {"id": 2, "title": "B", "dependencies": []}]}'
      And the file "b" holds '{"tasks": [{"id": 1, "title": "A"}, {"id": 2, "title": "B", "dependencies": [1]}]}'
      And I have run `braid import a`
      And I have run `braid import b`
      Then the blocked strands are "tm-2"
      When I run `braid import a`
      Then the blocked strands are ""

    @BRING-3 @BRING-4
    Scenario: A second project needs a prefix of its own
      Given the file "second" holds '[{"number": 1, "title": "Other"}, {"number": 2, "title": "Else", "parent": {"number": 1}}]'
      When I run `braid import second`
      Then it is refused, saying "another project's" and "gh-1" and "--prefix"
      When I run `braid import second --prefix gh`
      Then it is refused, saying "another project's"
      When I run `braid import second --prefix web`
      Then strand "web-2" has {"dependencies": {"web-1:parent-child": {}}}
      And strand "gh-1" has {"title": "One"}
      When I run `braid import second --overwrite`
      Then strand "gh-1" has {"title": "Other"}

    @BRING-4
    Scenario: Another repository is another project, whatever its titles
      Given the file "a" holds '[{"url": "https://example.org/o/a/issues/1", "title": "One"}]'
      And the file "b" holds '[{"url": "https://example.org/o/b/issues/1", "title": "One"}, {"number": 2, "title": "Two"}]'
      And I have run `braid import a`
      When I run `braid import b`
      Then it is refused, saying "another project's"

    @BRING-4
    Scenario: One title in common does not make it the same project, and two of three do
      Given the file "half" holds '[{"number": 1, "title": "One"}, {"number": 2, "title": "Else"}]'
      And the file "most" holds '[{"number": 1, "title": "One"}, {"number": 2, "title": "Else"}, {"number": 3, "title": "Three"}]'
      When I run `braid import half --prefix gh`
      Then it is refused, saying "another project's"
      When I run `braid import most`
      Then the diagnostics contain "other issues than before" and "gh-2"

    @BRING-4
    Scenario: Titles that were changed here do not make it another project
      Given I have run `braid update gh-1 gh-2 gh-3 --title Changed -d Changed`
      When I run `braid import first --json`
      Then the result has {"unchanged": 3}

    @BRING-3
    Scenario: Records keep their own ids
      Given the file "in" holds '{"id": "bd-1", "title": "T"}'
      When I run `braid import in --prefix web`
      Then it is refused, saying "prefix"
