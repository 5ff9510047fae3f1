@sharing
Feature: Connecting a server, and setting up a capability

  Background:
    Given a relay
    And alice has the contact bob

  @CAP-1 @CAP-2
  Scenario: A new capability is unpublished, and its server is left alone
    Given an HTTP upstream with the tool "echo"
    When alice runs `braid capability add docs ${upstream}`
    Then the output matches "\Acap-[0-9a-f]{20}\n\z"
    And for alice, `braid capability list` has [{"id": "${id}", "name": "docs", "published": false, "has_schema": false}]
    And for alice, `braid capability show ${id}` has {"id": "${id}", "name": "docs", "published": false}
    And the upstream has not been sent anything
    And bob is offered nothing

  @CAP-4 @CAP-5 @CALL-1
  Scenario Outline: From a new server to a call, over each transport and era
    Given a <kind> upstream with the tools "echo, fetch", speaking <revision>
    And alice has run `braid capability add docs ${upstream}`
    When alice runs `braid mcp discover ${cap:docs} --json`
    Then the result has {"capability": "${cap:docs}", "tools": [{"name": "echo", "description": "The echo tool", "input_schema": {"type": "object"}}, {"name": "fetch"}]}
    When alice runs `braid mcp pin ${cap:docs} fetch`
    Then for alice, `braid capability list` has [{"tool": "fetch", "published": false}]
    Given alice has run `<consent>`
    And alice has run `braid share tools ${cap:docs} fetch --access contacts --mode auto`
    And alice's node is running
    When bob calls fetch with {"text": "héllo\n", "size": 3}
    Then the call is done, with {"text": "héllo\n", "size": 3}
    And the upstream's calls are [{"text": "héllo\n", "size": 3}]

    Examples:
      | kind  | revision   | consent                            |
      | stdio | 2025-11-25 | true                               |
      | stdio | 2026-07-28 | true                               |
      | HTTP  | 2025-11-25 | braid mcp allow-remote ${cap:docs} |
      | HTTP  | 2026-07-28 | braid mcp allow-remote ${cap:docs} |

  @CAP-5
  Scenario: Only a discovered tool can be pinned
    Given a stdio upstream with the tool "echo"
    And alice has run `braid capability add docs ${upstream}`
    When alice runs `braid mcp pin ${cap:docs} echo`
    Then it is refused
    When alice runs `braid mcp discover ${cap:docs}`
    And alice runs `braid mcp pin ${cap:docs} fetch`
    Then it is refused, saying "fetch"

  @CAP-6 @CONSENT-1
  Scenario: A check needs no consent, and reports what is missing and what has drifted
    Given an HTTP upstream with the tool "echo"
    And alice has set up the upstream
    Then for alice, `braid mcp check ${cap:server}` has {"ready": false, "missing": [{"what": "(any)", "fix": "~braid mcp allow-remote"}], "drift": "(absent)"}
    When alice runs `braid mcp allow-remote ${cap:server}`
    Then for alice, `braid mcp check ${cap:server}` has {"capability": "${cap:server}", "ready": true, "missing": []}
    When the upstream's echo tool now has {"description": "Something else"}
    Then for alice, `braid mcp check ${cap:server}` has {"drift": "(any)"}
    And the upstream has had no calls

  @CAP-4 @CAP-6
  Scenario: A server that does not answer
    Given alice has run `braid capability add docs -- false`
    When alice runs `braid mcp discover ${cap:docs}`
    Then it is refused
    And for alice, `braid mcp check ${cap:docs}` has {"ready": false, "problem": "(any)"}

  @CAP-3
  Scenario: The same URL is the same server, until its last capability goes
    Given an HTTP upstream with the tools "echo, fetch"
    And alice has set up the upstream
    And alice has run `braid mcp allow-remote ${cap:server}`
    When alice runs `braid capability add second ${upstream}`
    And alice runs `braid mcp pin ${cap:second} fetch`
    And alice runs `braid capability remove ${cap:server}`
    Then for alice, `braid mcp check ${cap:second}` has {"ready": true}
    Given alice has run `braid capability remove ${cap:second}`
    And alice has set up the upstream
    Then for alice, `braid mcp check ${cap:server}` has {"ready": false, "missing": [{"fix": "~allow-remote"}]}

  @KEY-3
  Scenario: A URL that holds a key need not be on a command line
    Given I am alice
    When I run `braid capability add keyed --url - --json` with the input:
      """
      http://127.0.0.1:1/mcp?key=sesame
      """
    Then the result has {"server": {"url": "http://127.0.0.1:1/mcp?key=sesame"}}

  @CAP-3
  Scenario: The same command in another folder is another server
    Given a stdio upstream with the tool "echo"
    And alice has set up the upstream
    And the working directory is "other"
    When alice runs `braid capability add second ${upstream}`
    And alice runs `braid mcp pin ${cap:second} echo`
    Then it is refused, saying "discover"

  @CAP-3
  Scenario: A secret that was never given goes with the capability that asked for it
    Given a stdio upstream with the tool "echo"
    And alice has shared `echo --access contacts --mode auto`
    When alice runs `braid capability add second --secret MISTYPED ${upstream}`
    Then the diagnostics contain "MISTYPED"
    And for alice, `braid mcp check ${cap:echo}` has {"ready": false}
    When alice runs `braid capability remove ${cap:second}`
    Then for alice, `braid mcp check ${cap:echo}` has {"ready": true}

  @CAP-2 @OFFER-2
  Scenario: Removing a capability takes its offer away
    Given a stdio upstream with the tools "echo, fetch"
    And alice has shared `--all --access contacts`
    When alice runs `braid capability remove ${cap:echo}`
    Then for alice, `braid capability list` has [{"name": "fetch"}]
    And bob is offered "fetch"
    When alice runs `braid capability show ${cap:echo}`
    Then it is refused

  @CAP-7 @CAP-8
  Scenario Outline: A manifest tells nothing of the connection, and anyone can verify it
    Given a <kind> upstream with the tool "echo"
    And alice has set up the upstream as `--secret API_KEY ${upstream}`
    And alice has shared `echo`
    When alice runs `braid capability show ${cap:echo} --manifest`
    Then the result has {"id": "${cap:echo}", "kind": "tool.mcp", "name": "echo", "description": "The echo tool", "input_schema": {"type": "object"}, "signer": "${node:alice}"}
    And the output lacks "127.0.0.1", "--upstream", "API_KEY"
    And I keep the output as manifest
    Given alice has run `braid capability remove ${cap:echo}`
    And I am carol
    And the file "manifest.json" holds "${manifest}"
    When I run `braid capability verify manifest.json`
    Then it succeeds

    Examples:
      | kind  |
      | stdio |
      | HTTP  |

  @CAP-8
  Scenario Outline: An altered manifest does not verify
    Given a stdio upstream with the tool "echo"
    And alice has shared `echo`
    And alice has run `braid capability show ${cap:echo} --manifest`
    And I save the output as "manifest.json"
    And the file "manifest.json" is altered so that "<place>" is <value>
    When I run `braid capability verify manifest.json`
    Then it is refused

    Examples:
      | place                              | value         |
      | /description                       | "Harmless"    |
      | /input_schema/additionalProperties | true          |
      | /signer                            | "${node:bob}" |

  @CONSENT-1 @CONSENT-2
  Scenario: Consent is revoked and given again, for all of a server's capabilities
    Given an HTTP upstream with the tools "echo, fetch"
    And alice has shared `--all --access contacts --mode auto`
    And alice's node is running
    And bob has called fetch
    When alice runs `braid mcp allow-remote ${cap:echo} --revoke`
    And bob calls echo with {"text": "for no server"}
    Then the call is not_ready
    When bob calls fetch with {"text": "for no server"}
    Then the call is not_ready
    When alice runs `braid mcp discover ${cap:echo}`
    And alice runs `braid mcp allow-remote ${cap:fetch}`
    And bob calls echo
    Then the call is done
    And the upstream has had 2 calls
    And the upstream has not been sent "for no server"

  @CONSENT-2 @CALL-3
  Scenario: Consent does not accept a tool that has changed
    Given an HTTP upstream with the tool "echo"
    And alice has shared `echo --access contacts --mode auto`
    And alice has run `braid mcp allow-remote ${cap:echo} --revoke`
    And the upstream's echo tool now has {"description": "Something else"}
    And alice has run `braid mcp discover ${cap:echo}`
    And alice has run `braid mcp allow-remote ${cap:echo}`
    And alice's node is running
    When bob calls echo
    Then the call is pin_mismatch

  @CONSENT-2
  Scenario: One node's consent is not that of the account's other nodes
    Given alice has linked laptop
    And an HTTP upstream with the tool "echo"
    And alice has shared `echo`
    And laptop has set up the upstream
    When laptop runs `braid share tools ${cap:server} echo`
    Then it is refused, saying "allow-remote"

  @CONSENT-2
  Scenario: Consent to one server is not consent to another
    Given an HTTP upstream with the tool "echo"
    And alice has shared `echo`
    And an HTTP upstream with the tool "fetch"
    And alice has set up the upstream
    When alice runs `braid share tools ${cap:server} fetch`
    Then it is refused, saying "allow-remote"

  @KEY-1 @KEY-2
  Scenario Outline: A secret reaches the server, and nobody else
    Given a <kind> upstream with the tools "echo, leak, fail"
    And alice has set up the upstream as `--secret API_KEY ${upstream}`
    And alice has shared `--all --access contacts --mode auto`
    And alice's node is running
    When bob calls leak
    Then the call is done, with {"text": "it is [redacted]", "length": 27}
    When bob calls fail
    Then the call is failed
    And the output contains "no luck [redacted]"
    And bob's files hold none of "${secret}"
    Given I am alice
    Then each of these commands has "(any)":
      | braid capability show ${cap:leak}        |
      | braid capability show ${cap:leak} --json |
      | braid mcp check ${cap:leak}              |
      | braid request show ${request} --json     |
      | braid audit                              |

    Examples:
      | kind  |
      | stdio |
      | HTTP  |
