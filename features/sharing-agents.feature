@sharing
Feature: An agent uses other people's tools through braid mcp

  Background:
    Given a relay
    And alice has the contact bob
    And a stdio upstream with the tools "echo, get-Time, fail"

  @AGENT-1 @AGENT-2 @AGENT-3
  Scenario Outline: With no skein, it serves the offers alone
    Given alice has shared `--all --access contacts --mode auto`
    And alice's node is running
    And I am bob
    And a server started as `braid mcp --shared`, speaking <revision>
    Then in time the shared tools are "alice__echo, alice__get-Time, alice__fail"
    And every tool is portable
    When I request tools/list
    Then the result at "/tools" includes {"name": "alice__echo", "description": "~The echo tool", "annotations": {"openWorldHint": true}}
    And no tool's name holds "braid_"
    When I call alice__echo with {"text": "hello"}
    Then the result is {"text": "hello"}
    And the text block repeats the result
    When I call alice__fail
    Then it fails, saying "no luck"

    Examples:
      | revision   |
      | 2025-11-25 |
      | 2026-07-28 |

  @AGENT-1
  Scenario: With a skein it serves both, but only when asked
    Given alice has shared `echo --access contacts --mode auto --limit 1/day`
    And alice's node is running
    And bob has a skein
    And a server started as `braid mcp`
    Then the shared tools are ""
    When I start `braid mcp --shared`
    Then in time the shared tools are "alice__echo"
    When I call braid_ready
    And I call alice__echo
    And I call alice__echo
    Then it fails, saying "limit_reached"

  @AGENT-3
  Scenario: An awkward schema is made portable, and its tool still works
    Given the upstream's echo tool now has:
      """
      {"inputSchema": {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "$defs": {"Place": {"type": "object", "properties": {"city": {"type": "string"}}}},
        "properties": {
          "place": {"$ref": "#/$defs/Place"},
          "note": {"anyOf": [{"type": "string"}, {"type": "null"}], "default": null},
          "count": {"type": ["integer", "null"], "format": "uint32", "minimum": 0},
          "unit": {"const": "km"},
          "tags": {"type": "array"}
        }
      }}
      """
    And alice has shared `echo --access contacts --mode auto`
    And alice's node is running
    And I am bob
    And a server started as `braid mcp --shared`
    Then in time the shared tools are "alice__echo"
    And every tool is portable
    When I call alice__echo with {"place": {"city": "Oslo"}, "note": "n", "count": 2, "unit": "km"}
    Then the upstream's calls are [{"place": {"city": "Oslo"}, "note": "n", "count": 2, "unit": "km"}]

  @AGENT-2
  Scenario: Names that hosts would refuse are mended
    Given the upstream's files.read/all tool now has {}
    And the upstream's ${100 x a} tool now has {}
    And alice has shared `files.read/all ${100 x a} --access contacts`
    Then for bob, `braid offers` counts 2
    When I start `braid mcp --shared`
    Then every tool is portable
    And I keep the name of the tool that says "The files.read/all tool" as dotted
    And I keep the name of the tool that says "The aaaa" as long

  @AGENT-2
  Scenario: A name stays with its tool while a namesake comes and goes
    Given alice has shared `echo --access contacts`
    And I keep "/shared/0/capability" as first
    Then bob is offered "echo"
    When I start `braid mcp --shared`
    Then the shared tools are "alice__echo"
    Given a stdio upstream with the tool "echo"
    And the upstream's echo tool now has {"description": "The namesake"}
    And alice has shared `echo --access contacts`
    Then in time bob is offered "echo, echo"
    When I start `braid mcp --shared`
    Then I keep the name of the tool that says "The namesake" as namesake
    And the shared tools are "alice__echo, ${namesake}"
    When alice runs `braid share withdraw ${first}`
    Then in time the shared tools are "${namesake}"
    Given I am bob
    When I start `braid mcp --shared`
    Then the shared tools are "${namesake}"

  @AGENT-4
  Scenario: A call that awaits approval is fetched later
    Given alice has shared `echo --access contacts --mode ask`
    And alice's node is running
    Then bob is offered "echo"
    When I start `braid mcp --shared`
    And I call alice__echo with {"text": "hello"}
    Then the result has {"request": "~^req-", "status": "pending"}
    And I keep "/request" as request
    When I call shared_result with {"request": "${request}", "wait": 0}
    Then the result has {"status": "pending"}
    When the request has reached alice
    And alice runs `braid request approve ${request}`
    And I call shared_result with {"request": "${request}", "wait": 30}
    Then the result is {"text": "hello"}
    And the upstream has had 1 call
    When I call shared_result with {"request": "req-00000000000000000000"}
    Then it fails

  @AGENT-5
  Scenario Outline: The agent hears of new and withdrawn offers
    Given I am bob
    And a server started as `braid mcp --shared`, speaking <revision>
    And I am listening for changes to the tools
    And alice has shared `echo --access contacts`
    Then I am told that the tools have changed
    And in time the shared tools are "alice__echo"
    When alice runs `braid share withdraw ${cap:echo}`
    Then I am told that the tools have changed
    And in time the shared tools are ""

    Examples:
      | revision   |
      | 2025-11-25 |
      | 2026-07-28 |

  @AGENT-6
  Scenario: A read-only server serves none, though the tool calls itself read-only
    Given alice has shared `echo --access contacts --mode auto`
    And alice's node is running
    And bob has a skein
    Then bob is offered "echo"
    When I start `braid mcp --shared --read-only`
    Then no tool's name holds "__", "shared_result"
    When I call alice__echo
    Then it fails
    And the upstream has had no calls

  @AGENT-1 @SECRET-3
  Scenario: An agent cannot send its skein's doc id to another person's tool
    Given alice has shared `echo --access contacts --mode auto`
    And alice's node is running
    And bob has a skein
    Then bob is offered "echo"
    When I start `braid mcp --shared`
    And I call alice__echo with {"text": "${doc_id}"}
    Then it fails, saying "doc id"
    And the upstream has had no calls
