Feature: Importing

  Background:
    Given a skein with the strands:
      | id   | title | labels | notes | comment | depends on |
      | br-a | Old   | old    | Old   | Old     | br-b       |
      | br-b | Other |        |       |         |            |

  @core @IMPORT-1
  Scenario Outline: A record replaces the strand of its id
    Given the file "in.jsonl" holds:
      """
      {"id":"br-a","title":"New","status":"blocked","priority":1,"issue_type":"bug","created_at":"2021-01-01T00:00:00Z","created_by":"bo","updated_at":"2021-01-02T00:00:00Z","labels":["new"]}
      {"id":"other-7","title":"Added","status":"open"}
      """
    When I <import>
    Then the skein holds "br-a, br-b, other-7"
    And strand "br-a" is:
      """
      {"id":"br-a","title":"New","status":"blocked","priority":1,"issue_type":"bug","created_at":"2021-01-01T00:00:00Z","created_by":"bo","updated_at":"2021-01-02T00:00:00Z","labels":["new"]}
      """

    Examples:
      | import                                               |
      | run `braid import in.jsonl`                          |
      | call braid_import with {"jsonl": "${file:in.jsonl}"} |

  Scenario Outline: One bad record spoils the file, and its line is named
    Given the file "in.jsonl" holds:
      """
      {"id": "br-a", "title": "Changed", "status": "open"}
      {"id": "br-new", "title": "New", "status": "open"}
      <bad>
      {"id": "br-last", "title": "Last", "status": "open"}
      """
    When I run `braid import in.jsonl`
    Then it is refused, saying "line 3"
    When I call braid_import with {"jsonl": "${file:in.jsonl}"}
    Then it is refused, saying "line 3"

    @core @IMPORT-2
    Examples:
      | bad                                            |
      | {"id": "br-x", "title":                        |
      | {"title": "No id", "status": "open"}           |
      | {"id": "br-x", "status": "open"}               |
      | {"id": "br:x", "title": "T", "status": "open"} |
      | {"id": "br x", "title": "T", "status": "open"} |

    @extended @IMPORT-2
    Examples:
      | bad                                                   |
      | 42                                                    |
      | {"id": "br-x", "title": " "}                          |
      | {"id": "br-x", "title": "T", "priority": "urgent"}    |
      | {"id": "br-x", "title": "T", "created_at": "Tuesday"} |

  Scenario Outline: A tombstone is skipped, and leaves an existing strand alone
    Given the file "in.jsonl" holds:
      """
      {"id": "br-a", <fields>}
      {"id": "br-dead", <fields>}
      """
    When I run `braid import in.jsonl`
    Then the output is "imported 0 strands (skipped 2 tombstones) from in.jsonl"
    And nothing has changed
    When I call braid_import with {"jsonl": "${file:in.jsonl}"}
    Then the result has {"imported": 0, "skipped": 2}
    And nothing has changed

    @core @IMPORT-3
    Examples:
      | fields                                                               |
      | "title": "T", "status": "tombstone"                                  |
      | "title": "T", "status": "open", "deleted_at": "2021-01-01T00:00:00Z" |
      | "title": "T", "status": "closed", "delete_reason": "duplicate"       |
      | "title": "T", "status": "open", "deleted_by": "bo"                   |

    @extended @IMPORT-7
    Examples:
      | fields                          |
      | "status": "tombstone"           |
      | "title": "", "deleted_by": "bo" |

  @core @IMPORT-3 @CMD-11
  Scenario: Empty markers make no tombstone, and an edge to a tombstone blocks nothing
    Given the file "in.jsonl" holds:
      """
      {"id": "br-dead", "title": "T", "status": "tombstone"}
      {"id": "br-live", "title": "tombstone", "status": "open", "deleted_at": "", "delete_reason": "", "deleted_by": null, "created_at": "2021-01-01T00:00:00Z", "dependencies": [{"issue_id": "br-live", "depends_on_id": "br-dead", "type": "blocks"}]}
      """
    When I run `braid import in.jsonl`
    Then the output is "imported 1 strands (skipped 1 tombstone) from in.jsonl"
    And the skein holds "br-a, br-b, br-live"
    And the ready strands are "br-b, br-live"

  @core @IMPORT-4 @IMPORT-6 @CMD-11
  Scenario: A beads record keeps its edges, comments, times and priority
    Given the file "beads.jsonl" holds:
      """
      {"id": "bd-1.2", "title": "T", "status": "open", "priority": 7, "created_at": "2021-03-04T05:06:07.12345-05:00", "updated_at": "2021-03-05T00:00:00+00:00", "dependencies": [{"issue_id": "bd-1.2", "depends_on_id": "br-b", "type": "blocks", "created_at": "2021-03-04T12:00:00Z", "created_by": "bo"}], "comments": [{"id": "note-1", "issue_id": "bd-1.2", "author": "cy", "text": "Hi", "created_at": "2021-03-04T13:00:00.5Z"}]}
      """
    When I run `braid import beads.jsonl`
    Then the output is "imported 1 strands from beads.jsonl"
    And strand "bd-1.2" has:
      """
      {"priority": 7, "created_at": "2021-03-04T05:06:07.12345-05:00", "updated_at": "2021-03-05T00:00:00+00:00",
       "dependencies": {"br-b:blocks": {"depends_on_id": "br-b", "type": "blocks", "created_at": "2021-03-04T12:00:00Z", "created_by": "bo"}},
       "comments": {"note-1": {"id": "note-1", "author": "cy", "text": "Hi", "created_at": "2021-03-04T13:00:00.5Z"}}}
      """
    And the blocked strands are "br-a, bd-1.2"

  @core @IMPORT-5
  Scenario: What is missing is filled in
    Given the file "in.jsonl" holds '{"id": "br-n", "title": "T", "status": "completed"}'
    When I run `braid import in.jsonl`
    Then strand "br-n" has:
      """
      {"status": "closed", "priority": 2, "issue_type": "task", "created_by": "unknown", "created_at": "(any)", "updated_at": "(any)"}
      """

  @extended @IMPORT-8
  Scenario: Missing times never come from the clock
    Given the file "in.jsonl" holds:
      """
      {"id": "br-1", "title": "T", "created_at": "2021-01-01T00:00:00Z", "depends_on": ["br-b"], "comments": [{"id": "c-1", "text": "Hi"}]}
      {"id": "br-2", "title": "T", "updated_at": "2022-02-02T00:00:00Z"}
      {"id": "br-3", "title": "T", "status": "closed", "closed_at": "2023-03-03T00:00:00Z"}
      {"id": "br-4", "title": "T"}
      """
    When I run `braid import in.jsonl`
    Then strand "br-1" has:
      """
      {"updated_at": "~^2021-01-01T00:00:00",
       "dependencies": {"br-b:blocks": {"created_at": "~^2021-01-01T00:00:00", "created_by": "unknown"}},
       "comments": {"c-1": {"created_at": "~^2021-01-01T00:00:00", "author": "unknown"}}}
      """
    And strand "br-2" has {"created_at": "~^2022-02-02T00:00:00"}
    And strand "br-3" has {"created_at": "~^2023-03-03T00:00:00", "updated_at": "~^2023-03-03T00:00:00"}
    And strand "br-4" has {"created_at": "~^1970-01-01T00:00:00", "updated_at": "~^1970-01-01T00:00:00"}
    When I run `braid import in.jsonl`
    Then nothing has changed

  @extended @REPORT-1 @REPORT-4
  Scenario Outline: The report counts each kind of line, the same in a dry run
    Given the file "in.jsonl" holds:
      """
      {"id":"br-b","title":"Other","status":"open","priority":2,"issue_type":"task","created_at":"2020-01-01T00:00:00Z","created_by":"founder","updated_at":"2020-01-01T00:00:00Z"}
      {"id": "br-a", "title": "Changed", "updated_at": "2021-01-01T00:00:00Z"}
      {"id": "br-1", "title": "New"}
      {"id": "br-2", "title": "New"}
      {"id": "br-3", "status": "tombstone"}
      """
    When I <rehearse>
    Then the result is:
      """
      {"format": "jsonl", "imported": 4, "skipped": 1, "ignored": 0, "new": 2, "changed": 1, "unchanged": 1, "kept": 0,
       "dropped_fields": {}, "dry_run": true, "sync": "offline"}
      """
    And nothing has changed
    When I <import>
    Then the result is:
      """
      {"format": "jsonl", "imported": 4, "skipped": 1, "ignored": 0, "new": 2, "changed": 1, "unchanged": 1, "kept": 0,
       "dropped_fields": {}, "dry_run": false, "sync": "offline"}
      """
    And the skein holds "br-1, br-2, br-a, br-b"

    Examples:
      | rehearse                                                              | import                                               |
      | run `braid import in.jsonl --dry-run --json`                          | run `braid import in.jsonl --json`                   |
      | call braid_import with {"jsonl": "${file:in.jsonl}", "dry_run": true} | call braid_import with {"jsonl": "${file:in.jsonl}"} |

  @extended @REPORT-1 @REPORT-4
  Scenario: Stdout has only the summary line
    Given the file "in.jsonl" holds '{"id": "br-n", "title": "T", "estimate": 3}'
    When I run `braid import in.jsonl --dry-run`
    Then the output is "would import 1 strands from in.jsonl"
    And nothing has changed
    When I run `braid import in.jsonl`
    Then the output is "imported 1 strands from in.jsonl"
    And the diagnostics contain "new" and "estimate"

  @extended @REPORT-2 @REPORT-3
  Scenario Outline: An old backup undoes newer work, with a warning, unless told to keep it
    Given I have run `braid export`
    And I save the output as "backup.jsonl"
    And I have run `braid update br-b --title Newer`
    And I have run `braid delete br-a`
    When I <keep>
    Then the result has {"imported": 0, "kept": 2}
    And nothing has changed
    When I <import>
    Then the diagnostics contain "newer" and "deleted"
    And the export is "${file:backup.jsonl}"

    Examples:
      | keep                                                                         | import                                                   |
      | run `braid import backup.jsonl --keep-newer --json`                          | run `braid import backup.jsonl`                          |
      | call braid_import with {"jsonl": "${file:backup.jsonl}", "keep_newer": true} | call braid_import with {"jsonl": "${file:backup.jsonl}"} |

  @extended @REPORT-3
  Scenario: Keeping newer strands still takes newer records, compared as instants
    When I run `braid import - --keep-newer --json` with the input:
      """
      {"id": "br-a", "title": "Later", "updated_at": "2019-12-31T20:00:00-05:00"}
      {"id": "br-b", "title": "Earlier", "updated_at": "2020-01-01T08:00:00+09:00"}
      {"id": "br-n", "title": "New"}
      """
    Then the result has {"imported": 2, "new": 1, "changed": 1, "kept": 1}
    And strand "br-a" has {"title": "Later"}
    And strand "br-b" has {"title": "Other"}
