@extended
Feature: Values are checked on the way in

  Background:
    Given a skein with the strands:
      | id   |
      | br-a |
      | br-b |

  @VALUE-1 @CLI-2
  Scenario Outline: A blank or out-of-range value is refused
    When I run `braid <command>`
    Then it is refused, saying "<field>"
    When I call <call>
    Then it is refused, saying "<field>"

    Examples:
      | field    | command                    | call                                                  |
      | title    | create ""                  | braid_create with {"title": ""}                       |
      | title    | create "  "                | braid_create with {"title": "  "}                     |
      | title    | update br-a --title ""     | braid_update with {"id": "br-a", "title": " "}        |
      | label    | create T -l " "            | braid_create with {"title": "T", "labels": [" "]}     |
      | label    | update br-a --add-label "" | braid_update with {"id": "br-a", "add_labels": [" "]} |
      | status   | update br-a --status ""    | braid_update with {"id": "br-a", "status": " "}       |
      | type     | create T -t " "            | braid_update with {"id": "br-a", "type": " "}         |
      | priority | create T -p 5              | braid_create with {"title": "T", "priority": 5}       |
      | priority | update br-a --priority=-1  | braid_update with {"id": "br-a", "priority": -1}      |
      | priority | create T -p high           | braid_create with {"title": "T", "priority": 1.5}     |

  @VALUE-2
  Scenario Outline: Known values are accepted in other spellings
    When I <update>
    Then the result has {"status": "in_progress", "issue_type": "bug", "priority": 1, "warnings": "(absent)"}

    Examples:
      | update                                                                                          |
      | run `braid update br-a --status In-Progress -t BUG -p P1 --json`                                |
      | call braid_update with {"id": "br-a", "status": "IN-PROGRESS", "type": "Bug", "priority": "P1"} |

  @VALUE-2
  Scenario: A known edge type is accepted in another spelling
    When I run `braid dep add br-a br-b -t Parent_Child`
    Then the output is "br-a: br-b:parent-child"

  @VALUE-3 @TOOL-3
  Scenario Outline: An unknown status is kept, with a warning
    When I <update>
    Then strand "br-a" has {"status": "review"}
    And the diagnostics contain "review", "open", "in_progress", "blocked", "deferred" and "closed"

    Examples:
      | update                                                    |
      | run `braid update br-a --status review`                   |
      | call braid_update with {"id": "br-a", "status": "review"} |

  @VALUE-3
  Scenario Outline: A mistyped filter does not pass for an empty list
    When I <list>
    Then the diagnostics contain "matches nothing" and "<known>"

    Examples:
      | list                                  | known       |
      | run `braid list --status opn`         | in_progress |
      | call braid_ready with {"type": "bgu"} | feature     |

  @VALUE-3 @TOOL-3
  Scenario Outline: An unknown edge type is kept, with a warning
    When I <add>
    Then the export contains '"br-b:needs"'
    And the diagnostics contain "needs", "conditional-blocks", "waits-for" and "parent-child"

    Examples:
      | add                                                                       |
      | run `braid dep add br-a br-b -t needs`                                    |
      | run `braid create T --deps needs:br-b`                                    |
      | call braid_dep_add with {"id": "br-a", "target": "br-b", "type": "needs"} |

  @VALUE-4
  Scenario Outline: A live strand cannot be made a tombstone, which an import would skip
    When I <update>
    Then it is refused, saying "tombstone"

    Examples:
      | update                                                       |
      | run `braid update br-a --status tombstone`                   |
      | call braid_update with {"id": "br-a", "status": "tombstone"} |
