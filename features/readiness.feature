Feature: Which strands are ready

  @core @READY-1 @READY-3
  Scenario Outline: Three types of edge block, while the target exists and is not closed
    Given a skein with the strands:
      | id          | status   | depends on                                            |
      | br-blocks   |          | blocks:br-todo                                        |
      | br-child    |          | parent-child:br-todo                                  |
      | br-cond     |          | conditional-blocks:br-todo                            |
      | br-dangling |          | blocks:br-gone                                        |
      | br-freed    |          | blocks:br-done, waits-for:br-done                     |
      | br-informed |          | related:br-todo, discovered-from:br-todo, odd:br-todo |
      | br-mixed    |          | blocks:br-done, blocks:br-asleep                      |
      | br-waits    |          | waits-for:br-todo                                     |
      | br-asleep   | deferred |                                                       |
      | br-done     | closed   |                                                       |
      | br-todo     |          |                                                       |
    When I <ready>
    Then it lists "br-child, br-dangling, br-freed, br-informed, br-todo"
    When I <blocked>
    Then it lists "br-blocks, br-cond, br-mixed, br-waits"

    Examples:
      | ready             | blocked             |
      | run `braid ready` | run `braid blocked` |
      | call braid_ready  | call braid_blocked  |

  @core @READY-2 @READY-3
  Scenario Outline: Only strands that are awake are ready or blocked
    Given a skein with the strands:
      | id          | status      | defer_until          | depends on |
      | br-open     | open        |                      |            |
      | br-started  | in_progress |                      |            |
      | br-woken    | deferred    | 2020-06-01T00:00:00Z |            |
      | br-later    | deferred    | 2999-01-01T00:00:00Z |            |
      | br-parked   | deferred    |                      |            |
      | br-marked   | blocked     |                      |            |
      | br-closed   | closed      |                      |            |
      | br-review   | review      |                      |            |
      | br-dated    | closed      | 2020-06-01T00:00:00Z |            |
      | br-x-active | in_progress |                      | br-open    |
      | br-x-woken  | deferred    | 2020-06-01T00:00:00Z | br-open    |
      | br-x-later  | deferred    | 2999-01-01T00:00:00Z | br-open    |
      | br-x-marked | blocked     |                      | br-open    |
      | br-x-closed | closed      |                      | br-open    |
    When I <ready>
    Then it lists "br-open, br-started, br-woken"
    When I <blocked>
    Then it lists "br-x-active, br-x-woken"
    And strand "br-woken" has {"status": "deferred"}

    Examples:
      | ready                    | blocked                    |
      | run `braid ready --json` | run `braid blocked --json` |
      | call braid_ready         | call braid_blocked         |

  @core @READY-1
  Scenario: Readiness follows every change to a blocker
    Given a skein with the strands:
      | id   | depends on           |
      | br-a | br-b, waits-for:br-b |
      | br-b |                      |
    When I run `braid close br-b`
    Then the ready strands are "br-a"
    When I run `braid reopen br-b`
    Then the ready strands are "br-b"
    When I run `braid dep remove br-a br-b -t blocks`
    Then the blocked strands are "br-a"
    When I run `braid delete br-b --force`
    Then the ready strands are "br-a"
    Given the strands:
      | id   |
      | br-b |
    Then the blocked strands are "br-a"
    Given the strands:
      | id   | status |
      | br-b | closed |
    Then the ready strands are "br-a"

  @extended @READY-4
  Scenario: Each open blocker is named once
    Given a skein with the strands:
      | id   | status | depends on                       |
      | br-a |        | br-b, waits-for:br-b, br-c, br-d |
      | br-b |        |                                  |
      | br-c | closed |                                  |
      | br-d |        |                                  |
    When I call braid_blocked
    Then the result has {"blocked": [{"issue": {"id": "br-a"}, "blocked_by": ["br-b", "br-d"]}]}
    When I run `braid blocked --json`
    Then the result has [{"issue": {"id": "br-a"}, "blocked_by": ["br-b", "br-d"]}]
