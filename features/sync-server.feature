@sync
Feature: A running server syncs all the time

  Background:
    Given a relay
    And alice has a skein
    And the strands:
      | id      | depends on |
      | br-gate | br-key     |
      | br-key  |            |
    And bob has joined

  @LIVE-2
  Scenario: It notices a connection that has gone silent
    Given the variable BRAID_SYNC_TIMEOUT is "2"
    And bob has a server that is in sync
    And I have subscribed to "braid://ready"
    When bob's link goes silent for the connections that it has
    And alice runs `braid close br-key`
    Then I am notified, and "braid://ready" has {"strands": [{"id": "br-gate"}]}

  @LIVE-1
  Scenario Outline: Subscribers hear that a blocker closed on another machine
    Given a server started as `braid mcp <flags>`, speaking <revision>
    And I have subscribed to "braid://ready"
    And I have subscribed to "braid://strand/br-key"
    When alice runs `braid close br-key`
    Then I am notified, and "braid://ready" has {"strands": [{"id": "br-gate"}]}
    And I am notified, and "braid://strand/br-key" has {"status": "closed"}
    When I call braid_ready
    Then it lists "br-gate"

    Examples:
      | revision   | flags       |
      | 2025-11-25 | --read-only |
      | 2026-07-28 |             |

  @LIVE-1 @relay-only
  Scenario: One connection serves all its calls
    Given carol is a copy of bob
    And carol has a server that is in sync
    Then each of these calls has {"sync": "confirmed"}:
      | braid_create | {"title": "T"}      |
      | braid_close  | {"ids": ["br-key"]} |
    When I call braid_ready
    Then carol's link has had 1 connection

  @LIVE-2 @LIVE-4
  Scenario: It catches up after the relay was away
    Given bob has a server that is in sync
    And I have subscribed to "braid://ready"
    When the relay is killed
    Then in time "braid://skein" has {"connection": {"online": false}}
    When the relay is started
    And alice runs `braid close br-key`
    Then I am notified, and "braid://ready" has {"strands": [{"id": "br-gate"}]}
    When I call braid_close with {"ids": ["br-gate"]}
    Then the result has {"sync": "confirmed"}

  @LIVE-2 @LIVE-4 @ACK-4
  Scenario: It started offline, and sends its changes once it can
    Given bob is offline
    When I call braid_close with {"ids": ["br-key"]}
    Then the result has {"sync": "offline"}
    When bob is online
    Then in time "braid://skein" has {"connection": {"online": true, "in_sync": true}}
    When the server is killed
    And alice runs `braid ready`
    Then it lists "br-gate"

  @LIVE-3
  Scenario Outline: It sends what another process could not
    Given a server started as `braid mcp <flags>`
    Then in time "braid://skein" has {"connection": {"in_sync": true}}
    Given the variable BRAID_SYNC_URL is "${sync_server}"
    When I run `braid close br-key --json`
    Then in time alice has strand "br-key" with {"status": "closed"}

    Examples:
      | flags       |
      |             |
      | --read-only |

  @LIVE-3 @ACK-4
  Scenario: A command sends what a killed server left
    Given bob is offline
    And I have called braid_close with {"ids": ["br-key"]}
    And the server is killed
    And bob is online
    When bob runs `braid sync`
    And alice runs `braid ready`
    Then it lists "br-gate"

  @LIVE-1 @LIVE-3 @ACK-1
  Scenario: A server and commands share one store
    Given bob has a server that is in sync
    When bob runs `braid update br-key --append-notes One --require-sync`
    And I call braid_update with {"id": "br-key", "append_notes": "Two"}
    Then the result has {"sync": "confirmed"}
    When bob runs `braid update br-key --append-notes Three --require-sync`
    And alice runs `braid show br-key --json`
    Then the result has {"notes": "One\nTwo\nThree"}

  @LIVE-4
  Scenario: It is not online while the relay has not answered
    Given bob's link swallows replies
    And the variable BRAID_SYNC_TIMEOUT is "0.5"
    When I read "braid://skein"
    Then the result has {"connection": {"online": false, "in_sync": null}}

  @LIVE-4
  Scenario: It is in sync only once it has the whole log
    Given I am alice
    And the strands:
      | id     | description     |
      | br-big | ${noise:200000} |
    And bob's link is slow
    And bob has a server that is in sync
    Then the result has {"counts": {"total": 3}}
