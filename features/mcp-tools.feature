Feature: Calling tools

  Background:
    Given a skein with the strands:
      | id        | status   | depends on | labels | assignee | notes |
      | br-a      |          | br-b       | api    | ann      | N     |
      | br-b      |          |            |        |          |       |
      | br-closed | closed   |            |        |          |       |
      | br-parked | deferred |            |        |          |       |

  @core @TOOL-1
  Scenario: The tools declare their arguments
    Then the tools declare:
      | tools                    | arguments                                                          |
      | ready, list              | labels, assignee, type, priority                                   |
      | list                     | status, all                                                        |
      | search                   | text                                                               |
      | show, dep_list, dep_tree | id                                                                 |
      | create                   | title, description, type, priority, labels, slug, assignee, deps   |
      | update                   | id, title, description, design, acceptance_criteria, notes, status |
      | update                   | priority, type, assignee, external_ref, add_labels, remove_labels  |
      | close                    | ids, reason, force                                                 |
      | reopen, undefer          | ids                                                                |
      | defer                    | ids, until                                                         |
      | comment                  | id, text                                                           |
      | dep_add, dep_remove      | id, target, type                                                   |
      | delete                   | ids, force                                                         |
      | import                   | jsonl                                                              |

  @extended @TOOL-4 @PAGE-1 @PAGE-2 @PAGE-4 @REPORT-3 @REPORT-4
  Scenario: The tools declare their further arguments
    Then the tools declare:
      | tools                        | arguments                                              |
      | ready, list, search, blocked | limit, cursor, detail                                  |
      | export                       | limit, cursor                                          |
      | create                       | design, acceptance_criteria, notes, parent, blocked_by |
      | update                       | append_notes, clear                                    |
      | import                       | keep_newer, dry_run                                    |

  @core @TOOL-1 @TOOL-2
  Scenario Outline: With no connection, braid_<tool> saves its change and says offline
    Given the file "in.jsonl" holds '{"id": "br-n", "title": "T", "status": "open"}'
    When I call braid_<tool> with <arguments>
    Then the result has <result>
    And the result has {"sync": "offline"}
    And the export <effect>

    Examples:
      | tool       | arguments                          | result                                                                              | effect                      |
      | create     | {"title": "New"}                   | {"title": "New"}                                                                    | contains "New"              |
      | update     | {"id": "br-a", "title": "New"}     | {"id": "br-a", "title": "New"}                                                      | contains "New"              |
      | close      | {"ids": ["br-a"]}                  | {"closed": [{"id": "br-a", "status": "closed"}]}                                    | contains "closed_at"        |
      | reopen     | {"ids": ["br-closed"]}             | {"reopened": [{"id": "br-closed", "status": "open"}]}                               | lacks '"closed"'            |
      | defer      | {"ids": ["br-a"], "until": "7d"}   | {"deferred": [{"id": "br-a", "status": "deferred"}]}                                | contains "defer_until"      |
      | undefer    | {"ids": ["br-parked"]}             | {"undeferred": [{"id": "br-parked", "status": "open"}]}                             | lacks "deferred"            |
      | comment    | {"id": "r-a", "text": "New"}       | {"issue_id": "br-a", "comment": {"id": "~^c-", "text": "New"}}                      | contains "New"              |
      | dep_add    | {"id": "br-a", "target": "closed"} | {"issue": "(any)", "key": "br-closed:blocks", "cycles": []}                         | contains "br-closed:blocks" |
      | dep_remove | {"id": "br-a", "target": "br-b"}   | {"id": "br-a", "dependencies": "(absent)"}                                          | lacks "br-b:blocks"         |
      | delete     | {"ids": ["br-b"], "force": true}   | {"deleted": ["br-b"], "dangling": [{"deleted_id": "br-b", "dependents": ["br-a"]}]} | lacks '"id":"br-b"'         |
      | import     | {"jsonl": "${file:in.jsonl}"}      | {"imported": 1, "skipped": 0}                                                       | contains "br-n"             |

  @extended @TOOL-2 @TOOL-3
  Scenario Outline: A call that changes nothing does not claim to be confirmed
    When I call <call>
    Then the result has {"sync": "offline", "warnings": "(absent)"}
    And nothing has changed

    Examples:
      | call                                                |
      | braid_close with {"ids": ["br-closed"]}             |
      | braid_dep_add with {"id": "br-a", "target": "br-b"} |

  @extended @TOOL-4
  Scenario: A strand is born with all its prose
    When I call braid_create with {"title": "T", "design": "G", "acceptance_criteria": "C", "notes": "N"}
    Then strand "${id}" has {"design": "G", "acceptance_criteria": "C", "notes": "N"}

  @extended @TOOL-4
  Scenario: Optional fields are cleared by name
    When I call braid_update with {"id": "br-a", "clear": ["assignee", "notes"]}
    Then strand "br-a" has {"assignee": "(absent)", "notes": "(absent)", "labels": ["api"]}
    When I call braid_update with {"id": "br-a", "clear": ["title"]}
    Then it is refused, saying "clear"

  @extended @ARG-1
  Scenario: Blanks do not clear, set or filter
    When I call braid_update with:
      """
      {"id": "br-a", "priority": 1, "title": "", "notes": "", "assignee": null, "status": "", "type": null, "add_labels": [], "clear": ""}
      """
    Then strand "br-a" has {"priority": 1, "title": "Untitled", "notes": "N", "assignee": "ann", "status": "open"}
    When I call braid_list with {"assignee": "", "labels": [], "priority": null, "status": "", "all": "", "limit": "", "cursor": "", "detail": null}
    Then it lists "br-a, br-b, br-parked"
    When I call braid_create with {"title": "T", "priority": "", "type": "", "slug": "", "parent": "", "deps": [], "labels": null}
    Then the result has {"id": "~^br-[0-9a-z]{8}$", "priority": 2, "issue_type": "task", "dependencies": "(absent)"}

  @extended @ARG-1
  Scenario: An update of only blanks explains how to clear
    When I call braid_update with {"id": "br-a", "assignee": "", "notes": null}
    Then it is refused, saying "clear"

  @extended @ARG-2
  Scenario Outline: Values are read by their declared type
    When I call <call>
    Then the result has <result>

    Examples:
      | call                                                                    | result                                                |
      | braid_create with {"title": "T", "priority": "1"}                       | {"priority": 1}                                       |
      | braid_create with {"title": "T", "labels": "solo"}                      | {"labels": ["solo"]}                                  |
      | braid_create with {"title": "[1]", "notes": "null", "assignee": "true"} | {"title": "[1]", "notes": "null", "assignee": "true"} |
      | braid_list with {"all": "true", "limit": "3"}                           | {"count": 3, "total": 4}                              |
      | braid_list with {"all": "false"}                                        | {"total": 3}                                          |
      | braid_list with {"priority": 2}                                         | {"total": 3}                                          |
      | braid_list with {"priority": "[0, 1]"}                                  | {"total": 0}                                          |
      | braid_list with {"priority": ["2"]}                                     | {"total": 3}                                          |
      | braid_close with {"ids": "br-a"}                                        | {"closed": [{"id": "br-a"}]}                          |

  @extended @ARG-2
  Scenario: An array may arrive as JSON text
    When I call braid_close with {"ids": "[\"br-a\", \"br-b\"]"}
    Then the result has {"closed": [{"id": "br-a"}, {"id": "br-b"}]}

  @extended @ARG-3
  Scenario Outline: An unknown argument is refused, with the known ones
    When I call <call>
    Then it is refused, saying <names>

    Examples:
      | call                                                          | names                         |
      | braid_create with {"title": "T", "author": "someone"}         | "author", "title", "labels"   |
      | braid_comment with {"id": "br-a", "text": "x", "author": "x"} | "author", "text"              |
      | braid_list with {"label": "api"}                              | "labels", "assignee", "limit" |
      | braid_dep_cycles with {"id": "br-a"}                          | "id"                          |

  @extended @ARG-3
  Scenario: The argument that one host adds is ignored
    When I call braid_close with {"ids": ["br-a"], "wait_for_previous": true}
    Then strand "br-a" has {"status": "closed"}

  @extended @ARG-4
  Scenario Outline: A missing or unreadable argument is named
    When I call <call>
    Then it is refused, saying "<name>"

    Examples:
      | call                                                 | name   |
      | braid_create                                         | title  |
      | braid_close with {"ids": []}                         | ids    |
      | braid_comment with {"id": "br-a", "text": null}      | text   |
      | braid_close with {"ids": ["br-a"], "force": "maybe"} | force  |
      | braid_list with {"limit": "many"}                    | limit  |
      | braid_list with {"detail": "some"}                   | detail |
      | braid_create with {"title": {"text": "T"}}           | title  |
