@sharing
Feature: Access ends when the owner says so

  Background:
    Given a relay
    And alice has the contact bob

  @END-1
  Scenario Outline: One command ends all of a server's offers, and no other server's
    Given a stdio upstream with the tool "other"
    And alice has shared `other --access contacts`
    And a stdio upstream with the tools "read, write, erase"
    And alice has run `braid capability add fs ${upstream}`
    And alice has run `braid mcp discover fs`
    And alice has run `braid mcp pin fs read`
    And alice has run `braid share tools fs <tools> --access contacts --mode auto`
    And alice's node is running
    When alice runs `braid <command> fs --all`
    Then the diagnostics are ""
    And for alice, `braid capability list` counts <left>
    And bob is offered "other"
    When bob calls write
    Then the call is not_offered
    And the upstream has had no calls

    Examples:
      | command           | tools       | left |
      | share withdraw    | --all       | 4    |
      | share withdraw    | write erase | 4    |
      | capability remove | --all       | 1    |

  @END-1 @CAP-3
  Scenario: Removing a whole server forgets its consent
    Given an HTTP upstream with the tools "read, write"
    And alice has shared `--all --access contacts`
    When alice runs `braid capability remove server --all`
    And alice runs `braid capability add again ${upstream} --json`
    Then the result has {"server": {"allowed": false, "discovered_at": null}}

  @END-2
  Scenario Outline: Ending one offer names every one that remains, and the way to end them
    Given a stdio upstream with the tools "read, ${12 x write#,}"
    And alice has shared `--all --access contacts --mode auto`
    When alice runs `braid <command> server <flag>`
    Then the diagnostics contain "warning:", "write1 (${cap:write1})", "write12 (${cap:write12})"
    And the diagnostics contain "braid <command> --all ${cap:write1}"
    And the diagnostics lack "${cap:read}"
    When alice runs `braid <command> --all ${cap:write1}`
    Then bob is offered nothing

    Examples:
      | command           | flag   |
      | share withdraw    |        |
      | share withdraw    | --json |
      | capability remove |        |

  @END-2
  Scenario: Withdrawing what was not on offer says so
    Given a stdio upstream with the tools "read, write"
    And alice has shared `write --access contacts`
    When alice runs `braid share withdraw server`
    Then the diagnostics contain "was not on offer", "${cap:write}"
    When alice runs `braid share withdraw write`
    Then the diagnostics are ""
    When alice runs `braid share withdraw server --all --json`
    Then the result is {"withdrawn": []}
    And the diagnostics contain "no tool"

  @END-3
  Scenario: A tool that is named like another capability's id does not stand in for it
    Given a stdio upstream with the tool "write"
    And alice has shared `write --access contacts --mode auto`
    And the upstream's ${cap:write} tool now has {}
    And alice has run `braid mcp discover server`
    And alice has run `braid share tools server ${cap:write} --access contacts --mode auto`
    And alice's node is running
    When bob calls write
    Then the call is done
    And for alice, `braid audit` has [{"tool": "write"}]
    When alice runs `braid share withdraw ${cap:write}`
    Then for alice, `braid capability show write` has {"published": false}
