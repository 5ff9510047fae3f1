@extended
Feature: Showing links, changing several strands, and counting labels

  Background:
    Given a skein with the strands:
      | id       | title  | status | labels  | depends on                    |
      | br-child | Child  |        | api, ui | parent-child:br-epic, br-gate |
      | br-done  | Done   | closed | ui, old | parent-child:br-epic          |
      | br-epic  | Epic   |        |         |                               |
      | br-gate  | Gate   |        | ui      |                               |
      | br-other | Other  |        |         |                               |

  @SHOW-1
  Scenario: An epic shows its children, and a blocker its dependents
    When I run `braid show br-epic`
    Then the output matches "children\nbr-child +open +Child\nbr-done +closed +Done"
    When I run `braid show br-gate`
    Then the output matches "dependents\nbr-child .blocks. +open +Child"
    When I call braid_show with {"id": "br-gate", "with_links": true}
    Then the result has {"children": "(absent)", "dependents": [{"id": "br-child", "title": "Child", "status": "open", "dep_type": "blocks"}]}
    And `braid show br-epic --with-links` has {"children": [{"id": "br-child"}, {"id": "br-done"}]}
    And `braid show br-epic` has {"children": "(absent)"}

  @SHOW-2
  Scenario: Several strands are shown at once
    When I run `braid show br-gate br-other`
    Then the output contains "title: Gate" and "title: Other"
    And `braid show br-gate br-other` has [{"id": "br-gate"}, {"id": "br-other"}]

  @UPDATE-1
  Scenario Outline: Several strands get the same change
    When I <update>
    Then the result has {"updated": [{"id": "br-gate", "priority": 0}, {"id": "br-other", "priority": 0}], "sync": "offline"}
    And strand "br-other" has {"priority": 0}

    Examples:
      | update                                                                 |
      | run `braid update br-gate br-other -p 0 --json`                        |
      | call braid_update with {"ids": ["br-gate", "br-other"], "priority": 0} |

  @UPDATE-1 @UPDATE-2
  Scenario Outline: If one cannot be changed, none is
    When I run `braid update <arguments>`
    Then it is refused, saying "<why>"

    Examples:
      | arguments                          | why               |
      | br-gate br-nothing -p 0            | no issue matching |
      | br-gate br-epic --status closed    | open children     |
      | br-gate br-epic --parent br-child  | cycle             |
      | br-gate br-other --parent br-other | cycle             |

  @UPDATE-1
  Scenario: A parent closes together with its children
    When I run `braid update br-epic br-child --status closed`
    Then strand "br-epic" has {"status": "closed"}

  @UPDATE-2
  Scenario: A strand moves to another parent, and then to none
    When I run `braid update br-child --parent br-other`
    Then the diagnostics lack "parents"
    And strand "br-child" has {"dependencies": {"br-other:parent-child": {}, "br-epic:parent-child": "(absent)", "br-gate:blocks": {}}}
    When I call braid_update with {"id": "br-child", "clear": ["parent"]}
    Then the result has {"dependencies": {"br-other:parent-child": "(absent)", "br-gate:blocks": {}}}

  @UPDATE-2
  Scenario: An author can assign work to themselves
    When I run `braid update br-gate --assignee @me`
    Then strand "br-gate" has {"assignee": "tester"}
    And `braid create New --assignee @me` has {"assignee": "tester"}

  @LABELS-1
  Scenario: Labels are counted
    When I run `braid labels --json`
    Then the result is:
      """
      {"labels": [{"label": "ui", "open": 2, "total": 3}, {"label": "api", "open": 1, "total": 1}, {"label": "old", "open": 0, "total": 1}]}
      """
    When I run `braid labels`
    Then it lists "ui, api, old"

  @CLI-7 @CMD-16
  Scenario: A reason may come from a file, and one for reopening is kept as a comment
    Given the file "why" holds "It was not done"
    When I run `braid close br-gate --reason-file why`
    Then strand "br-gate" has {"close_reason": "It was not done"}
    When I run `braid reopen br-done br-other --reason-file why`
    Then strand "br-done" has {"status": "open", "comments": {}}
    And strand "br-other" has {"comments": "(absent)"}
    And `braid search "was not done"` has [{"id": "br-done"}]
