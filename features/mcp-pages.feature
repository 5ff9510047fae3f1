@extended
Feature: Listings and exports come in pages

  Background:
    Given a skein with the strands:
      | id      | status  |
      | br-root | blocked |

  @PAGE-1
  Scenario Outline: <tool> gives 50 strands at a time
    Given 55 strands like {"id": "br-#", "title": "Many", "depends on": "<edge>"}
    When I call <tool> with <arguments>
    Then it lists 50 strands
    And the result has {"total": 55, "detail": "brief", "next_cursor": "~."}
    When I page through <tool> with <arguments>
    Then the result has {"pages": [50, 5]}
    And it lists the same as `braid <command>`

    Examples:
      | tool          | arguments          | edge    | command            |
      | braid_ready   | {}                 |         | ready              |
      | braid_list    | {"status": "open"} |         | list --status open |
      | braid_search  | {"text": "many"}   |         | search many        |
      | braid_blocked | {}                 | br-root | blocked            |

  @PAGE-1
  Scenario: Pages keep the order across priorities, and the last has no cursor
    Given 3 strands like {"id": "br-z#", "priority": "0"}
    And 3 strands like {"id": "br-a#", "priority": "4"}
    When I page through braid_ready with {"limit": 2}
    Then the result has {"pages": [2, 2, 2]}
    And it lists "br-z1, br-z2, br-z3, br-a1, br-a2, br-a3"
    When I call braid_ready with {"limit": 4}
    Then I keep "/next_cursor" as cursor
    When I call braid_ready with {"cursor": "${cursor}"}
    Then the result has {"count": 2, "total": 6, "next_cursor": "(absent)"}

  @PAGE-1
  Scenario: A made-up cursor is refused
    When I call braid_list with {"cursor": "not a cursor"}
    Then it is refused, saying "cursor"

  @PAGE-2
  Scenario Outline: <tool> is brief unless asked for everything
    Given the strands:
      | id   | description | design | acceptance_criteria | notes | comment | depends on | labels | assignee | priority |
      | br-a | D           | G      | C                   | N     | Hi      | <edge>     | api    | ann      | 0        |
    When I call <tool> with {<arguments> "limit": 1}
    Then the result at "<place>" has:
      """
      {"id": "br-a", "labels": ["api"], "assignee": "ann", "description": "(absent)", "design": "(absent)",
       "acceptance_criteria": "(absent)", "notes": "(absent)", "comments": "(absent)", "dependencies": "(absent)"}
      """
    When I call <tool> with {<arguments> "detail": "full"}
    Then the result has {"detail": "full"}
    And the result at "<place>" has:
      """
      {"description": "D", "design": "G", "acceptance_criteria": "C", "notes": "N", "comments": "(any)", "dependencies": "(any)"}
      """

    Examples:
      | tool          | arguments       | edge            | place            |
      | braid_ready   |                 | related:br-root | /strands/0       |
      | braid_list    |                 | br-root         | /strands/0       |
      | braid_search  | "text": "br-a", | br-root         | /strands/0       |
      | braid_blocked |                 | br-root         | /blocked/0/issue |

  @PAGE-3
  Scenario Outline: Large records make shorter pages, and none is lost
    Given <count> strands like {"id": "br-#", "<field>": "${<size> x a}", "depends on": "br-root"}
    When I page through <tool> with {"detail": "<detail>", "limit": 1000}
    Then it lists the same as `braid <command>`

    Examples:
      | tool          | command | count | field       | size  | detail |
      | braid_list    | list    | 10    | description | 9000  | full   |
      | braid_list    | list    | 3     | description | 50000 | full   |
      | braid_list    | list    | 300   | title       | 1     | brief  |
      | braid_blocked | blocked | 30    | title       | 4000  | brief  |

  @PAGE-4
  Scenario: An export is whole unless paged
    Given 59 strands like {"id": "br-#", "description": "${1000 x a}"}
    When I call braid_export
    Then it returns the whole export
    And the result has {"next_cursor": "(absent)"}
    When I page through braid_export with {"limit": 25}
    Then the result has {"pages": [25, 25, 10]}
    And it returns the whole export

  @PAGE-4
  Scenario: Past 4 MiB an export must be paged
    Given 4 strands like {"id": "br-#", "description": "${1048000 x a}"}
    When I call braid_export
    Then it returns the whole export
    Given 1 strands like {"id": "br-more", "description": "${2000 x a}"}
    When I call braid_export
    Then it is refused, saying "4 MiB" and "limit"
    When I page through braid_export with {"limit": 100}
    Then it returns the whole export
