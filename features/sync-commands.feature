@sync
Feature: Each command syncs

  Background:
    Given a relay

  Rule: A command catches up, works, and hands over its change

    Background:
      Given alice has a skein
      And the strands:
        | id   |
        | br-a |
        | br-b |
      And bob has joined

    @SYNC-1
    Scenario: A query sees what another machine has just written
      When alice runs `braid close br-a`
      Then the diagnostics are ""
      When bob runs `braid ready`
      Then it lists "br-b"
      And the diagnostics are ""

    @SYNC-1
    Scenario: A write is judged against what others have written
      Given alice has run `braid create Child --parent br-a`
      When bob runs `braid close br-a`
      Then it fails, saying "open children"

    @SYNC-2
    Scenario: Offline, a query answers from the store
      Given alice has run `braid close br-a`
      And bob is offline
      When bob runs `braid ready`
      Then it lists "br-a, br-b"
      And the diagnostics match "(?m)^warning: .*offline"

    @LIVE-3 @ACK-4
    Scenario: Even a query sends what an earlier command left
      Given alice is offline
      And alice has run `braid close br-a`
      And alice is online
      When alice runs `braid list`
      Then in time bob has strand "br-a" with {"status": "closed"}

    @SYNC-5
    Scenario: sync reports the relay and the size of the skein
      Given alice has run `braid create Third`
      When bob runs `braid sync`
      Then the output is "synced with ${link} (3 strands)"
      When I run `braid sync --json`
      Then the result is {"sync_server": "${link}", "strands": 3}

    @SYNC-5
    Scenario: sync fails when it cannot connect
      Given bob is offline
      When bob runs `braid sync`
      Then it is refused

    @SYNC-3 @SYNC-4
    Scenario: A relay that hangs is waited for once
      Given bob's link swallows replies
      And the variable BRAID_SYNC_TIMEOUT is "0.5"
      When I run `braid close br-a --json`
      Then the result has {"sync": "offline"}
      Given the variable BRAID_SYNC_TIMEOUT is "600"
      When I run `braid close br-b --json`
      Then the result has {"sync": "offline"}
      Given bob is online
      When I run `braid sync`
      And alice runs `braid ready`
      Then it lists ""

    @SYNC-3 @SYNC-5
    Scenario: sync gives up on a relay that hangs
      Given bob's link swallows replies
      And the variable BRAID_SYNC_TIMEOUT is "0.5"
      When I run `braid sync`
      Then it is refused

    @SYNC-3
    Scenario: A slow download is not cut off
      Given I am alice
      And the strands:
        | id     | description     |
        | br-big | ${noise:600000} |
      And bob's link is slow
      And the variable BRAID_SYNC_TIMEOUT is "3"
      When I run `braid list`
      Then it lists "br-a, br-b, br-big"
      And the diagnostics are ""

    @SYNC-3
    Scenario: A slow upload is not cut off
      Given bob's link is slow
      And the variable BRAID_SYNC_TIMEOUT is "3"
      And the file "big" holds "${noise:600000}"
      When I run `braid comment br-a --file big --json`
      Then the result has {"sync": "confirmed"}

    @SYNC-3 @ACK-4
    Scenario: A change larger than an entry arrives whole or not at all
      Given alice's link breaks once 1500000 bytes have gone up
      And the variable BRAID_SYNC_TIMEOUT is "10"
      And the strands:
        | id   | description      |
        | br-1 | ${noise:1000001} |
        | br-2 | ${noise:1000002} |
        | br-3 | ${noise:1000003} |
      When bob runs `braid list`
      Then it lists "br-a, br-b"
      When alice and bob meet
      Then the skein holds "br-1, br-2, br-3, br-a, br-b"

  Rule: A skein starts and is joined with or without a connection

    @SYNC-6
    Scenario: A skein can be joined as soon as it is made
      Given alice has a skein
      And bob has joined
      And bob is offline
      When I read "braid://skein"
      Then the result has {"name": "demo", "id_prefix": "br", "counts": {"total": 0}}

    @SYNC-6 @SYNC-7
    Scenario: A skein joined offline comes with the first connection
      Given alice has a skein
      And the strands:
        | id   |
        | br-a |
      And bob is offline
      And bob has joined
      When I run `braid list`
      Then it fails, saying "has not been fetched yet"
      When I run `braid create T`
      Then it fails, saying "has not been fetched yet"
      Given bob is online
      When I run `braid list`
      Then it lists "br-a"

    @SYNC-6 @SYNC-7
    Scenario: A skein that the relay lacks is not shown as empty
      Given alice is offline
      And alice has a skein
      And bob has joined
      When I run `braid list`
      Then it fails, saying "has not been fetched yet"
      Given alice is online
      And alice has run `braid create T`
      And I keep the output as first
      When bob runs `braid list`
      Then it lists "${first}"

    @SYNC-7 @LIVE-2
    Scenario: A server waits for its skein
      Given alice has a skein
      And the strands:
        | id   |
        | br-a |
      And bob is offline
      And bob has joined
      When I call braid_list
      Then it fails, saying "has not been fetched yet"
      When bob is online
      Then in time "braid://ready" has {"strands": [{"id": "br-a"}]}
      When I call braid_list
      Then it lists "br-a"

    @SYNC-2 @SYNC-5 @ACK-3 @CONFIG-6
    Scenario: With no sync server only sync complains
      Given alice has a local skein
      And alice has run `braid create T`
      When I run `braid close ${id} --json`
      Then the result has {"sync": "offline"}
      And the diagnostics are ""
      When I run `braid sync`
      Then it is refused
