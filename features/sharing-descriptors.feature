@sharing
Feature: Tools that were published from a descriptor, with no schema

  Background:
    Given a relay
    And alice has the contact bob

  Rule: A descriptor is published before any discovery

    @DESC-1 @DESC-2 @CONSENT-1
    Scenario: It is off until it is ready, and then has its own mode
      Given an HTTP upstream with the tools "echo, fetch"
      And the file "tool.toml" holds:
        """
        name = "reader"
        description = "Reads a page"
        tool = "fetch"
        ${upstream_key}
        access = "contacts"
        mode = "auto"
        limit = "5/hour"
        secrets = ["API_KEY"]
        """
      When alice runs `braid capability add --descriptor tool.toml`
      Then for alice, `braid capability list` has [{"name": "reader", "tool": "fetch", "published": true, "has_schema": false, "limit": "5/hour"}]
      And for bob, `braid offers` has [{"name": "reader", "description": "Reads a page", "mode": "off", "input_schema": null}]
      And the upstream has not been sent anything
      Given alice's node is running
      When I run `braid mcp secret ${cap:reader} API_KEY` with the input:
        """
        ${secret}
        """
      And alice runs `braid mcp discover ${cap:reader}`
      And bob calls reader with {"text": "for no server"}
      Then the call is not_ready
      And the upstream has not been sent "for no server"
      When alice runs `braid mcp allow-remote ${cap:reader}`
      Then in time for bob, `braid offers` has [{"mode": "auto"}]
      When bob calls reader
      Then the call is done

    @DESC-1 @CALL-3
    Scenario: The first discovery pins its tool, and a later one does not
      Given a stdio upstream with the tool "fetch"
      And the file "tool.toml" holds:
        """
        name = "reader"
        description = "Reads a page"
        tool = "fetch"
        command = "${upstream_command} 'two words'"
        access = "contacts"
        mode = "auto"
        """
      And alice has run `braid capability add --descriptor tool.toml`
      And alice has run `braid mcp discover ${cap:reader}`
      And alice's node is running
      And bob has called reader
      When the upstream's fetch tool now has {"description": "Something else"}
      And alice runs `braid mcp discover ${cap:reader}`
      And bob calls reader
      Then the call is pin_mismatch
      And the upstream has had 1 call

    @DESC-1
    Scenario: A descriptor that names no server is refused
      Given the file "tool.toml" holds:
        """
        name = "reader"
        description = "Reads a page"
        tool = "fetch"
        access = "contacts"
        mode = "auto"
        """
      When alice runs `braid capability add --descriptor tool.toml`
      Then it is refused

  Rule: Sharing its tool again publishes the schema

    Background:
      Given an OAuth upstream with the tools "echo, fetch"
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
      And alice has set up the upstream

    @DESC-3 @DESC-4
    Scenario: A new capability takes the place of the old
      Given alice has run `braid mcp allow-remote ${old}`
      And alice has run `braid capability show ${old} --manifest`
      And I save the output as "old.json"
      Then the result has {"input_schema": "(absent)"}
      When alice runs `braid share tools ${old} fetch --json`
      Then the result has {"shared": [{"tool": "fetch", "capability": "${cap:reader}", "outcome": "republished"}]}
      And for alice, `braid capability show ${cap:reader}` has {"name": "reader", "access": "contact:bob", "mode": "auto", "has_schema": true}
      When alice runs `braid capability list --json`
      Then the output lacks "${old}"
      When alice runs `braid capability verify old.json`
      Then for bob, `braid offers` has [{"capability": "${cap:reader}", "name": "reader", "input_schema": {"type": "object"}}]
      When alice's node is started
      And bob calls ${old}
      Then the call is not_offered
      When bob calls reader
      Then the call is done

    @DESC-3
    Scenario: Settings that are given win, and another capability of the server may do the sharing
      Given alice has shared `fetch --access contacts --mode ask`
      Then the result has {"shared": [{"outcome": "republished"}]}
      And for alice, `braid capability show ${cap:reader}` has {"access": "contacts", "mode": "ask", "has_schema": true}

    @DESC-3 @SHARE-5
    Scenario: The mode that carries over needs readiness too
      When alice runs `braid share tools ${old} fetch`
      Then it is refused, saying "allow-remote"
      And for bob, `braid offers` has [{"capability": "${old}"}]
