@sync
Feature: A skein changes relays

  Background:
    Given a relay
    And another relay

  @MOVE-1
  Scenario: A local skein goes onto a relay
    Given alice has a local skein
    And the strands:
      | id   |
      | br-a |
    When I run `braid sync --server ${relay}`
    Then the output contains "synced with ${relay}"
    And the file ".braid.toml" contains 'sync_server = "${relay}"'
    And the file ".braid.toml" has mode 0600
    When bob has joined
    Then the skein holds "br-a"

  @MOVE-5
  Scenario: A server that was started before the move follows it
    Given alice has a local skein
    And I have called braid_create with {"title": "Before"}
    When I run `braid sync --server ${relay}`
    Then in time "braid://skein" has {"connection": {"online": true}}
    When I call braid_create with {"title": "After"}
    Then the result has {"sync": "confirmed"}

  Rule: A skein that is shared

    Background:
      Given alice has a skein
      And the strands:
        | id   |
        | br-a |
        | br-b |
      And bob has joined

    @MOVE-1 @MOVE-3
    Scenario: Those left behind are told, and follow with their changes
      When alice runs `braid sync --server ${other_relay}`
      Then the file ".braid.toml" contains 'sync_server = "${other_relay}"'
      When I run `braid close br-a --require-sync`
      And bob runs `braid close br-b --json`
      Then the result has {"sync": "offline"}
      And the diagnostics contain "warning: ", "moved" and "${other_relay}"
      When I run `braid sync`
      Then it is refused, saying "${other_relay}"
      When I run `braid sync --server ${other_relay}`
      And the relay is killed
      And alice and bob meet
      Then the ready strands are ""

    @MOVE-1
    Scenario: A move takes along what only the old relay had
      Given bob has run `braid close br-b --require-sync`
      When alice runs `braid sync --server ${other_relay}`
      And the relay is killed
      And carol runs `braid init --join ${doc_id} --sync-server ${other_relay}`
      Then the ready strands are "br-a"

    @MOVE-1 @MOVE-3
    Scenario: The old relay need not answer
      Given the relay is killed
      When alice runs `braid sync --server ${other_relay}`
      And carol runs `braid init --join ${doc_id} --sync-server ${other_relay}`
      Then the skein holds "br-a, br-b"

    @MOVE-1 @MOVE-3
    Scenario: A skein can move back
      Given alice has run `braid sync --server ${other_relay}`
      And alice has run `braid close br-a`
      When alice runs `braid sync --server ${relay}`
      And bob runs `braid close br-b --json`
      Then the result has {"sync": "confirmed"}
      And the ready strands are ""

    @MOVE-1
    Scenario: The URL is rewritten in the file that has it
      Given the file ".braid.toml" holds 'doc_id = "${doc_id}"'
      And the file ".braid-project" holds "demo"
      And the file "~/.config/braid/projects.toml" holds:
        """
        # Mine.
        [projects.demo]
        sync_server = "${link}"
        """
      When I run `braid sync --server ${other_relay}`
      Then the file "~/.config/braid/projects.toml" contains "# Mine." and 'sync_server = "${other_relay}"'
      And the file ".braid.toml" lacks "sync_server"

    @MOVE-2
    Scenario: A move to a dead relay is refused, and nobody is sent away
      When I run `braid sync --server ${sync_server}`
      Then it is refused
      And the file ".braid.toml" contains 'sync_server = "${link}"'
      When alice runs `braid close br-a --json`
      Then the result has {"sync": "confirmed"}

    @MOVE-2
    Scenario: A move warns of a variable that still names the old relay
      Given the variable BRAID_SYNC_URL is "${link}"
      When I run `braid sync --server ${other_relay}`
      Then the diagnostics match "(?m)^warning: .*BRAID_SYNC_URL"
      And the file ".braid.toml" contains 'sync_server = "${other_relay}"'

    @MOVE-3 @relay-only
    Scenario: A full log still tells of the move
      Given the relay is restarted with `--max-log-bytes 1`
      And alice has run `braid sync --server ${other_relay}`
      When bob runs `braid sync`
      Then it is refused, saying "moved" and "${other_relay}"

    @MOVE-4
    Scenario: Another URL for the same relay is no move
      Given the variable BRAID_SYNC_URL is "${relay}"
      When I run `braid sync`
      Then the diagnostics are ""
      Given the variable BRAID_SYNC_URL is unset
      When I run `braid sync --server ${relay}`
      Then the diagnostics lack "uploading"
      When alice runs `braid close br-a --json`
      Then the result has {"sync": "confirmed"}
      And the diagnostics are ""

    @MOVE-4 @MEND-1
    Scenario: A different relay is filled like a wiped one
      Given the variable BRAID_SYNC_URL is "${other_relay}"
      When I run `braid close br-a --json`
      Then the result has {"sync": "confirmed"}
      And the diagnostics match "(?m)^warning: .*uploading"
      When carol runs `braid init --join ${doc_id} --sync-server ${other_relay}`
      Then bob and carol have the same export

    @MOVE-6
    Scenario: A running server does not take back a store that another process has moved
      Given bob has a server that is in sync
      And the variable BRAID_SYNC_URL is "${other_relay}"
      When I run `braid sync`
      Then in time "braid://skein" has {"connection": {"online": false, "offline_reason": "~restart"}}
      When I run `braid sync`
      Then the diagnostics are ""
