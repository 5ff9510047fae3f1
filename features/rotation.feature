@sync
Feature: Rotation

  No doc id, old or new, may show in any output here, unless a scenario asks for it.

  Background:
    Given a relay
    And alice has a skein
    And the strands:
      | id   | status | description | labels | depends on | comment |
      | br-a |        | D           | x      | br-b       | Hi      |
      | br-b |        |             |        |            |         |
      | br-c | closed |             |        |            |         |
    And bob has joined

  Rule: The skein goes on under a new id

    @ROTATE-1 @ROTATE-2 @ADOPT-1
    Scenario: One machine rotates, and another follows the pointer
      When alice runs `braid rotate --json`
      Then the result is {"strands": 3, "config_file": "${project}/.braid.toml", "stragglers": [], "changed_since": [], "missed_deletes": []}
      And nothing has changed
      And the file ".braid.toml" contains 'doc_id = "${other_doc_id}"' and 'sync_server = "${link}"'
      And the file ".braid.toml" lacks "${doc_id}"
      And the file ".braid.toml" has mode 0600
      When I run `braid close br-b --require-sync`
      And bob runs `braid rotate --adopt --json`
      Then the result is {"strands": 3, "config_file": "${project}/.braid.toml", "stragglers": [], "changed_since": [], "missed_deletes": []}
      And the file ".braid.toml" contains 'doc_id = "${other_doc_id}"'
      And there is no file ".braid-stragglers.jsonl"
      And alice and bob have the same export

    @ROTATE-1 @ADOPT-5
    Scenario: The new skein is whole on the relay, with what the rotating machine had not yet seen or sent
      Given alice is offline
      And alice has run `braid comment br-a Unsent`
      And bob has run `braid comment br-a Unseen --require-sync`
      And alice is online
      When alice runs `braid rotate`
      And the relay is killed
      And the relay is started
      And carol runs `braid init --join ${other_doc_id} --sync-server ${link}`
      Then the export contains "Unsent" and "Unseen"
      And alice and carol have the same export
      When I read "braid://skein"
      Then the result has {"name": "demo", "id_prefix": "br"}

    @ROTATE-1 @ACK-5 @relay-only
    Scenario: History stays behind, so a full log has room again
      Given the relay is restarted with `--max-log-bytes 40000`
      And alice has run `braid update br-a -d One${noise:20001} --require-sync`
      And alice has run `braid update br-a -d Two${noise:20002} --require-sync`
      When alice runs `braid update br-a -d Three${noise:20003}`
      Then the diagnostics contain "braid rotate"
      When I run `braid rotate`
      And I run `braid comment br-a ${noise:20004} --require-sync`
      And bob runs `braid rotate --adopt`
      Then strand "br-a" has {"description": "~^Three"}

    @ROTATE-2
    Scenario: An id in the user's file is replaced there
      Given I have run `rm .braid.toml`
      And the file ".braid-project" holds "demo"
      And the file "~/.config/braid/projects.toml" holds:
        """
        # Mine.
        [projects.demo]
        doc_id = "${doc_id}"
        sync_server = "${link}"
        """
      When I run `braid rotate`
      Then the file "~/.config/braid/projects.toml" contains "# Mine." and 'doc_id = "${other_doc_id}"'
      And there is no file ".braid.toml"
      And the skein holds "br-a, br-b, br-c"

    @ROTATE-2 @ADOPT-1
    Scenario: For an id from the environment, the new one is printed
      Given the variable BRAID_DOC_ID is "${doc_id}"
      When I run `braid rotate --json`
      Then the result has {"doc_id": "${other_doc_id}", "config_file": "(absent)"}
      Given the variable BRAID_DOC_ID is "${other_doc_id}"
      When I run `braid close br-b --require-sync`
      Given I am alice
      And the variable BRAID_DOC_ID is "${doc_id}"
      When I run `braid rotate --adopt`
      Then the output contains "${other_doc_id}"

    @ROTATE-3
    Scenario Outline: Without its relay a skein is not rotated
      Given alice is offline
      When alice runs `braid <command>`
      Then it is refused
      And the file ".braid.toml" contains "${doc_id}"
      Given alice is online
      When I run `braid close br-b --require-sync`
      Then it succeeds

      Examples:
        | command         |
        | rotate          |
        | rotate --revoke |

    @ROTATE-3 @ROTATE-6 @ADOPT-1
    Scenario: A local skein rotates, and its other clones adopt
      Given carol has a local skein
      And the strands:
        | id   |
        | br-l |
      And the file "~/clone/.braid.toml" holds "${file:.braid.toml}"
      When I run `braid rotate`
      Then nothing has changed
      And the file ".braid.toml" lacks "${other_doc_id}"
      Given the working directory is "~/clone"
      When I run `braid list`
      Then it fails, saying "was rotated" and "braid rotate --adopt"
      When I run `braid rotate --adopt`
      Then the skein holds "br-l"

    @ROTATE-5
    Scenario Outline: A rotation that is killed is finished by the next
      When alice runs `braid <rotate>` until the doc id changes, killed one reply later each time
      Then the skein holds "br-a, br-b, br-c"
      When I run `braid close br-b --require-sync`
      And bob runs `braid list`
      Then it fails, saying "was rotated"
      When I run `braid rotate --adopt <id>`
      Then alice and bob have the same export

      Examples:
        | rotate          | id              |
        | rotate          |                 |
        | rotate --revoke | ${other_doc_id} |

  Rule: The old skein is closed

    @ROTATE-6
    Scenario Outline: Commands give the next step
      Given alice has run `braid <rotate>`
      And I am bob
      Then each of these commands fails, saying "was rotated" and "<next step>":
        | braid list       |
        | braid show br-a  |
        | braid export     |
        | braid create T   |
        | braid close br-b |
        | braid sync       |
        | braid rotate     |
      When I run `braid config`
      And I run `braid secret`
      Then the output contains "${doc_id}"
      Given bob is offline
      When I run `braid ready`
      Then it fails, saying "was rotated" and "<next step>"

      Examples:
        | rotate          | next step            |
        | rotate          | braid rotate --adopt |
        | rotate --revoke | braid secret         |

    @ROTATE-7
    Scenario Outline: A running server fails everything once <who> has run <rotate>
      Given I have run `echo '{"id": "br-i", "title": "I"}'`
      And I keep the output as record
      And bob has a server that is in sync
      And I have subscribed to "braid://ready"
      When <who> runs `braid <rotate>`
      Then I am notified, and reading "braid://ready" fails, saying "was rotated" and "<next step>"
      And each of these calls fails, saying "was rotated" and "<next step>":
        | braid_ready      | {}                               |
        | braid_list       | {}                               |
        | braid_search     | {"text": "Hi"}                   |
        | braid_blocked    | {}                               |
        | braid_show       | {"id": "br-a"}                   |
        | braid_dep_list   | {"id": "br-a"}                   |
        | braid_dep_tree   | {"id": "br-a"}                   |
        | braid_dep_cycles | {}                               |
        | braid_export     | {}                               |
        | braid_create     | {"title": "T"}                   |
        | braid_update     | {"id": "br-a", "priority": 0}    |
        | braid_close      | {"ids": ["br-b"]}                |
        | braid_reopen     | {"ids": ["br-c"]}                |
        | braid_defer      | {"ids": ["br-b"]}                |
        | braid_undefer    | {"ids": ["br-b"]}                |
        | braid_comment    | {"id": "br-a", "text": "Hi"}     |
        | braid_dep_add    | {"id": "br-a", "target": "br-c"} |
        | braid_dep_remove | {"id": "br-a", "target": "br-b"} |
        | braid_delete     | {"ids": ["br-c"]}                |
        | braid_import     | {"jsonl": "${record}"}           |
      When I read "braid://skein"
      Then it fails, saying "was rotated"
      When I read "braid://strand/br-a"
      Then it fails, saying "was rotated"

      Examples:
        | who   | rotate          | next step            |
        | alice | rotate          | braid rotate --adopt |
        | alice | rotate --revoke | braid secret         |
        | bob   | rotate          | braid rotate --adopt |

    @ROTATE-7 @SECRET-3
    Scenario: A server that is restarted after adoption serves the new skein
      Given alice has run `braid rotate`
      And bob has run `braid rotate --adopt`
      And bob has a server that is in sync
      When I call braid_close with {"ids": ["br-b"]}
      Then the result has {"sync": "confirmed"}
      When I call braid_create with {"title": "${other_doc_id}"}
      Then it is refused, saying "doc id"

    @ROTATE-8
    Scenario: The seal comes back to a wiped relay
      Given carol has joined
      And alice has run `braid rotate`
      When bob runs `braid list`
      Then it fails, saying "was rotated"
      When the relay is wiped
      And bob runs `braid sync`
      Then it fails, saying "was rotated"
      When carol runs `braid list`
      Then it fails, saying "was rotated"

  Rule: A leaked id is revoked

    @ROTATE-4 @ADOPT-1 @ADOPT-2
    Scenario: Only those who are given the new id can follow
      Given alice has run `braid rotate --revoke`
      When alice runs `braid secret`
      Then the output contains "${other_doc_id}"
      When bob runs `braid rotate --adopt`
      Then it fails, saying "braid secret"
      And the file ".braid.toml" contains "${doc_id}"
      When I run `braid rotate --adopt ${other_doc_id}`
      And I run `braid close br-b --require-sync`
      And alice runs `braid ready`
      Then it lists "br-a"

    @ROTATE-4
    Scenario Outline: It works after someone <meddles>
      Given a bare client <meddles>
      When alice runs `braid rotate --revoke`
      Then nothing has changed
      When bob runs `braid rotate --adopt ${other_doc_id}`
      Then alice and bob have the same export

      Examples:
        | meddles                                      |
        | appends 500 bytes of noise                   |
        | appends a format 2 entry that holds nonsense |
        | seals the log with noise                     |

      @relay-only
      Examples:
        | meddles       |
        | trims the log |

    @ROTATE-4 @ADOPT-1
    Scenario: It works after a thief has rotated first, and an explicit id beats the thief's pointer
      Given mallory has joined
      And mallory has run `braid rotate`
      When alice runs `braid list`
      Then it fails, saying "was rotated"
      When I run `braid rotate --revoke`
      And I run `braid comment br-a Private --require-sync`
      And bob runs `braid rotate --adopt ${last_doc_id}`
      Then the export contains "Private"
      When mallory runs `braid export`
      Then the output lacks "Private"

    @ROTATE-4 @relay-only
    Scenario: It works while someone keeps appending
      When alice runs `braid rotate --revoke`, and a bare client appends before every reply
      Then the skein holds "br-a, br-b, br-c"
      When bob runs `braid list`
      Then it fails, saying "was rotated"

    @ADOPT-2
    Scenario: An unrelated skein is not adopted
      Given mallory has a skein
      And alice has run `braid rotate --revoke`
      When bob runs `braid rotate --adopt ${other_doc_id}`
      Then it fails
      And the file ".braid.toml" contains "${doc_id}"

    @ADOPT-2
    Scenario: There is nothing to adopt before a rotation
      When bob runs `braid rotate --adopt`
      Then it is refused
      And the file ".braid.toml" contains "${doc_id}"
