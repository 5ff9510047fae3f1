@extended
Feature: Claims on one store

  Background:
    Given a skein with the strands:
      | id   | priority | issue_type | labels | description |
      | br-a | 1        |            |        | D           |
      | br-b | 2        | bug        |        |             |
      | br-c | 3        |            | ui     |             |

  Rule: Only work that can be started is handed out

    Background:
      Given the strands:
        | id          | status      | assignee | defer_until          | depends on               |
        | br-blocked  |             |          |                      | br-a                     |
        | br-busy     | in_progress | zoe      |                      |                          |
        | br-child    |             |          |                      | parent-child:br-blocked  |
        | br-done     | closed      |          |                      | parent-child:br-finished |
        | br-dreaming |             |          |                      | parent-child:br-parked   |
        | br-epic     |             |          |                      |                          |
        | br-finished |             |          |                      |                          |
        | br-grand    |             |          |                      | parent-child:br-child    |
        | br-mine     |             | tester   |                      |                          |
        | br-parked   | deferred    |          |                      |                          |
        | br-part     |             |          |                      | parent-child:br-epic     |
        | br-theirs   |             | zoe      |                      |                          |
        | br-woken    | deferred    |          | 2021-01-01T00:00:00Z |                          |

    @CLAIM-1
    Scenario: The claimable strands depend on who asks
      When I run `braid ready --claimable`
      Then it lists "br-a, br-b, br-finished, br-mine, br-part, br-woken, br-c"
      Given the variable BRAID_AUTHOR is "zoe"
      When I run `braid ready --claimable --priority 2 --type task`
      Then it lists "br-finished, br-part, br-theirs, br-woken"

    @CLAIM-1 @LIST-6
    Scenario: A limit counts only claimable strands
      When I run `braid ready --claimable --limit 4`
      Then it lists "br-a, br-b, br-finished, br-mine"

    @CLAIM-1 @CLAIM-3
    Scenario: Closing an ancestor's blocker frees the work below it
      Given I have run `braid close br-a br-b br-finished br-mine br-part br-epic br-woken`
      When I run `braid claim`
      Then the output is "br-grand"

    @CLAIM-2 @LIFE-5
    Scenario: Claiming a strand that has woken ends its deferral
      When I run `braid claim br-woken`
      Then strand "br-woken" has {"status": "in_progress", "defer_until": "(absent)"}

    @CLAIM-1
    Scenario: A closed ancestor holds nothing back
      Given the strands:
        | id        | depends on           |
        | br-orphan | parent-child:br-done |
      When I run `braid claim br-orphan`
      Then it succeeds

    @CLAIM-4 @CLAIM-9
    Scenario Outline: What cannot be started can be neither claimed nor stolen
      Given the strands:
        | id         | status   | depends on |
        | br-waiting |          | br-a       |
        | br-asleep  | deferred |            |
      When I run `braid claim <id>`
      Then it is refused
      When I run `braid claim <id> --steal`
      Then it is refused

      Examples:
        | id          |
        | br-blocked  |
        | br-done     |
        | br-parked   |
        | br-epic     |
        | br-grand    |
        | br-dreaming |
        | br-waiting  |
        | br-asleep   |

    @CLAIM-4 @CLAIM-9
    Scenario Outline: Another's strand has to be stolen
      When I run `braid claim <id>`
      Then it is refused, saying "zoe"
      When I run `braid claim <id> --steal`
      Then strand "<id>" has {"status": "in_progress", "assignee": "tester"}

      Examples:
        | id        |
        | br-busy   |
        | br-theirs |

  Rule: A strand has one holder

    @CLAIM-2 @CLAIM-3 @CLAIM-6
    Scenario: Claims go down the queue
      When I run `braid claim --json`
      Then the result has:
        """
        {"strand": {"id": "br-a", "status": "in_progress", "assignee": "tester", "description": "D"},
         "lease_until": "(time)", "sync": "offline"}
        """
      And the time at "/lease_until" lies between "${now+23h50m}" and "${now+24h}"
      And strand "br-a" has {"status": "in_progress", "assignee": "tester"}
      When I run `braid claim`
      Then the output is "br-b"

    @CLAIM-3
    Scenario Outline: Filters narrow the choice
      When I run `braid claim <filters>`
      Then the output is "<id>"
      When I run `braid claim <filters>`
      Then it exits with 3
      And the output is ""
      And nothing has changed
      When I run `braid claim <filters> --json`
      Then it exits with 3
      And the result has {"strand": "(absent)"}

      Examples:
        | filters      | id   |
        | --label ui   | br-c |
        | --type bug   | br-b |
        | --priority 3 | br-c |

    @CLAIM-4
    Scenario Outline: A held strand is refused, whoever asks
      Given I have run `braid claim br-a`
      And the variable BRAID_AUTHOR is "<author>"
      When I run `braid claim br-a`
      Then it is refused, saying "tester"

      Examples:
        | author |
        | tester |
        | zoe    |

    @CLAIM-5
    Scenario: Contenders of one name want one strand
      When I run `braid claim br-a` 8 times at once
      Then the result is {"exits": {"0": 1, "1": 7}, "printed": ["br-a"]}

    @CLAIM-5
    Scenario: Contenders of one name share out the queue
      When I run `braid claim` 8 times at once
      Then the result is {"exits": {"0": 3, "3": 5}, "printed": ["br-a", "br-b", "br-c"]}

    @CLAIM-8 @CLAIM-9
    Scenario Outline: Stealing and renewing are never left to chance
      Given I have run `braid claim br-a`
      When I run `braid claim <arguments>`
      Then it is refused or is a usage error

      Examples:
        | arguments            |
        | --steal              |
        | --renew              |
        | br-a --steal --renew |

    @CLAIM-12
    Scenario Outline: A holder is told when someone else ends the claim
      Given I have run `braid claim br-a`
      And the variable BRAID_AUTHOR is "zoe"
      And I have run `braid <ending>`
      And the variable BRAID_AUTHOR is "tester"
      When I run `braid show br-a`
      Then the diagnostics contain "lost" and "zoe"

      Examples:
        | ending                     |
        | release br-a --force       |
        | update br-a --assignee zoe |

    @RESTORE-1
    Scenario: Restoring leaves a claim alone
      Given I have run `braid history br-a --json`
      And I keep "/changes/0/version" as first
      When I run `braid claim br-a`
      And I run `braid update br-a -d Wiped`
      And I run `braid restore br-a --to ${first}`
      Then strand "br-a" has {"description": "D", "status": "in_progress", "assignee": "tester"}

    @CLAIM-9 @CLAIM-12
    Scenario: The victim of a theft is told by whatever names the strand
      Given I have run `braid claim br-a`
      And the variable BRAID_AUTHOR is "zoe"
      When I run `braid claim br-a --steal`
      And I run `braid show br-a`
      Then the diagnostics lack "lost"
      Given the variable BRAID_AUTHOR is "tester"
      When I run `braid show br-a`
      Then the diagnostics match "(?m)^warning: .*lost" and "zoe"
      When I run `braid comment br-a Halfway`
      Then the diagnostics contain "lost" and "zoe"
      When I call braid_update with {"id": "br-a", "append_notes": "Nearly"}
      Then the diagnostics contain "lost" and "zoe"
      When I call braid_show with {"id": "br-a"}
      Then the diagnostics contain "lost" and "zoe"
      When I run `braid prime`
      Then it says "lost" and "br-a" and "zoe"
      When I run `braid show br-b`
      Then the diagnostics lack "lost"

  Rule: A lease frees the work of an agent that has gone

    @CLAIM-6
    Scenario Outline: A lease is a span
      When I run `braid claim --lease <span> --json`
      Then the time at "/lease_until" lies between "${now+<least>}" and "${now+<most>}"

      Examples:
        | span | least | most |
        | 30m  | 25m   | 30m  |
        | 7d   | 167h  | 168h |

    @CLAIM-6
    Scenario: A lease may be endless, but not nonsense
      When I run `braid claim --lease soon`
      Then it is refused
      When I run `braid claim --lease none --json`
      Then the result has {"strand": {"id": "br-a"}, "lease_until": "(absent)"}
      When I run `braid ready --claimable`
      Then it lists "br-b, br-c"

    @CLAIM-7 @CLAIM-12
    Scenario: A lapsed strand goes to the next who asks
      Given I have run `braid claim br-a --lease 1s`
      And the variable BRAID_AUTHOR is "zoe"
      Then in time `braid ready --claimable --limit 1` has [{"id": "br-a"}]
      And strand "br-a" has {"status": "in_progress", "assignee": "tester"}
      When I run `braid claim`
      Then the output is "br-a"
      And the diagnostics contain "tester" and "lapsed"
      And strand "br-a" has {"status": "in_progress", "assignee": "zoe"}
      Given the variable BRAID_AUTHOR is "tester"
      When I run `braid show br-a`
      Then the diagnostics contain "lost" and "zoe"
      When I run `braid claim br-a --renew`
      Then it is refused, saying "zoe"

    @CLAIM-8
    Scenario: Renewing extends a lease, and working on the strand does not
      Given I have run `braid claim br-a --lease 3s`
      When I run `braid claim br-a --renew --lease 2h --json`
      Then the time at "/lease_until" lies between "${now+1h55m}" and "${now+2h}"
      When I run `braid claim br-b --lease 3s`
      And I run `braid update br-b --append-notes Busy`
      And I run `braid comment br-b Busy`
      Then in time `braid ready --claimable` has [{"id": "br-b"}, {"id": "br-c"}]

    @CLAIM-8
    Scenario: Only the holder renews
      When I run `braid claim br-a --renew`
      Then it is refused
      Given I have run `braid claim br-a`
      And the variable BRAID_AUTHOR is "zoe"
      When I run `braid claim br-a --renew`
      Then it is refused, saying "tester"

  Rule: A claim can be given up

    Background:
      Given I have run `braid claim br-a`

    @CLAIM-10
    Scenario: Released strands are back in the queue
      Given I have run `braid claim br-b`
      When I run `braid release br-a br-b --json`
      Then the result has:
        """
        {"released": [{"id": "br-a", "status": "open", "assignee": "(absent)"}, {"id": "br-b"}], "sync": "offline"}
        """
      When I run `braid claim`
      Then the output is "br-a"

    @CLAIM-10 @ATOM-1
    Scenario: One strand that is not in progress fails the release
      When I run `braid release br-a br-b`
      Then it is refused, saying "br-b"

    @CLAIM-10
    Scenario: Releasing another's claim takes force
      Given the variable BRAID_AUTHOR is "zoe"
      When I run `braid release br-a`
      Then it is refused, saying "tester"
      When I run `braid release br-a --force`
      Then strand "br-a" has {"status": "open", "assignee": "(absent)"}

    @CLAIM-11
    Scenario Outline: A change of state or assignee ends the claim
      When I run `braid <change>`
      Then strand "br-a" has <fields>
      When I run `braid claim br-a --renew`
      Then it is refused
      When I run `braid update br-a --status open --assignee zoe`
      Given the variable BRAID_AUTHOR is "zoe"
      When I run `braid claim`
      Then the output is "br-a"

      Examples:
        | change                     | fields                                       |
        | close br-a                 | {"status": "closed"}                         |
        | defer br-a                 | {"status": "deferred"}                       |
        | update br-a --status open  | {"status": "open"}                           |
        | update br-a --assignee yan | {"status": "in_progress", "assignee": "yan"} |

    @CLAIM-11 @CLAIM-12
    Scenario: Finished work does not get its claim back by being reopened
      When I run `braid close br-a`
      And I run `braid reopen br-a`
      Then the diagnostics lack "lost"
      And strand "br-a" has {"status": "open"}

    @CLAIM-13
    Scenario Outline: However a claim ends, another can take the strand afterwards
      Given I have run `braid <ending>`
      And I have run `braid <return>`
      And the variable BRAID_AUTHOR is "zoe"
      When I run `braid claim`
      Then the output is "br-a"

      Examples:
        | ending                        | return                    |
        | defer br-a --until 2001-01-01 | list                      |
        | defer br-a                    | undefer br-a              |
        | update br-a --status open     | list                      |
        | update br-a --status blocked  | update br-a --status open |
        | update br-a --assignee ""     | list                      |
        | reopen br-a                   | list                      |
        | close br-a                    | reopen br-a               |
        | close br-a                    | update br-a --status open |

    @CLAIM-13
    Scenario: Closed work keeps who did it, until it is reopened
      When I run `braid close br-a`
      And I run `braid comment br-a Later`
      Then strand "br-a" has {"assignee": "tester"}
      When I run `braid reopen br-a`
      Then strand "br-a" has {"assignee": "(absent)"}

    @CLAIM-13
    Scenario Outline: An assignment from before the claim stays
      Given I have run `braid update br-b --assignee tester`
      And I have run `braid claim br-b`
      When I run `braid <ending> br-b`
      And I run `braid reopen br-b`
      Then strand "br-b" has {"status": "open", "assignee": "tester"}

      Examples:
        | ending |
        | defer  |
        | close  |

    @CLAIM-13
    Scenario: Restoring the status ends the claim, and restoring a claimed version warns that no lease comes with it
      Given I have run `braid history br-a --json`
      And I keep "/changes/0/version" as first
      And I keep "/changes/1/version" as claimed
      When I run `braid restore br-a --to ${first} --field status`
      Then strand "br-a" has {"status": "open", "assignee": "(absent)"}
      When I run `braid restore br-a --to ${claimed}`
      Then the diagnostics contain "no lease"

    @CLAIM-13
    Scenario: Handing a claimed strand over warns that no lease goes with it
      When I run `braid update br-a --assignee yan`
      Then the diagnostics contain "no lease"
