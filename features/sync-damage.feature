@sync
Feature: Replicas mend a damaged log

  Background:
    Given a relay
    And alice has a skein
    And the strands:
      | id   |
      | br-a |
      | br-b |
    And bob has joined

  @MEND-1
  Scenario: Any command fills a wiped relay, and says so once
    Given the relay is wiped
    When bob runs `braid list`
    Then it lists "br-a, br-b"
    And the diagnostics match "(?m)^warning: .*uploading"
    And the diagnostics avoid "(?s)uploading.*uploading"
    When bob runs `braid sync`
    Then the diagnostics are ""
    When carol has joined
    Then bob and carol have the same export

  @MEND-1
  Scenario: Each replica puts back what it alone had, and a delete stays deleted
    Given alice is offline
    And bob has run `braid delete br-b`
    And alice has run `braid close br-a`
    When the relay is wiped
    And alice and bob meet
    And carol has joined
    Then the skein holds "br-a"
    And strand "br-a" has {"status": "closed"}

  @MEND-1
  Scenario: A restored relay gets back what it had confirmed
    Given the relay is backed up
    And alice has run `braid close br-a --require-sync`
    When the relay is restored
    And alice runs `braid sync`
    And carol has joined
    Then strand "br-a" has {"status": "closed"}

  @MEND-1
  Scenario: A restored relay is noticed even when its log has grown as long again
    Given the relay is backed up
    And alice has run `braid close br-a --require-sync`
    When the relay is restored
    And bob runs `braid update br-b --title Renamed --require-sync`
    And bob runs `braid update br-b -p 0 --require-sync`
    And alice and bob meet
    Then strand "br-a" has {"status": "closed"}
    And strand "br-b" has {"title": "Renamed", "priority": 0}

  @MEND-1 @LIVE-2
  Scenario: A running server fills a wiped relay unasked
    Given bob has a server that is in sync
    When the relay is wiped
    And carol has joined
    Then in time carol has strand "br-b" with {"status": "open"}

  @MEND-2
  Scenario Outline: An entry that cannot be read is passed over
    Given a bare client appends <entry>
    When bob runs `braid list`
    Then it lists "br-a, br-b"
    And the diagnostics match "(?m)^warning: .*passed over"
    When alice runs `braid close br-a --json`
    Then the result has {"sync": "confirmed"}
    When carol has joined
    And alice, bob and carol meet
    Then strand "br-a" has {"status": "closed"}

    Examples:
      | entry                                |
      | 3 bytes of noise                     |
      | 500 bytes of noise                   |
      | a format 1 entry that holds nonsense |

  @MEND-3 @LIVE-4 @relay-only
  Scenario: A gap in the log is seen, and filled by a resend
    Given alice has run `braid update br-a --title Lost`
    And a bare client trims the log
    And alice has run `braid update br-a -p 0`
    And bob has run `braid list`
    When I start `braid mcp`
    Then in time "braid://skein" has {"connection": {"online": true}}
    When I call braid_close with {"ids": ["br-b"]}
    And I read "braid://skein"
    Then the result has {"connection": {"in_sync": false}}
    When alice runs `braid sync --resend`
    Then in time "braid://strand/br-a" has {"title": "Lost", "priority": 0}
    And in time "braid://skein" has {"connection": {"in_sync": true}}

  @MEND-3
  Scenario: A resend that was not needed changes nothing
    Given alice has run `braid update br-a --append-notes Once`
    When alice runs `braid sync --resend`
    Then nothing has changed
    When bob runs `braid sync`
    Then alice and bob have the same export

  @MEND-4
  Scenario: An entry from a newer release stops a replica
    Given a bare client appends a format 2 entry that holds nonsense
    When bob runs `braid sync`
    Then it fails, saying "upgrade"
    When bob runs `braid sync`
    Then it fails, saying "upgrade"
