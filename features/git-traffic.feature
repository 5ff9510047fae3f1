@git
Feature: A git remote is asked no more than it need be

  Background:
    Given a git remote
    And alice has a skein
    And the strands:
      | id   |
      | br-a |
      | br-b |
    And bob has joined
    And the variable BRAID_FETCH_INTERVAL is "600"

  Rule: Commands go by a recent fetch

    @GIT-8
    Scenario: A query opens no connection, until sync has fetched
      Given alice has run `braid close br-a --require-sync`
      And bob's connections are counted from now
      When bob runs `braid ready`
      Then it lists "br-a, br-b"
      And the diagnostics are ""
      And bob's link has had 0 connections
      When bob runs `braid sync`
      And bob runs `braid ready`
      Then it lists "br-b"
      And bob's link has had 1 connection

    @GIT-8
    Scenario: An id that has not come yet is answered with the way to fetch it
      Given alice has run `braid create New --require-sync`
      And I keep the output as new
      When bob runs `braid show ${new}`
      Then it fails, saying "braid sync"

    @GIT-8
    Scenario Outline: The interval is set by <setting>
      Given the variable BRAID_FETCH_INTERVAL is unset
      Then `braid config` has {"fetch_interval": {"value": 30.0}}
      Given <setting>
      And alice has run `braid close br-a --require-sync`
      When bob runs `braid ready`
      Then it lists "br-b"

      Examples:
        | setting                                                                    |
        | the variable BRAID_FETCH_INTERVAL is "0"                                   |
        | the file ".braid.toml" holds '${file:.braid.toml}fetch_interval = 0'       |
        | the file ".braid.toml" holds '${file:.braid.toml}fetch_interval = "0.001"' |

    @GIT-8
    Scenario Outline: An uncontended `braid <command>` is one push
      Given bob's connections are counted from now
      When bob runs `braid <command> --json`
      Then the result has {"sync": "confirmed"}
      And bob's link has had 1 connection

      Examples:
        | command    |
        | close br-a |
        | claim br-a |
        | claim      |

    @GIT-8
    Scenario: A write through a running server is one push too, and sync still fetches
      Given bob has a server that is in sync
      And bob's connections are counted from now
      When bob runs `braid close br-a --require-sync`
      Then bob's link has had 1 connection
      When alice runs `braid close br-b --require-sync`
      And bob runs `braid sync`
      Then the ready strands are ""

    @GIT-8
    Scenario Outline: `braid <command>` is offline if <fault>
      Given <fault>
      And the variable BRAID_SYNC_TIMEOUT is "1"
      When bob runs `braid <command> br-a --json`
      Then the result has {"sync": "offline"}
      And the diagnostics match "(?m)^warning: .*offline"

      Examples:
        | command | fault                       |
        | close   | bob is offline              |
        | claim   | bob is offline              |
        | close   | bob's link swallows replies |

  Rule: A push that is overtaken is made again

    @GIT-9
    Scenario: A write lands after the one that it had not seen
      Given alice has run `braid close br-a --require-sync`
      When bob runs `braid close br-b --json`
      Then the result has {"sync": "confirmed"}
      And the diagnostics are ""
      And the ready strands are ""

    @GIT-9
    Scenario: A push whose answer is lost is found by the fetch, and is not made again
      Given bob's link swallows replies once 8000 bytes have gone up
      And bob's connections are counted from now
      When bob runs `braid comment br-a Once${noise:16000} --json`
      Then the result has {"sync": "confirmed"}
      And bob's link has had 2 connections

    @GIT-9
    Scenario: A claim from an out-of-date store does not take what another has
      Given alice has run `braid claim br-a --require-sync`
      When bob runs `braid claim br-a`
      Then it fails, saying "alice"

    @GIT-9
    Scenario: Nor does it take what has been blocked since
      Given alice has run `braid dep add br-a br-b --require-sync`
      When bob runs `braid claim --require-sync`
      Then the output is "br-b"

    @GIT-9
    Scenario: Nor is it refused what has been released since
      Given alice has run `braid claim br-a --require-sync`
      And bob has run `braid sync`
      And alice has run `braid release br-a --require-sync`
      When bob runs `braid claim br-a --json`
      Then the result has {"sync": "confirmed"}

    @GIT-9 @GIT-8
    Scenario: A running server's claim is judged in the same way, and is one push
      Given alice has run `braid claim br-a --require-sync`
      And I am bob
      And a server started as `braid mcp --extended`
      And I have called braid_ready with {}
      And alice has run `braid release br-a --require-sync`
      When I call braid_claim with {"id": "br-a"}
      Then the result has {"sync": "confirmed"}
      Given bob's connections are counted from now
      When I call braid_claim
      Then the result has {"strand": {"id": "br-b"}, "sync": "confirmed"}
      And bob's link has had 1 connection

    @GIT-9
    Scenario: Contenders on three machines get one strand each
      Given carol has joined
      When alice, bob and carol each run `braid claim --require-sync` 2 times at once
      Then the result is {"exits": {"0": 2, "3": 4}, "printed": ["br-a", "br-b"]}

  Rule: Pushes are few, and none is large

    @GIT-10
    Scenario: Writes that were made offline share one push
      Given bob is offline
      When bob runs `braid comment br-a Hi` 20 times at once
      And bob is online
      Given bob's connections are counted from now
      When bob runs `braid close br-b --require-sync`
      Then bob's link has had 1 connection

    @GIT-10
    Scenario: A large upload is cut
      Given 24 strands like {"id": "br-#", "description": "${noise:1000000}"}
      When I run `git -C ${repository} cat-file --batch-all-objects --batch-check=%(objectsize)`
      Then the output matches "(?m)^\d{7,8}$"
      And the output avoids "(?m)^(1[6-9]|[2-9]\d)\d{6}$"
      And in time alice has strand "br-24" with {"status": "open"}

  Rule: A running server polls

    @GIT-11
    Scenario: It fetches once in an interval, however often it is asked
      Given bob's connections are counted from now
      And bob has a server that is in sync
      And alice has run `braid close br-a --require-sync`
      And I am bob
      When I call braid_ready
      Then it lists "br-a, br-b"
      When I read "braid://skein"
      Then the time at "/last_fetch" lies between "${now+-1m}" and "${now+0s}"
      And bob's link has had 1 connection

    @GIT-11
    Scenario: Its next fetch shows that the remote has gone
      Given the variable BRAID_FETCH_INTERVAL is "1"
      And bob has a server that is in sync
      When bob is offline
      Then in time "braid://skein" has {"connection": {"online": false, "in_sync": null, "offline_reason": "~connect"}}
