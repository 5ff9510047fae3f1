@sharing
Feature: Sharing several tools of a server at once

  Background:
    Given a relay
    And alice has the contact bob

  @SHARE-1
  Scenario: With no tool named, it lists the server's tools
    Given a stdio upstream with the tools "echo, fetch"
    And alice has shared `fetch`
    When alice runs `braid share tools ${cap:server} --json`
    Then the result has:
      """
      {"tools": [
        {"name": "echo", "description": "The echo tool", "shared": false, "changed": false},
        {"name": "fetch", "shared": true, "capability": "${cap:fetch}", "changed": false}
      ]}
      """
    And nothing has changed

  @SHARE-2 @OFFER-1
  Scenario: Each tool gets a capability, with its own description and schema
    Given an HTTP upstream with the tools "echo, fetch, summarize"
    And the upstream's fetch tool now has {"inputSchema": {"type": "object", "required": ["page"]}}
    And alice has set up the upstream
    And alice has run `braid mcp allow-remote ${cap:server}`
    When alice runs `braid share tools ${cap:server} fetch summarize --access contacts --mode ask --limit 5/hour --json`
    Then the result is:
      """
      {"shared": [
        {"tool": "fetch", "capability": "${cap:fetch}", "outcome": "published"},
        {"tool": "summarize", "capability": "${cap:summarize}", "outcome": "published"}
      ]}
      """
    And for alice, `braid capability list` includes {"id": "${cap:server}", "published": false}
    And for alice, `braid capability list` includes {"name": "summarize", "tool": "summarize", "published": true, "access": "contacts", "mode": "ask", "limit": "5/hour", "has_schema": true}
    And for alice, `braid mcp check ${cap:summarize}` has {"ready": true, "drift": "(absent)"}
    And bob is offered "fetch, summarize"
    And for bob, `braid offers` includes {"capability": "${cap:fetch}", "name": "fetch", "from": "alice", "description": "The fetch tool", "input_schema": {"required": ["page"]}, "mode": "ask"}

  @SHARE-2
  Scenario: Sharing a capability's own tool publishes that capability, with cautious defaults
    Given a stdio upstream with the tool "echo"
    And alice has shared `echo`
    Then the result has {"shared": [{"capability": "${cap:server}", "outcome": "published"}]}
    And for alice, `braid capability list` has [{"id": "${cap:server}", "name": "echo", "published": true, "access": "account", "mode": "ask", "limit": "100/day"}]

  @SHARE-2 @CAP-7 @CALL-3 @CALL-4
  Scenario: Each tool has its own manifest, pin and limit
    Given a stdio upstream with the tools "echo, fetch, summarize"
    And alice has shared `fetch summarize --access contacts --mode auto --limit 1/hour`
    When alice runs `braid capability show ${cap:fetch} --manifest`
    Then the result has {"id": "${cap:fetch}", "kind": "tool.mcp", "name": "fetch", "input_schema": {"type": "object"}}
    Given alice's node is running
    And the upstream's summarize tool now has {"inputSchema": {"type": "object"}}
    When bob calls summarize
    Then the call is pin_mismatch
    When bob calls fetch
    Then the call is done
    When bob calls fetch
    Then the call is limit_reached

  @SHARE-2 @OFFER-1 @CALL-1
  Scenario: All of a server's tools run unattended for the owner's other nodes
    Given alice has linked laptop
    And a stdio upstream with the tools "echo, fetch"
    And alice has shared `--all --access account --mode auto`
    And alice's node is running
    Then laptop is offered "echo, fetch"
    And bob is offered nothing
    When laptop calls fetch
    Then the call is done

  @OFFER-1
  Scenario: Each person is offered what their audience has
    Given alice has the contacts carol and dave
    And alice has linked laptop
    And a stdio upstream with the tools "own, some, every"
    And alice has shared `own --access account`
    And alice has shared `some --access contact:bob,carol`
    And alice has shared `every --access contacts`
    Then laptop is offered "own, some, every"
    And bob is offered "some, every"
    And carol is offered "some, every"
    And dave is offered "every"

  @SHARE-3
  Scenario: The capability must be pinned first
    Given a stdio upstream with the tool "echo"
    And alice has run `braid capability add docs ${upstream}`
    When alice runs `braid share tools ${cap:docs} echo --access contacts`
    Then it is refused
    When alice runs `braid mcp discover ${cap:docs}`
    And alice runs `braid share tools ${cap:docs} echo --access contacts`
    Then it is refused, saying "braid mcp pin"

  @SHARE-3 @SHARE-6
  Scenario: Only the latest discovery counts
    Given a stdio upstream with the tools "echo, old"
    And alice has set up the upstream
    And the upstream's old tool is gone
    And the upstream's new tool now has {}
    When alice runs `braid share tools ${cap:server} echo new --access contacts`
    Then it is refused, saying "new", "braid mcp discover"
    When alice runs `braid mcp discover ${cap:server}`
    And alice runs `braid share tools ${cap:server} echo old --access contacts`
    Then it is refused, saying "old"
    When alice runs `braid share tools ${cap:server} new --access contacts`
    Then bob is offered "new"

  @SHARE-3
  Scenario Outline: A setting that makes no sense is refused
    Given a stdio upstream with the tool "echo"
    And alice has set up the upstream
    When alice runs `braid share tools ${cap:server} echo <setting>`
    Then it is refused or is a usage error

    Examples:
      | setting                     |
      | --access everyone           |
      | --access contact:bob,nobody |
      | --mode sometimes            |
      | --limit 5/week              |

  @SHARE-4 @CAP-4
  Scenario Outline: 32 tools pass
    Given a stdio upstream with the tools "${32 x t#,}"
    And alice has shared `<tools> --access contacts`
    Then for alice, `braid capability list` counts 32
    And for bob, `braid offers` counts 32

    Examples:
      | tools             |
      | --all             |
      | ${32 x t# } t1 t2 |

  @SHARE-4 @CAP-4
  Scenario Outline: 33 tools are refused, but may be shared in two commands
    Given a stdio upstream with the tools "${33 x t#,}"
    And alice has set up the upstream
    When alice runs `braid share tools ${cap:server} <tools> --access contacts`
    Then it is refused, saying "32"
    And bob is offered nothing
    When alice runs `braid share tools ${cap:server} ${32 x t# } --access contacts`
    And alice runs `braid share tools ${cap:server} t33 --access contacts`
    Then for bob, `braid offers` counts 33

    Examples:
      | tools       |
      | --all       |
      | ${33 x t# } |

  @SHARE-5
  Scenario Outline: A remote server needs consent before its tools may run
    Given an HTTP upstream with the tools "echo, fetch"
    And alice has set up the upstream
    When alice runs `braid share tools ${cap:server} --all --access contacts --mode <mode>`
    Then it is refused, saying "braid mcp allow-remote ${cap:server}"
    And bob is offered nothing

    Examples:
      | mode |
      | ask  |
      | auto |

  @SHARE-5
  Scenario Outline: A missing secret or sign-in is enough for a refusal
    Given <kind> upstream with the tools "echo, fetch"
    And alice has set up the upstream
    And alice has run `braid mcp allow-remote ${cap:server}`
    And alice has run `braid <loss>`
    When alice runs `braid share tools ${cap:server} --all --access contacts --mode <mode>`
    Then it is refused, saying "braid mcp <fix>"
    And bob is offered nothing

    Examples:
      | kind     | loss                                               | mode | fix    |
      | an HTTP  | capability add second --secret API_KEY ${upstream} | ask  | secret |
      | an HTTP  | capability add second --secret API_KEY ${upstream} | auto | secret |
      | an OAuth | mcp logout ${cap:server}                           | ask  | login  |
      | an OAuth | mcp logout ${cap:server}                           | auto | login  |

  @SHARE-5
  Scenario: One refusal names all that is missing
    Given an OAuth upstream with the tools "echo, fetch"
    And alice has set up the upstream
    And alice has run `braid capability add second --secret API_KEY ${upstream}`
    And alice has run `braid mcp logout ${cap:server}`
    When alice runs `braid share tools ${cap:server} fetch absent --access contacts`
    Then it is refused, saying "absent", "braid mcp discover", "braid mcp allow-remote", "braid mcp login", "braid mcp secret", "API_KEY"
    And bob is offered nothing

  @SHARE-5 @CALL-1
  Scenario: A tool that is off needs no readiness, until it is switched on
    Given an HTTP upstream with the tool "echo"
    And alice has set up the upstream
    When alice runs `braid share tools ${cap:server} echo --access contacts --mode off`
    Then for bob, `braid offers` has [{"name": "echo", "mode": "off"}]
    When alice runs `braid share tools ${cap:server} echo --mode auto`
    Then it is refused, saying "allow-remote"
    Given alice's node is running
    When bob calls echo
    Then the call is denied
    And the upstream has had no calls

  @SHARE-6
  Scenario: A share that is killed leaves all of its tools or none
    Given a stdio upstream with the tools "${32 x t#,}"
    And alice has set up the upstream
    When alice runs `braid share tools ${cap:server} --all --access contacts`, killed later each time, and has 1 or 32 capabilities
    Then for bob, `braid offers` counts 32

  @SHARE-7
  Scenario: Sharing again updates in place, and keeps the settings that are not given
    Given a stdio upstream with the tools "echo, fetch, summarize"
    And alice has shared `fetch --access contacts --mode ask --limit 5/hour`
    And I keep "/shared/0/capability" as first
    When alice runs `braid share tools ${cap:server} fetch summarize --mode auto --json`
    Then the result has {"shared": [{"capability": "${first}", "outcome": "updated"}, {"outcome": "published"}]}
    And for alice, `braid capability show ${first}` has {"access": "contacts", "mode": "auto", "limit": "5/hour"}
    And for alice, `braid capability list` counts 3
    And for bob, `braid offers` has [{"capability": "${first}", "mode": "auto"}]
    When alice runs `braid share tools ${first} fetch --access account`
    Then bob is offered nothing

  @SHARE-7
  Scenario: A tool of the same name on another server is another capability
    Given a stdio upstream with the tool "echo"
    And alice has shared `echo`
    And a stdio upstream with the tool "echo"
    And alice has shared `echo`
    Then the result has {"shared": [{"outcome": "published"}]}
    And for alice, `braid capability list` counts 2

  @SHARE-8 @SHARE-1
  Scenario: A changed tool is shown as a diff, and must be accepted
    Given a stdio upstream with the tools "echo, fetch"
    And alice has shared `echo --access contacts --mode auto`
    And the upstream's echo tool now has {"description": "Something else"}
    And alice has run `braid mcp discover ${cap:echo}`
    Then for alice, `braid share tools ${cap:echo}` has {"tools": [{"changed": true}, {"changed": false}]}
    When alice runs `braid share tools ${cap:echo} --all`
    Then it is refused, saying "--accept-changes"
    And the diagnostics match "-.*The echo tool", "\+.*Something else"
    When alice runs `braid share tools ${cap:echo} echo --accept-changes --json`
    Then the result has {"shared": [{"capability": "${cap:server}", "outcome": "updated"}]}
    And for bob, `braid offers` has [{"description": "Something else"}]
    When alice's node is started
    And bob calls echo
    Then the call is done

  @SHARE-9 @OFFER-2
  Scenario: Offers are withdrawn
    Given a stdio upstream with the tools "echo, fetch"
    And alice has shared `--all --access contacts --mode auto`
    When alice runs `braid share withdraw ${cap:echo} cap-00000000000000000000`
    Then it is refused
    And bob is offered "echo, fetch"
    When alice runs `braid share withdraw ${cap:fetch} --json`
    Then the result is {"withdrawn": ["${cap:fetch}"]}
    And bob is offered "echo"
    When alice's node is started
    And bob calls fetch
    Then the call is not_offered
    And the upstream has had no calls
