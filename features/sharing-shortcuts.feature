@sharing
Feature: A few commands lead to a contact's first call

  Background:
    Given a relay

  @NODE-7
  Scenario: Making a node prints its card
    When I run `braid node init --name alice --relay ${relay}`
    Then the output matches "\Abraid-card\.1\.\S+\s*\z"

  Rule: capability add --share discovers, pins and shares, or changes nothing

    Background:
      Given alice has the contact bob

    @CAP-9
    Scenario: One command shares some of a command's tools
      Given a stdio upstream with the tools "echo, fetch, erase"
      When alice runs `braid capability add reader --share echo,fetch --access contacts --mode auto --json ${upstream}`
      Then the result has {"tool": "echo", "published": true, "shared": [{"tool": "echo"}, {"tool": "fetch"}]}
      And bob is offered "echo, fetch"
      When alice's node is started
      And bob calls fetch
      Then the call is done

    @CAP-9 @SHARE-7
    Scenario: The same command again updates the offers, and adds no capability
      Given a stdio upstream with the tool "echo"
      And alice has run `braid capability add reader --share echo --access contacts ${upstream}`
      When alice runs `braid capability add reader --share echo --access contacts --limit 5/day ${upstream}`
      Then the diagnostics contain "on offer already"
      And for alice, `braid capability list` has [{"access": "contacts", "limit": "5/day"}]

    @CAP-9
    Scenario: A mode that was meant for oneself does not go to an existing offer's audience
      Given a stdio upstream with the tool "echo"
      And alice has run `braid capability add reader --share echo --access contacts ${upstream}`
      When alice runs `braid capability add mine --share echo --mode auto ${upstream}`
      Then it is refused, saying "on offer already", "braid share tools"
      And for alice, `braid capability list` has [{"access": "contacts", "mode": "ask"}]

    @CAP-9 @SHARE-5
    Scenario: A remote server needs consent in the same command
      Given an HTTP upstream with the tool "echo"
      When alice runs `braid capability add reader --share echo --access contacts ${upstream}`
      Then it is refused, saying "consent", "--allow-remote"
      And for alice, `braid capability list` counts 0
      When alice runs `braid capability add reader --share echo --access contacts --allow-remote ${upstream}`
      Then bob is offered "echo"

    @CAP-9 @SHARE-4
    Scenario Outline: Whatever is wrong, nothing is added
      Given a stdio upstream with the tool "echo"
      When alice runs `braid capability add reader <arguments>`
      Then it is refused, saying "<reason>"
      And the diagnostics lack "cap-"
      And for alice, `braid capability list` counts 0
      And for bob, `braid offers` counts 0

      Examples:
        | arguments                                        | reason          |
        | --share echo,absent ${upstream}                  | absent          |
        | --share echo --access contact:nobody ${upstream} | nobody          |
        | --share echo --secret API_KEY ${upstream}        | API_KEY         |
        | --share echo -- no-such-program                  | no-such-program |
        | --share ${32 x tool#,}echo ${upstream}           | 32              |

  Rule: A node's relay can be corrected

    @NODE-8
    Scenario: Contacts follow a node to its new relay
      Given alice has the contact bob
      And a stdio upstream with the tool "echo"
      And alice has shared `echo --access contacts --mode auto`
      And bob has called echo, without waiting
      And another relay
      When alice runs `braid node relay ${other_relay} --json`
      Then the result has {"node": "${node:alice}", "account": "${account:alice}", "relay": "${other_relay}"}
      And for bob, `braid contact list` has [{"nodes": [{"relay": "${other_relay}"}]}]
      When alice's node is started
      And bob calls echo
      Then the call is done
      And the upstream has had 2 calls

    @NODE-8
    Scenario: A linked node's new relay reaches its account through a new link
      Given alice has a node
      And alice has linked laptop
      And another relay
      And laptop has run `braid node relay ${other_relay}`
      And I keep the output as card
      Then the diagnostics contain "braid node link"
      When alice runs `braid node link ${card}`
      Then for laptop, `braid node list` has [{"name": "alice"}, {"name": "laptop", "relay": "${other_relay}"}]

    @NODE-8
    Scenario: A mistyped relay is refused
      Given alice has a node
      When alice runs `braid node relay nonsense`
      Then it is refused, saying "ws://"
