@extended
Feature: A running server syncs for the commands on its store

  Rule: A command with no network works through the server

    Background:
      Given a relay
      And alice has a skein
      And the strands:
        | id   |
        | br-a |
        | br-b |
      And bob has joined
      And carol is a copy of bob
      And carol has a server that is in sync

    @LINK-1
    Scenario: Commands open no connection of their own
      When carol runs `braid create T --require-sync`
      And carol runs `braid claim br-a --require-sync`
      And carol runs `braid sync`
      Then carol's link has had 1 connection

    @LINK-1
    Scenario: Its write is confirmed
      Given carol's link takes no new connections
      When carol runs `braid close br-a --json`
      Then the result has {"sync": "confirmed"}
      And the diagnostics are ""
      When the server is killed
      And alice runs `braid ready`
      Then it lists "br-b"

    @LINK-1
    Scenario: Its claim is granted, so a teammate cannot get the same strand
      Given carol's link takes no new connections
      When carol runs `braid claim br-a --json`
      Then the result has {"sync": "confirmed", "provisional": "(absent)"}
      When alice runs `braid claim br-a`
      Then it fails, saying "carol"

    @LINK-1
    Scenario: Contenders with and without a network race
      Given carol's link takes no new connections
      When alice and carol each run `braid claim --require-sync` 3 times at once
      Then the result is {"exits": {"0": 2, "3": 4}, "printed": ["br-a", "br-b"]}

    @LINK-1
    Scenario: It waits for what the server is still reading
      Given carol's link is slow
      And I am alice
      And the strands:
        | id     | description     |
        | br-big | ${noise:200000} |
      When carol runs `braid show br-big --json`
      Then the result has {"id": "br-big"}
      And the diagnostics are ""

    @LINK-2
    Scenario: It is not confirmed by a server whose connection has gone silent
      Given carol's link goes silent for the connections that it has
      And the variable BRAID_SYNC_TIMEOUT is "1"
      And carol's link takes no new connections
      When carol runs `braid claim br-a --json`
      Then the result has {"provisional": true, "sync": "offline"}

    @LINK-2
    Scenario: It learns why the relay refused its write
      Given the relay is restarted with `--max-log-bytes 20000`
      And the server is killed
      And carol has a server that is in sync
      And carol's link takes no new connections
      When carol runs `braid create T --description ${noise:40000}`
      Then the diagnostics contain "unconfirmed" and "full" and "braid rotate"

    @LINK-2
    Scenario: It learns of a rotation
      Given carol's link takes no new connections
      When alice runs `braid rotate`
      And carol runs `braid claim br-a`
      Then it fails, saying "was rotated"

    @LINK-3
    Scenario Outline: A command that has a network does not need the server
      Given the variable BRAID_SYNC_TIMEOUT is "10"
      When the server is <fate>
      And carol runs `braid claim br-a --json`
      Then the result has {"sync": "confirmed", "provisional": "(absent)"}
      And the diagnostics are ""

      Examples:
        | fate      |
        | killed    |
        | suspended |

    @LINK-3
    Scenario: With no server, an agent's command is told what would sync for it
      Given the server is killed
      And carol's link takes no new connections
      And the variable CODEX_THREAD_ID is "1"
      When carol runs `braid claim br-a --json`
      Then the result has {"provisional": true, "sync": "offline"}
      And the diagnostics contain "braid mcp"

    @LINK-3
    Scenario: A command that has none is offline while the server is suspended
      Given carol's link takes no new connections
      And the variable BRAID_SYNC_TIMEOUT is "2"
      When the server is suspended
      And carol runs `braid close br-a --json`
      Then the result has {"sync": "offline"}
      And the diagnostics contain "offline"
      Given the variable BRAID_SYNC_TIMEOUT is "30"
      When the server is resumed
      And carol runs `braid sync`
      And carol runs `braid close br-b --require-sync`
      And alice runs `braid ready`
      Then it lists ""

  Rule: The server is no way out of the sandbox

    Background:
      Given a relay
      And alice has a skein
      And bob has run `braid init --join ${doc_id} --sync-server ${relay}`
      And bob has a server that is in sync
      And the file ".braid.toml" holds:
        """
        doc_id = "${doc_id}"
        sync_server = "${link}"
        """

    @LINK-4
    Scenario: It stays with its relay when the project's file names another
      When the relay is killed
      Then in time "braid://skein" has {"connection": {"online": false}}
      When the relay is started
      Then in time "braid://skein" has {"connection": {"online": true}}
      And bob's link has had 0 connections

    @LINK-4
    Scenario: The next server is offline until the user chooses the other relay
      Given the server is killed
      When I call braid_create with {"title": "T"}
      Then the result has {"sync": "offline"}
      When I read "braid://skein"
      Then the result has {"connection": {"offline_reason": "~braid sync --server"}}
      And bob's link has had 0 connections
      When bob runs `braid sync --server ${link}`
      Then in time "braid://skein" has {"connection": {"online": true, "in_sync": true}}

    @LINK-5
    Scenario Outline: A host's hook is no way out either
      Given the file "made-by-agent/.braid.toml" holds "${file:.braid.toml}"
      When I run `braid prime --hook opencode --project <folder>`
      Then the output contains "did not choose"
      And bob's link has had 0 connections

      Examples:
        | folder        |
        | .             |
        | made-by-agent |
