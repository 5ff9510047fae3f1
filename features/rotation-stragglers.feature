@sync
Feature: No write is lost to a rotation

  Background:
    Given a relay
    And alice has a skein
    And the strands:
      | id   |
      | br-a |
      | br-b |
      | br-c |
      | br-d |
    And bob has joined

  @ADOPT-3 @ADOPT-5
  Scenario Outline: Offline changes wait in a file, to be imported
    Given bob is offline
    And bob has run `braid comment br-a Late`
    And bob has run `braid create Newcomer`
    And I keep the output as new
    And alice has run `braid <rotate>`
    And bob is online
    When bob runs `braid rotate --adopt <id>`
    Then it says "br-a", "${new}" and ".braid-stragglers.jsonl"
    And the file ".braid-stragglers.jsonl" has mode 0600
    And the file ".braid-stragglers.jsonl" lacks '"br-b"'
    And the export lacks "Late" and "Newcomer"
    When I run `braid import .braid-stragglers.jsonl --require-sync`
    And alice runs `braid export`
    Then the output contains "Late" and "Newcomer"

    Examples:
      | rotate          | id              |
      | rotate          |                 |
      | rotate --revoke | ${other_doc_id} |

  @ADOPT-4
  Scenario: The report tells stragglers, clashes and missed deletes apart
    Given bob is offline
    And bob has run `braid close br-a br-b`
    And bob has run `braid delete br-c`
    And alice has run `braid rotate`
    And alice has run `braid update br-b --title Renamed`
    And alice has run `braid update br-d --title Renamed`
    And bob is online
    And carol is a copy of bob
    When bob runs `braid rotate --adopt --json`
    Then the result has:
      """
      {"stragglers": ["br-a", "br-b"], "changed_since": ["br-b"], "missed_deletes": ["br-c"],
       "stragglers_file": "${project}/.braid-stragglers.jsonl"}
      """
    And the skein holds "br-a, br-b, br-c, br-d"
    When carol runs `braid rotate --adopt`
    Then it says "br-a", "br-b" and "br-c"

  @ADOPT-3 @ADOPT-4
  Scenario: A replica that was merely behind has no stragglers
    Given alice has run `braid close br-a`
    And alice has run `braid delete br-b`
    And alice has run `braid rotate --revoke`
    And the relay is wiped
    And alice has run `braid sync`
    When bob runs `braid rotate --adopt ${other_doc_id} --json`
    Then the result has {"strands": 3, "stragglers": [], "missed_deletes": [], "stragglers_file": "(absent)"}

  @ADOPT-3
  Scenario: Earlier stragglers are kept, in the project folder
    Given the file ".braid-stragglers.jsonl" holds:
      """
      {"id": "br-earlier", "title": "Not yet reviewed"}
      """
    And bob is offline
    And bob has run `braid close br-a`
    And alice has run `braid rotate`
    And bob is online
    And the working directory is "src/deep"
    When I run `braid rotate --adopt`
    And I run `braid import ${project}/.braid-stragglers.jsonl`
    Then the ready strands are "br-earlier, br-b, br-c, br-d"

  @ADOPT-1 @ADOPT-3
  Scenario: A replica that slept through two rotations catches up
    Given bob is offline
    And bob has run `braid comment br-a Late`
    And alice has run `braid rotate`
    And alice has run `braid rotate`
    And bob is online
    When bob runs `braid rotate --adopt ${last_doc_id} --json`
    Then the result has {"stragglers": ["br-a"]}
    And the file ".braid-stragglers.jsonl" contains "Late"
    And alice and bob have the same export

  @ADOPT-5 @ROTATE-7 @relay-only
  Scenario: A server's unconfirmed write is recovered
    Given the variable BRAID_SYNC_TIMEOUT is "2"
    And bob has a server that is in sync
    And the variable BRAID_SYNC_TIMEOUT is "30"
    And bob's link goes silent for the connections that it has
    When I call braid_comment with {"id": "br-a", "text": "Racing"}
    Then the result has {"sync": "unconfirmed"}
    When the server is killed
    And alice runs `braid rotate`
    And bob runs `braid rotate --adopt`
    Then "Racing" is in the export or in ".braid-stragglers.jsonl"

  @ADOPT-5
  Scenario Outline: A write comes while <rotate> waits for reply <n>
    When alice starts `braid <rotate>`, and reply <n> is held back
    And bob runs `braid comment br-a Racing`
    Then it may fail, saying "was rotated"
    When the held command goes on
    And bob runs `braid rotate --adopt ${other_doc_id}`
    Then "Racing" is in the export or in ".braid-stragglers.jsonl", unless it failed

    Examples:
      | rotate          | n |
      | rotate          | 2 |
      | rotate          | 3 |
      | rotate          | 4 |
      | rotate          | 5 |
      | rotate          | 6 |
      | rotate --revoke | 3 |
      | rotate --revoke | 5 |

  @ADOPT-5
  Scenario Outline: A rotation comes while a write waits for reply <n>
    When bob starts `braid comment br-a Racing`, and reply <n> is held back
    And alice runs `braid rotate`
    And the held command goes on
    Then it may fail, saying "was rotated"
    When I run `braid rotate --adopt`
    Then "Racing" is in the export or in ".braid-stragglers.jsonl", unless it failed

    Examples:
      | n |
      | 2 |
      | 3 |

  @ADOPT-5
  Scenario Outline: A write comes on the rotating machine itself, at reply <n>
    When bob starts `braid rotate`, and reply <n> is held back
    Given the variable BRAID_SYNC_URL is "${sync_server}"
    When I run `braid comment br-a Racing`
    Then it may fail, saying "was rotated"
    Given the variable BRAID_SYNC_URL is unset
    When the held command goes on
    Then "Racing" is in the export or in ".braid-stragglers.jsonl", unless it failed

    Examples:
      | n |
      | 3 |
      | 4 |
      | 5 |
      | 6 |

  @ADOPT-1 @ADOPT-3
  Scenario: A replica that missed three rotations, and changed nothing, has no stragglers
    Given alice has run `braid rotate`
    And alice has run `braid close br-a`
    And alice has run `braid delete br-b`
    And alice has run `braid rotate`
    And alice has run `braid rotate`
    When bob runs `braid rotate --adopt --json`
    Then the result has {"stragglers": [], "missed_deletes": []}
    And the ready strands are "br-c, br-d"

  @ROTATE-9
  Scenario: The old doc id, which points to the new one, cannot be stored
    Given alice has run `braid rotate`
    When alice runs `braid create "it was ${doc_id}"`
    Then it is refused, saying "doc id"
