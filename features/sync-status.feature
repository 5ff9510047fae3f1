@sync
Feature: A write says truly how far it got

  Background:
    Given a relay
    And alice has a skein
    And the strands:
      | id   | status   | depends on |
      | br-a |          |            |
      | br-b |          | br-a       |
      | br-z | deferred |            |

  Rule: Confirmed means that the relay has it for good

    @ACK-1 @RELAY-2
    Scenario: A confirmed call outlives the server and the relay
      Given alice has a server that is in sync
      When I call braid_comment with {"id": "br-a", "text": "Kept"}
      Then the result has {"sync": "confirmed", "warnings": "(absent)"}
      When the relay is killed
      And the server is killed
      And the relay is started
      And bob has joined
      Then the export contains "Kept"

    @ACK-1 @ACK-6 @RELAY-2
    Scenario: A confirmed command outlives the relay
      When I run `braid close br-a --require-sync --json`
      Then the result has {"sync": "confirmed"}
      When the relay is killed
      And the relay is started
      And bob has joined
      Then strand "br-a" has {"status": "closed"}

    @ACK-1
    Scenario: Every kind of mutation is confirmed, and arrives
      Given alice has a server that is in sync
      And the file "one.jsonl" holds '{"id": "br-i", "title": "I"}'
      Then each of these calls has {"sync": "confirmed"}:
        | braid_create     | {"title": "New"}                 |
        | braid_update     | {"id": "br-a", "priority": 0}    |
        | braid_close      | {"ids": ["br-a"]}                |
        | braid_reopen     | {"ids": ["br-a"]}                |
        | braid_defer      | {"ids": ["br-b"]}                |
        | braid_undefer    | {"ids": ["br-z"]}                |
        | braid_comment    | {"id": "br-a", "text": "Hi"}     |
        | braid_dep_add    | {"id": "br-a", "target": "br-z"} |
        | braid_dep_remove | {"id": "br-b", "target": "br-a"} |
        | braid_import     | {"jsonl": "${file:one.jsonl}"}   |
        | braid_delete     | {"ids": ["br-b"]}                |
      When the server is killed
      And bob has joined
      Then alice and bob have the same export

    @ACK-1 @ACK-4
    Scenario: A confirmed change brings along the offline changes that it builds on
      Given alice is offline
      And alice has run `braid create Early`
      And I keep the output as early
      And alice is online
      When alice runs `braid close ${early} --json`
      Then the result has {"sync": "confirmed"}
      When bob has joined
      Then strand "${early}" has {"title": "Early", "status": "closed"}

    @ACK-1 @MEND-1
    Scenario: A change confirmed by a wiped relay brings along the whole skein
      Given the relay is wiped
      When I run `braid close br-a --json`
      Then the result has {"sync": "confirmed"}
      When bob has joined
      Then alice and bob have the same export

  Rule: Unconfirmed means that nobody knows

    @ACK-2 @ACK-4 @ACK-6 @SYNC-3 @relay-only
    Scenario: A command's acknowledgement is lost
      Given bob has joined
      And alice's link swallows replies once 8000 bytes have gone up
      And the variable BRAID_SYNC_TIMEOUT is "4"
      When I run `braid update br-a --append-notes Once${noise:16000} --require-sync`
      Then it exits with 4
      And the diagnostics match "(?m)^warning: .*unconfirmed"
      And in time bob has strand "br-a" with {"notes": "~^Once"}
      Given I am alice
      And the variable BRAID_SYNC_TIMEOUT is "30"
      When alice and bob meet
      Then strand "br-a" has {"notes": "Once${noise:16000}"}

    @ACK-2 @ACK-4 @LIVE-4
    Scenario: A call's acknowledgement is lost
      Given the variable BRAID_SYNC_TIMEOUT is "2"
      And alice has a server that is in sync
      And alice's link swallows replies
      When I call braid_update with {"id": "br-a", "append_notes": "Once"}
      Then the result has {"notes": "Once", "sync": "unconfirmed", "warnings": ["~."]}
      When I read "braid://skein"
      Then the output avoids '"in_sync": ?true'
      When alice's link is cut
      Then in time "braid://skein" has {"connection": {"online": true, "in_sync": true}}
      When bob has joined
      Then strand "br-a" has {"notes": "Once"}
      And alice and bob have the same export

    @ACK-2 @ACK-4
    Scenario: The connection breaks in the middle of a write
      Given alice's link breaks once 8000 bytes have gone up
      And the variable BRAID_SYNC_TIMEOUT is "5"
      When I run `braid comment br-a Late${noise:40000} --json`
      Then the result has {"sync": "unconfirmed"}
      And the export contains "Late"
      When bob has joined
      Then strand "br-a" has {"comments": "(absent)"}
      Given I am alice
      And the variable BRAID_SYNC_TIMEOUT is "30"
      When alice and bob meet
      Then the export contains "Late"
      And the export avoids '"text":"Late.*"text":"Late'

    @ACK-5 @RELAY-5 @relay-only
    Scenario: A full log advises a rotation
      Given the relay is restarted with `--max-log-bytes 20000`
      When I run `braid comment br-a Big${noise:40000} --json`
      Then the result has {"sync": "unconfirmed"}
      And the diagnostics contain "warning: ", "full" and "braid rotate"
      And the export contains "Big"
      When I run `braid sync`
      Then it is refused, saying "full" and "braid rotate"

    @ACK-5 @ACK-2 @relay-only
    Scenario: A tool gives the relay's reason
      Given the relay is restarted with `--max-log-bytes 20000`
      And alice has a server that is in sync
      When I call braid_comment with {"id": "br-a", "text": "${noise:40000}"}
      Then the result has {"sync": "unconfirmed"}
      And the diagnostics contain "full" and "braid rotate"

  Rule: Offline means that nothing was sent

    @ACK-3 @ACK-4 @ACK-6 @SYNC-2 @SYNC-4
    Scenario: A dead relay costs no wait, and no change
      Given the relay is killed
      And the variable BRAID_SYNC_TIMEOUT is "600"
      When I run `braid close br-a --json`
      Then the result has {"sync": "offline"}
      And the diagnostics match "(?m)^warning: .*offline"
      When I run `braid comment br-b Saved --require-sync`
      Then it exits with 4
      When the relay is started
      And I run `braid sync`
      And bob has joined
      Then strand "br-a" has {"status": "closed"}
      And the export contains "Saved"

    @ACK-3 @LIVE-4
    Scenario: A server whose relay has died says so
      Given alice has a server that is in sync
      When the relay is killed
      Then in time "braid://skein" has {"connection": {"online": false, "in_sync": null, "offline_reason": "~."}}
      When I call braid_close with {"ids": ["br-a"]}
      Then the result has {"sync": "offline", "warnings": "(absent)"}
      And strand "br-a" has {"status": "closed"}
