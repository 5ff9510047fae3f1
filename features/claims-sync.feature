@extended @git-too
Feature: Claims across replicas

  Background:
    Given a relay
    And alice has a skein
    And the strands:
      | id   |
      | br-a |
      | br-b |
    And bob has joined

  Rule: The relay decides

    @GRANT-1 @GRANT-2
    Scenario: A confirmed claim holds on the other machine
      When alice runs `braid claim br-a --json`
      Then the result has {"sync": "confirmed", "provisional": "(absent)"}
      And the diagnostics are ""
      When bob runs `braid claim br-a`
      Then it fails, saying "alice"
      When bob runs `braid claim`
      Then the output is "br-b"

    @GRANT-1
    Scenario Outline: Contenders of one name race on three machines
      Given the variable BRAID_AUTHOR is "alice"
      And carol has joined
      And the variable BRAID_AUTHOR is "alice"
      When alice, bob and carol each run `braid claim <id> --require-sync` 2 times at once
      Then the result is {"exits": <exits>, "printed": <printed>}

      Examples:
        | id   | exits            | printed          |
        | br-a | {"0": 1, "1": 5} | ["br-a"]         |
        |      | {"0": 2, "3": 4} | ["br-a", "br-b"] |

    @GRANT-1
    Scenario: A contender that saw the strand free is told who got there first
      When bob starts `braid claim br-a`, and reply 2 is held back
      And alice runs `braid claim br-a --require-sync`
      And the held command goes on
      Then it fails, saying "alice"
      When alice and bob meet
      Then strand "br-a" has {"assignee": "alice"}

    @GRANT-1
    Scenario Outline: A contender that is overtaken takes the next strand
      Given the variable BRAID_AUTHOR is "<name>"
      When bob starts `braid claim --json`, and reply 2 is held back
      And alice runs `braid claim --require-sync`
      And the held command goes on
      Then the result has {"strand": {"id": "br-b"}, "sync": "confirmed"}

      Examples:
        | name  |
        | bob   |
        | alice |

    @GRANT-9
    Scenario: Contenders that spread out leave nothing more urgent behind
      Given the strands:
        | id   | priority |
        | br-1 | 1        |
        | br-2 | 1        |
        | br-3 | 1        |
        | br-4 | 1        |
        | br-5 | 1        |
        | br-6 | 1        |
      And carol has joined
      When alice, bob and carol each run `braid claim --require-sync` 2 times at once
      Then the result is {"exits": {"0": 6}, "printed": ["br-1", "br-2", "br-3", "br-4", "br-5", "br-6"]}
      When carol runs `braid claim --require-sync`
      Then the output is "br-a"

    @CLAIM-8 @CLAIM-12 @HISTORY-2
    Scenario: A claim that was renewed many times is still known to be lost
      Given alice has run `braid claim br-a --require-sync`
      And alice has run `braid claim br-a --renew --lease 1h --require-sync`
      And alice has run `braid claim br-a --renew --lease 2h --require-sync`
      And alice has run `braid claim br-a --renew --lease 3h --require-sync`
      When bob runs `braid claim br-a --steal --require-sync`
      And alice runs `braid history br-a --json`
      Then the result at "/changes" has:
        """
        [{}, {"event": "claimed"}, {"event": "renewed"}, {"event": "renewed"}, {"event": "renewed"}, {"event": "stolen"}]
        """
      When alice runs `braid show br-a`
      Then the diagnostics contain "lost" and "bob"

    @GRANT-1
    Scenario: An unrelated write does not cost a contender its claim
      When bob starts `braid claim br-a --json`, and reply 2 is held back
      And alice runs `braid comment br-b Hi --require-sync`
      And the held command goes on
      Then the result has {"strand": {"id": "br-a"}, "sync": "confirmed"}

    @GRANT-1 @EXT-2
    Scenario: A running server's claim is confirmed too
      Given a server started as `braid mcp --extended`
      Then in time "braid://skein" has {"connection": {"in_sync": true}}
      When alice runs `braid claim --require-sync`
      And I call braid_claim
      Then the result has {"strand": {"id": "br-b", "assignee": "bob"}, "sync": "confirmed"}

    @CLAIM-7 @CLAIM-12
    Scenario: A lease lapses for every replica
      Given alice has run `braid claim br-a --lease 1s --require-sync`
      And I am bob
      Then in time `braid ready --claimable --limit 1` has [{"id": "br-a", "assignee": "alice"}]
      When bob runs `braid claim br-a --require-sync`
      Then the diagnostics contain "alice" and "lapsed"
      When alice runs `braid comment br-a Back`
      Then the diagnostics contain "lost" and "bob"

    @CLAIM-9 @CLAIM-10 @CLAIM-12
    Scenario: Thefts and releases reach every replica
      Given alice has run `braid claim br-a --require-sync`
      When bob runs `braid claim br-a --steal --require-sync`
      And alice runs `braid show br-a --json`
      Then the result has {"assignee": "bob"}
      And the diagnostics contain "lost" and "bob"
      When bob runs `braid release br-a --require-sync`
      And alice runs `braid claim --require-sync`
      Then the output is "br-a"

    @GRANT-6
    Scenario: A bid that lost is never saved
      When bob starts `braid claim br-a`, and reply 2 is held back
      And alice runs `braid claim br-a --require-sync`
      And the held command goes on
      Then it fails
      And the output is ""
      And the export lacks '"assignee":"bob"'

    @GRANT-7
    Scenario: A suspended claim holds up no other
      When bob starts `braid claim br-a`, and reply 3 is held back
      And the held command is suspended
      And bob runs `braid claim br-b --require-sync`
      Given the strands:
        | id   |
        | br-c |
      And a server started as `braid mcp --extended`
      When I call braid_claim with {"id": "br-c"}
      Then the result has {"strand": {"id": "br-c"}, "sync": "confirmed"}

    @GRANT-8 @DOCTOR-3 @relay-only
    Scenario: Leases go by the relay's clock, and the doctor reports one that differs
      Given alice has run `braid claim br-a --lease 30m --require-sync`
      And bob's clock is an hour behind the relay's
      When bob runs `braid claim --lease 30m --json`
      Then the result has {"strand": {"id": "br-a"}}
      And the time at "/lease_until" lies between "${now+85m}" and "${now+91m}"
      When bob runs `braid doctor --json`
      Then it exits with 1
      And the result at "/checks" includes {"name": "clock", "ok": false, "detail": "~behind"}
      When alice runs `braid doctor --json`
      Then the result at "/checks" includes {"name": "clock", "ok": true, "detail": "~agrees"}

  Rule: Without the relay's word a claim is provisional

    @GRANT-2 @GRANT-3
    Scenario Outline: It says so, and stands if there is no rival
      Given <fault>
      And the variable BRAID_SYNC_TIMEOUT is "1"
      When bob runs `braid claim br-a --json`
      Then the result has {"strand": {"assignee": "bob"}, "provisional": true, "sync": "~offline|unconfirmed"}
      And the diagnostics match "(?m)^warning: .*provisional"
      Given the variable BRAID_SYNC_TIMEOUT is "30"
      When alice and bob meet
      And alice runs `braid claim br-a`
      Then it is refused, saying "bob"

      Examples:
        | fault                       |
        | bob is offline              |
        | bob's link swallows replies |

    @GRANT-2
    Scenario: A local skein has nobody to ask
      Given carol has a local skein
      And I have run `braid create Alone`
      When I run `braid claim --json`
      Then the result has {"strand": {"assignee": "carol"}, "sync": "offline", "provisional": "(absent)"}
      And the diagnostics are ""

    @GRANT-3 @CLAIM-12
    Scenario: It loses to a later confirmed claim, however busy its author has been
      Given bob is offline
      And bob has run `braid claim br-a`
      And bob has run `braid claim br-a --renew`
      And bob has run `braid update br-a --notes Started`
      And alice has run `braid claim br-a --require-sync`
      And carol has joined
      When bob, alice and carol meet
      Then strand "br-a" has {"status": "in_progress", "assignee": "alice", "notes": "Started"}
      When bob runs `braid comment br-a Halfway`
      Then the diagnostics contain "lost" and "alice"
      When bob runs `braid prime`
      Then it says "lost" and "br-a" and "alice"
      When alice runs `braid show br-a`
      Then the diagnostics are ""

    @GRANT-3 @CLAIM-12
    Scenario: Under one name, only the replica that lost is warned
      Given bob is offline
      And the variable BRAID_AUTHOR is "alice"
      And bob has run `braid claim br-a`
      And alice has run `braid claim br-a --require-sync`
      When alice and bob meet
      And bob runs `braid show br-a`
      Then the diagnostics contain "lost"
      When alice runs `braid show br-a`
      Then the diagnostics are ""

    @GRANT-3
    Scenario: Of two provisional claims, the same one stands everywhere
      Given alice is offline
      And bob is offline
      When alice runs `braid claim br-a`
      And bob runs `braid claim br-a`
      And bob and alice meet
      Then strand "br-a" has {"status": "in_progress", "assignee": "~^(alice|bob)$"}

  Rule: Claims outlive the log

    @GRANT-4
    Scenario: A rotation keeps holders and leases
      Given alice has run `braid claim br-a --require-sync`
      And alice has run `braid claim br-b --lease 2s --require-sync`
      When alice runs `braid rotate`
      And bob runs `braid rotate --adopt`
      And bob runs `braid claim br-a`
      Then it is refused, saying "alice"
      And in time `braid ready --claimable` has [{"id": "br-b"}]
      When alice and bob each run `braid claim br-b --require-sync` 2 times at once
      Then the result is {"exits": {"0": 1, "1": 3}, "printed": ["br-b"]}
      When alice runs `braid claim br-a --renew --require-sync`
      Then it succeeds

    @GRANT-4 @WHO-4
    Scenario: A claim's agent reaches other replicas, and outlives a rotation
      Given I am alice
      And the variable BRAID_AGENT is "first"
      And alice has run `braid claim br-a --require-sync`
      And the variable BRAID_AGENT is "second"
      Then for bob, `braid show br-a --with-claims` has {"claim": {"holder": "alice", "agent": "first"}}
      When alice runs `braid rotate`
      And bob runs `braid rotate --adopt`
      Then for bob, `braid show br-a --with-claims` has {"claim": {"holder": "alice", "agent": "first"}}

    @GRANT-4
    Scenario: A claim that a rotation overtakes is not confirmed
      When bob starts `braid claim br-a --require-sync`, and reply 2 is held back
      And alice runs `braid rotate`
      And alice runs `braid claim br-a --require-sync`
      And the held command goes on
      Then it fails, saying "was rotated"
      When bob runs `braid rotate --adopt`
      Then strand "br-a" has {"assignee": "alice"}

    @GRANT-5 @CLAIM-12
    Scenario Outline: A relay that forgot a claim confirms a second, and the first wins
      Given the relay is backed up
      And alice has run `braid claim br-a --require-sync`
      When the relay is <fate>
      And bob runs `braid claim br-a --require-sync`
      And carol has joined
      And bob, alice and carol meet
      Then strand "br-a" has {"status": "in_progress", "assignee": "alice"}
      When bob runs `braid show br-a`
      Then the diagnostics contain "lost" and "alice"

      Examples:
        | fate     |
        | wiped    |
        | restored |
