@sharing
Feature: A sharing command that does something surprising says so

  Background:
    Given a relay
    And alice has the contact bob
    And a stdio upstream with the tools "read, write"

  @NOTE-1
  Scenario: A withdrawn tool comes back on its earlier terms
    Given alice has shared `--all --access contacts --mode auto`
    And alice has run `braid share withdraw write`
    When alice runs `braid share tools server write`
    Then the diagnostics contain "warning: write was withdrawn", "contacts, auto, 100/day"

  @NOTE-1
  Scenario: A tool is shared with no contact, because no access was given
    Given alice has set up the upstream
    When alice runs `braid share tools server read`
    Then the diagnostics contain "warning: only you can call read", "--access"
    When alice runs `braid share tools server write --access account`
    Then the diagnostics lack "warning:"

  @NOTE-1
  Scenario: New terms leave a second offer of the same tool as it was
    Given alice has shared `write --access contacts --mode auto`
    And the file "writer.toml" holds:
      """
      name = "writer"
      tool = "write"
      ${upstream_key}
      access = "contacts"
      mode = "auto"
      """
    And alice has run `braid capability add --descriptor writer.toml`
    When alice runs `braid share tools server write --mode off`
    Then the diagnostics contain "also on offer", "writer (${cap:writer})"

  @NOTE-1
  Scenario: A name is given to a second capability
    Given alice has set up the upstream
    When alice runs `braid capability add server -- true`
    Then the diagnostics contain "is also called server"

  @CALL-9
  Scenario: A call by a name that two capabilities have is refused with their ids
    Given alice has set up the upstream
    And alice has run `braid capability add server -- true`
    When alice runs `braid call server`
    Then it is refused, saying "could be any of"

  @NOTE-1
  Scenario: A secret is saved under another name than the one that is wanted
    Given alice has run `braid capability add server --secret API_KEY ${upstream}`
    When I run `braid mcp secret server APIKEY` with the input:
      """
      ${secret}
      """
    Then the diagnostics contain "warning:", "the secret API_KEY"

  @NOTE-1
  Scenario: Taking a credential away ends no offer
    Given alice has set up the upstream as `--secret API_KEY ${upstream}`
    And alice has shared `write --access contacts`
    When alice runs `braid mcp logout server`
    Then the diagnostics contain "had no sign-in"
    When alice runs `braid mcp secret server API_KEY --remove`
    Then the diagnostics contain "still on offer", "${cap:write}"

  @KEY-1
  Scenario: A header's secret is removed by its name in any letter case
    Given an HTTP upstream with the tool "echo"
    And alice has run `braid capability add remote --secret Authorization ${upstream}`
    When alice runs `braid mcp secret remote authorization --remove`
    And alice runs `braid capability show remote`
    Then the output lacks "Authorization"

  @NOTE-1
  Scenario: A discovery finds that offers no longer work
    Given alice has shared `--all --access contacts`
    When alice runs `braid mcp discover server`
    Then the diagnostics are ""
    When the upstream's read tool now has {"description": "Something else"}
    And the upstream's write tool is gone
    And alice runs `braid mcp discover server`
    Then the diagnostics match "read .* has changed", "write .* does not list"

  @NOTE-1
  Scenario: Joining an account opens a node's offers to it
    Given alice has shared `write`
    And carol has a node
    And carol has run `braid node link ${card:alice}`
    And I keep the output as grant
    When alice runs `braid node join ${grant}`
    Then the diagnostics contain "warning:", "${cap:write}"

  @NOTE-2
  Scenario: An agent is told when its call is held up by a relay
    Given alice has shared `write --access contacts`
    And bob has called write, without waiting
    And a server started as `braid mcp --shared`
    When I call shared_result with {"request": "${request}", "wait": 0}
    Then the result has {"status": "pending", "warnings": "(absent)"}
    When the relay is killed
    And I call shared_result with {"request": "${request}", "wait": 1}
    Then the result has {"status": "pending", "warnings": ["~offline"]}
    When I call alice__read
    Then it fails, saying "not_offered", "offline"
