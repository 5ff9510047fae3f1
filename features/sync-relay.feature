@sync @relay-only
Feature: The relay

  Background:
    Given a relay
    And alice has a skein
    And the strands:
      | id   |
      | br-a |

  @RELAY-1 @RELAY-7
  Scenario: It says where it listens, and how it is
    Then the relay has printed "^listening on ws://127[.]0[.]0[.]1:[1-9][0-9]*\n"
    When I get "/healthz" from the relay
    Then the output matches "^HTTP/1[.][01] 200 "
    When I get "/metrics" from the relay
    Then the output matches "^HTTP/1[.][01] 200 ", "(?m)^# TYPE \w+ (counter|gauge)$" and "(?m)^\w+ [0-9]+$"

  @RELAY-7 @RELAY-2
  Scenario: It stops cleanly, with a client connected
    Given alice has a server that is in sync
    When the relay is sent SIGTERM
    Then it succeeds
    When the server is killed
    And the relay is started
    And bob has joined
    Then the skein holds "br-a"

  @RELAY-3
  Scenario: It learns nothing of a skein
    Given the variable BRAID_AUTHOR is "Wilhelmina"
    And I have run `braid create "Marzipan heist" --slug getaway-van -d "Tunnel under the bakery" -l confidential`
    And I have run `braid comment ${id} "Bring a bigger spoon"`
    And bob has joined
    And alice has run `braid rotate`
    And bob has run `braid rotate --adopt`
    Then the export contains "Marzipan heist", "Bring a bigger spoon" and "Wilhelmina"
    And the relay has seen none of "Marzipan heist", "getaway-van", "Tunnel under the bakery" and "confidential"
    And the relay has seen none of "Bring a bigger spoon", "Wilhelmina" and "created_at"

  @RELAY-3
  Scenario: Two skeins on one relay stay apart
    Given bob has a skein
    And the strands:
      | id   |
      | br-b |
    When alice runs `braid list`
    Then it lists "br-a"
    And the diagnostics are ""

  @RELAY-4 @RELAY-5
  Scenario Outline: A client that <misbehaves> is turned away, and others go on
    Given the relay is restarted with `--max-entry-bytes 1500000`
    And alice has a server that is in sync
    When a bare client <misbehaves>
    Then the result has {"type": "refused", "code": "<code>"}
    And the relay hangs up
    When I call braid_close with {"ids": ["br-a"]}
    Then the result has {"sync": "confirmed", "warnings": "(absent)"}
    When bob has joined
    Then the diagnostics lack "passed over"
    And alice and bob have the same export

    Examples:
      | misbehaves                      | code         |
      | opens the log without its key   | unauthorised |
      | appends without opening the log | unauthorised |
      | sends a frame that is not JSON  | malformed    |
      | appends 1500001 bytes of noise  | too_large    |

  @RELAY-5 @SYNC-3
  Scenario: A change is cut to fit a relay's small entries
    Given the relay is restarted with `--max-entry-bytes 4096`
    When I run `braid update br-a -d ${noise:40000} --require-sync`
    And bob has joined
    Then alice and bob have the same export

  @RELAY-5
  Scenario: It ends a connection that stays silent
    Given the relay is restarted with `--idle-timeout 2`
    When a bare client says nothing
    Then the relay hangs up

  @RELAY-5
  Scenario: It serves only so many connections
    Given bob has joined
    And the relay is restarted with `--max-connections 1`
    And alice has a server that is in sync
    When bob runs `braid close br-a --json`
    Then the result has {"sync": "offline"}
    When the server is killed
    Then in time bob has synced

  Rule: A relay with a token serves those who have it

    Background:
      Given the relay is restarted with the token "open-sesame"

    @RELAY-6
    Scenario Outline: Without the token a client is offline
      Given the variable BRAID_RELAY_TOKEN is <token>
      When I run `braid close br-a --json`
      Then the result has {"sync": "offline"}
      And the diagnostics match "(?m)^warning: .*token"
      And the diagnostics lack "open-sesam"

      Examples:
        | token          |
        | unset          |
        | "open-sesam"   |
        | "open-sesame2" |

    @RELAY-6
    Scenario: The token comes from the variable
      Given the variable BRAID_RELAY_TOKEN is "open-sesame"
      When I run `braid close br-a --json`
      Then the result has {"sync": "confirmed"}

    @RELAY-6
    Scenario: The token comes from the configuration, and is not shown
      Given the file ".braid.toml" holds:
        """
        ${file:.braid.toml}
        relay_token = "open-sesame"
        """
      When I run `braid close br-a --json`
      Then the result has {"sync": "confirmed"}
      And the diagnostics are ""
      When I run `braid config`
      Then the output contains "relay_token"
      And the output lacks "open-sesame"
      When I run `braid config --json`
      Then the output lacks "open-sesame"
