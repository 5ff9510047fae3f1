@extended
Feature: Sharing tools from the web client

  Background:
    Given a relay
    And alice has the contact bob

  Rule: Share more tools from this server does what `share tools` does

    @WEB-1 @WEB-2
    Scenario: The server's tools are offered for sharing once they are discovered
      Given a stdio upstream with the tools "echo, fetch"
      And alice has run `braid capability add reader ${upstream}`
      And alice has opened the web client
      When I follow the link "reader"
      Then the page lacks "Share more tools from this server"
      When I press "Discover tools"
      Then the page contains "Share more tools from this server"
      And the page contains "The fetch tool"

    @WEB-2
    Scenario: Each ticked tool is published on the chosen terms
      Given a stdio upstream with the tools "echo, fetch, summarize"
      And alice has set up the upstream
      And alice has opened the web client
      When I follow the link "server"
      And I press "Share tools" under "Share more tools from this server", with:
        | fetch        | ticked   |
        | summarize    | ticked   |
        | Who may call | contacts |
        | Mode         | auto     |
        | Limit        | 5/hour   |
      Then for alice, `braid capability list` includes {"name": "fetch", "access": "contacts", "mode": "auto", "limit": "5/hour", "has_schema": true}
      And bob is offered "fetch, summarize"

    @WEB-2 @SHARE-5
    Scenario: A share that is not ready says why, and publishes nothing
      Given an HTTP upstream with the tools "echo, fetch"
      And alice has set up the upstream
      And alice has opened the web client
      When I follow the link "server"
      And I press "Share tools" under "Share more tools from this server", with:
        | fetch        | ticked   |
        | Who may call | contacts |
      Then the page contains "consent to send calls"
      And the page contains "Allow remote server"
      And the page lacks "allow-remote"
      And for alice, `braid capability list` counts 1
      And for bob, `braid offers` counts 0

  Rule: The Autopilot panel gives consent to a remote server

    @WEB-3 @CONSENT-1 @CONSENT-2
    Scenario: Consent is revoked and given again, for every capability of the server
      Given an HTTP upstream with the tools "echo, fetch"
      And alice has shared `echo fetch --access contacts --mode auto`
      And alice's node is running
      And alice has opened the web client
      When I follow the link "echo"
      And I press "Revoke remote server" under "Autopilot"
      And bob calls fetch with {"text": "for no server"}
      Then the call is not_ready
      And the upstream has not been sent "for no server"
      When I press "Allow remote server" under "Autopilot"
      And bob calls fetch
      Then the call is done

  Rule: A capability that has no schema can be published again with one

    @WEB-4 @DESC-3 @DESC-4
    Scenario: Republishing replaces the capability, and keeps its terms
      Given a stdio upstream with the tool "fetch"
      And the file "tool.toml" holds:
        """
        name = "reader"
        description = "Reads a page"
        tool = "fetch"
        ${upstream_key}
        access = "contact:bob"
        mode = "auto"
        """
      And alice has run `braid capability add --descriptor tool.toml --json`
      And I keep "/id" as old
      And alice has run `braid mcp discover ${old}`
      And alice has opened the web client
      When I follow the link "reader"
      And I press "Republish with schema"
      Then the page lacks "Republish with schema"
      And for alice, `braid capability list` has [{"name": "reader", "access": "contact:bob", "mode": "auto", "has_schema": true}]
      And for bob, `braid offers` has [{"name": "reader", "input_schema": {"type": "object"}}]
      When alice runs `braid capability list --json`
      Then the output lacks "${old}"
