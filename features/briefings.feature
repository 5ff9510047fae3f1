@extended
Feature: Briefings

  Rule: prime tells a new session where things stand

    Background:
      Given a skein with the strands:
        | id       | priority | depends on |
        | br-done  |          |            |
        | br-later | 3        |            |
        | br-mine  | 4        |            |
        | br-stuck | 0        | br-later   |
        | br-taken |          |            |
        | br-top   | 1        |            |
      And I have run `braid claim br-mine`

    @PRIME-1
    Scenario: What matters most comes first
      Given I have run `braid close br-done`
      And I have run `braid claim br-taken`
      And the variable BRAID_AUTHOR is "zoe"
      And I have run `braid claim br-taken --steal`
      And the variable BRAID_AUTHOR is "tester"
      When I run `braid prime`
      Then the output matches "(?s)br-mine.*br-taken.*br-top.*br-later.*br-done.*(?i:sync|offline)"
      And the output lacks "br-stuck"
      And nothing has changed
      When I run `braid prime --json`
      Then the result has {"briefing": "~(?s)br-mine.*br-top"}

    @PRIME-1
    Scenario: A lease that is running out is pointed out
      Given I have run `braid claim br-taken --lease 5m`
      When I run `braid prime`
      Then the output matches "(?s)br-taken.*br-top" and "(?i)lapse|renew"

    @PRIME-2
    Scenario: It stays short however much there is to say
      Given 100 strands like {"id": "br-r#", "priority": "0", "title": "${4000 x r}"}
      And 30 strands like {"id": "br-c#", "title": "${4000 x c}"}
      And I have run `braid close ${30 x br-c# }`
      When I run `braid prime`
      Then the output is under 4000 bytes
      And the output contains "br-mine"
      Given 100 strands like {"id": "br-${200 x m}#", "status": "in_progress", "assignee": "tester", "title": "${4000 x m}"}
      When I run `braid prime`
      Then the output is under 4000 bytes

  Rule: why traces a hold-up to its source

    Background:
      Given a skein with the strands:
        | id       | title  | status   | assignee | depends on           |
        | br-both  |        |          |          | br-root, br-side     |
        | br-child |        |          |          | parent-child:br-goal |
        | br-done  |        | closed   |          |                      |
        | br-epic  |        |          |          |                      |
        | br-goal  |        |          |          | br-mid, br-done      |
        | br-mid   | Middle |          |          | br-root              |
        | br-nap   |        | deferred |          |                      |
        | br-root  |        |          |          | related:br-side      |
        | br-side  |        |          | zoe      | parent-child:br-epic |

    @WHY-1 @WHY-2
    Scenario: A chain of blockers is followed to its end
      When I run `braid why br-goal --json`
      Then the result has {"id": "br-goal", "ready": false, "claimable": false, "root_blockers": ["br-root"], "frees": []}
      And the result at "/blockers" includes {"id": "br-mid", "title": "Middle", "status": "open"}
      And the output lacks "br-done"
      When I run `braid why br-goal`
      Then the output contains "br-mid" and "br-root"

    @WHY-1 @WHY-3
    Scenario: A claimable strand has no reasons, and frees what waits for it alone
      When I run `braid why br-root --json`
      Then the result has {"ready": true, "claimable": true, "reasons": [], "blockers": [], "root_blockers": [], "frees": ["br-mid"]}
      When I run `braid why br-root`
      Then the output contains "br-mid"

    @WHY-1
    Scenario Outline: Each other obstacle is named
      When I run `braid why <id> --json`
      Then the result has {"ready": <ready>, "claimable": false}
      And the result at "/reasons" includes "~<reason>"

      Examples:
        | id       | ready | reason   |
        | br-done  | false | closed   |
        | br-nap   | false | deferred |
        | br-side  | true  | zoe      |
        | br-epic  | true  | child    |
        | br-child | true  | br-goal  |

    @WHY-1
    Scenario: The holder is named
      Given I have run `braid claim br-root`
      When I run `braid why br-root --json`
      Then the result has {"ready": true, "claimable": false}
      And the result at "/reasons" includes "~tester"

    @WHY-2
    Scenario: A cycle of blockers has an answer too
      Given I have run `braid dep add br-root br-goal`
      When I run `braid why br-goal --json`
      Then the result has {"ready": false}
