@extended
Feature: An import keeps what a record meant

  Background:
    Given a skein with the strands:
      | id   | comment |
      | br-a | Old     |

  @BEADS-1
  Scenario Outline: What beads never offers is not handed out
    Given I have run `braid close br-a`
    When I run `braid import -` with the input:
      """
      {"id": "bd-1", "title": "T", "status": "open", <fields>}
      """
    Then the diagnostics contain "bd-1" and "deferred"
    When I run `braid claim`
    Then it exits with 3

    Examples:
      | fields                                |
      | "is_template": true                   |
      | "ephemeral": true                     |
      | "pinned": true                        |
      | "issue_type": "gate"                  |
      | "issue_type": "molecule"              |
      | "issue_type": "message"               |
      | "issue_type": "agent"                 |
      | "issue_type": "event"                 |
      | "defer_until": "2099-01-01T00:00:00Z" |

  @BEADS-1 @CLAIM-1
  Scenario: What it does offer still is
    When I run `braid import -` with the input:
      """
      {"id": "bd-1", "title": "T", "pinned": false, "is_template": false}
      {"id": "bd-2", "title": "T", "defer_until": "2001-01-01T00:00:00Z"}
      {"id": "bd-3", "title": "T", "issue_type": "molecule"}
      {"id": "bd-3.1", "title": "T", "dependencies": [{"depends_on_id": "bd-3", "type": "parent-child"}]}
      """
    And I run `braid ready --claimable`
    Then it lists "bd-1, bd-2, bd-3.1, br-a"

  @BEADS-2
  Scenario Outline: The import says where a meaning differs
    When I run `braid import -` with the input:
      """
      {"id": "bd-1", "title": "T", <fields>}
      """
    Then the diagnostics match "(?m)^warning: .*bd-1.*<warning>"

    Examples:
      | fields                                                           | warning  |
      | "dependencies": [{"depends_on_id": "br-a", "type": "waits-for"}] | children |
      | "status": "pinned"                                               | blocks   |
      | "status": "in_progress"                                          | no lease |

  @BEADS-2 @VALUE-5
  Scenario: Synonyms are read as what they mean
    When I run `braid import -` with the input:
      """
      {"id": "bd-1", "title": "T", "status": "done"}
      {"id": "bd-2", "title": "T", "dependencies": [{"depends_on_id": "br-a", "type": "blocked-by"}]}
      """
    Then the diagnostics contain "read as closed" and "read as blocks"
    And strand "bd-1" has {"status": "closed"}
    And the blocked strands are "bd-2"

  @FILE-4
  Scenario: Blockers that were written by hand block
    When I run `braid import -` with the input:
      """
      {"id": "bd-1", "title": "T", "blockedBy": ["br-a"]}
      {"id": "bd-2", "title": "T", "blocked_by": ["br-a"]}
      """
    Then the blocked strands are "bd-1, bd-2"

  @FILE-11
  Scenario Outline: An edge with a bad target is dropped, and its record is kept
    When I run `braid import -` with the input:
      """
      {"id": "bd-1", "title": "T", "labels": [" ", "ui"], "dependencies": [<edge>, {"depends_on_id": " br-a "}]}
      """
    Then the diagnostics contain "line 1" and "dropped"
    And `braid dep list bd-1` has {"outgoing": [{"id": "br-a"}]}
    And strand "bd-1" has {"labels": ["ui"]}

    Examples:
      | edge                            |
      | {"depends_on_id": "two words"}  |
      | {"depends_on_id": ""}           |
      | {"depends_on_id": 7}            |
      | {"type": "blocks"}              |
      | {"depends_on_id": "${300 x a}"} |

  @REPORT-5
  Scenario Outline: A time in the future does not beat an edit made here
    Given the file "in.jsonl" holds '{"id": "bd-1", "title": "T", "updated_at": "<stamp>"}'
    And I have run `braid import in.jsonl`
    And I have run `braid close bd-1`
    When I run `braid import in.jsonl --keep-newer --json`
    Then the result has {"kept": 1, "warnings": ["~future"]}
    And strand "bd-1" has {"status": "closed"}

    Examples:
      | stamp                |
      | ${now+9h}            |
      | 2099-01-01T00:00:00Z |

  @REPORT-5
  Scenario: A time that is hours ahead still beats one that is years behind
    Given the file "in.jsonl" holds '{"id": "br-a", "title": "Later", "updated_at": "${now+9h}"}'
    When I run `braid import in.jsonl --keep-newer`
    Then strand "br-a" has {"title": "Later"}

  @REPORT-6
  Scenario: Keeping what is newer keeps the comments that only this skein has
    Given the file "in.jsonl" holds '{"id": "br-a", "title": "Later", "updated_at": "2021-01-01T00:00:00Z"}'
    When I run `braid import in.jsonl --keep-newer`
    Then strand "br-a" has {"title": "Later", "comments": {"c-00000001": {"text": "Old"}}}
    When I run `braid import in.jsonl --keep-newer --json`
    Then the result has {"unchanged": 1}
    When I run `braid import in.jsonl`
    Then the diagnostics contain "comments" and "--keep-newer"

  @REPORT-6
  Scenario: An older record that takes comments away says so
    Given the file "in.jsonl" holds '{"id": "br-a", "title": "Earlier", "updated_at": "2001-01-01T00:00:00Z"}'
    And I have run `braid comment br-a New`
    When I run `braid import in.jsonl`
    Then the diagnostics contain "overwrote" and "comments that the file lacks"

  @REPORT-7
  Scenario Outline: A blocker that is not there is pointed out
    When I call braid_import with {"jsonl": "{\"id\": \"br-m\", \"title\": \"T\", \"depends_on\": [\"<target>\"]}"}
    Then the result has {"warnings": <warnings>}

    Examples:
      | target  | warnings                  |
      | br-gone | ["~br-m.*blocks nothing"] |
      | BR-A    | ["~br-m.*blocks nothing"] |
      | br-a    | "(absent)"                |
