@extended
Feature: Families that wait on themselves

  Background:
    Given a skein with the strands:
      | id       | depends on           |
      | br-epic  |                      |
      | br-one   | parent-child:br-epic |
      | br-two   | parent-child:br-epic |
      | br-other |                      |

  @CLAIM-1 @DEADLOCK-1
  Scenario: An epic that waits on its child leaves its children claimable
    When I run `braid dep add br-epic br-one`
    Then the diagnostics lack "deadlock"
    When I run `braid ready --claimable`
    Then it lists "br-one, br-other, br-two"
    When I run `braid dep add br-epic br-other`
    And I run `braid ready --claimable`
    Then it lists "br-other"

  @DEADLOCK-1
  Scenario Outline: Every way of making a deadlock warns
    Given the file "in.jsonl" holds:
      """
      {"id": "br-new", "title": "T", "dependencies": ["br-epic", {"depends_on_id": "br-one", "type": "parent-child"}]}
      """
    And the file "plan.json" holds:
      """
      {"strands": [{"key": "a", "title": "T", "parent": "br-epic", "blocked_by": ["br-epic"]}]}
      """
    When I <act>
    Then the diagnostics contain "deadlock" and "cycle" and "br-epic"

    Examples:
      | act                                                                                  |
      | run `braid create T --parent br-epic --blocked-by br-epic`                           |
      | run `braid dep add br-one br-epic`                                                   |
      | run `braid plan plan.json`                                                           |
      | run `braid import in.jsonl`                                                          |
      | run `braid import in.jsonl --dry-run`                                                |
      | call braid_create with {"title": "T", "parent": "br-one", "blocked_by": ["br-epic"]} |

  @DEADLOCK-1
  Scenario: So do reopening and restoring
    Given I have run `braid close br-one`
    When I run `braid dep add br-one br-epic`
    Then the diagnostics lack "deadlock"
    When I run `braid reopen br-one`
    Then the diagnostics contain "deadlock"
    Given I have run `braid history br-one --limit 1 --json`
    And I keep "/changes/0/version" as stuck
    And I have run `braid dep remove br-one br-epic -t blocks`
    When I run `braid restore br-one --to ${stuck}`
    Then the diagnostics contain "deadlock"

  @DEADLOCK-1 @DEADLOCK-2
  Scenario: Two families can wait on each other with no cycle of edges
    Given the strands:
      | id      | depends on            |
      | br-part | parent-child:br-other |
    And I have run `braid dep add br-epic br-other`
    When I run `braid dep add br-part br-one --json`
    Then the result has {"cycles": [["br-epic", "br-other", "br-part", "br-one"]]}
    And `braid dep cycles` has {"cycles": [["br-epic", "br-other", "br-part", "br-one"]]}

  @DEADLOCK-2
  Scenario: A deadlock is found until it is broken
    Given I have run `braid dep add br-one br-epic`
    Then `braid dep cycles` has {"cycles": [["br-epic", "br-one"]]}
    When I run `braid why br-one`
    Then the output contains "cycle"
    When I run `braid doctor --json`
    Then it exits with 1
    And the result at "/checks" includes {"name": "deadlocks", "ok": false, "detail": "~br-epic -> br-one"}
    Given I have run `braid close br-one`
    Then `braid dep cycles` has {"cycles": []}
    When I run `braid doctor --json`
    Then it exits with 1
    And the result at "/checks" includes {"name": "deadlocks", "ok": true}

  @DEADLOCK-2
  Scenario: A deadlock is found through a closed ancestor
    Given the strands:
      | id        | status | depends on             |
      | br-middle | closed | parent-child:br-epic   |
      | br-leaf   |        | parent-child:br-middle |
    And I have run `braid dep add br-epic br-other`
    And I have run `braid dep add br-other br-leaf`
    When I run `braid doctor --json`
    Then it exits with 1
    And the result at "/checks" includes {"name": "deadlocks", "ok": false, "detail": "~br-leaf -> br-middle"}
