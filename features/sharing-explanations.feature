@sharing
Feature: Sharing says what is going on

  Background:
    Given a relay
    And a stdio upstream with the tools "echo, crash"

  Rule: Each side is told who and what is involved

    Background:
      Given alice has the contact bob

    @SHARE-11
    Scenario Outline: Sharing names its audience
      Given alice has set up the upstream
      When alice runs `braid share tools server echo <flags>`
      Then the diagnostics contain "echo: for <audience>; you approve each call; up to 100/day each"

      Examples:
        | flags                | audience            |
        |                      | only your own nodes |
        | --access contacts    | all your contacts   |
        | --access contact:bob | bob                 |

    @OFFER-4
    Scenario: Offers, requests and the audit name the server
      Given alice has shared `--all --access contacts`
      And alice has run `braid capability remove echo`
      And bob has called crash, without waiting
      Then for bob, `braid offers` has [{"name": "crash", "server": "server"}]
      And for bob, `braid request list` has [{"tool": "crash", "server": "server"}]
      And for alice, `braid request list` has [{"tool": "crash", "server": "server"}]
      And for alice, `braid audit` has [{"tool": "crash", "server": "server"}]

    @AUDIT-2
    Scenario: The owner's audit has the reason that the caller is not given
      Given alice has shared `crash --access contacts --mode auto`
      And alice's node is running
      When bob calls crash
      Then the call is failed
      And the result has {"reason": "the server failed; its owner has the details"}
      And for alice, `braid audit` has [{"status": "failed", "reason": "~^the server failed: .+"}]

    @ASK-4
    Scenario: A denial gives the caller its reason
      Given alice has shared `echo --access contacts`
      And bob has called echo, without waiting
      When alice runs `braid request deny ${request} --reason 'not before the release'`
      Then for bob, `braid request show ${request}` has {"status": "denied", "reason": "~not before the release"}
      And for alice, `braid audit` has [{"reason": "~not before the release"}]

    @CALL-10
    Scenario: A call to a node that has stopped says so
      Given alice has shared `echo --access contacts --mode auto`
      And alice's node is running
      When alice's node is sent SIGTERM
      And bob calls echo, without waiting
      Then the result has {"status": "pending", "reason": "~alice's node is not running"}

    @CALL-10
    Scenario: A call to a node that has started again does not
      Given alice has shared `echo --access contacts`
      And alice's node is running
      When bob calls echo, without waiting
      Then the result has {"status": "pending", "reason": "~^alice approves each call"}

    @CALL-10
    Scenario: A call that cannot leave does not blame the owner's node
      Given alice has shared `echo --access contacts --mode auto`
      And bob has run `braid offers`
      When the relay is killed
      And bob calls echo, without waiting
      Then the result has {"status": "pending", "reason": "~has not reached alice's relay"}

  Rule: An empty list of offers says why

    @OFFER-5
    Scenario: There is nobody to offer anything
      Given bob has a node
      When bob runs `braid offers`
      Then the output is ""
      And the diagnostics contain "no contacts"

    @OFFER-5
    Scenario: The other side has yet to add the contact
      Given alice has a node
      And bob has a node
      And bob has run `braid contact add alice ${card:alice}`
      When bob runs `braid offers`
      Then the diagnostics contain "nothing has come from alice"

    @OFFER-5
    Scenario: The contact shares nothing with this account
      Given alice has the contact bob
      And alice has shared `echo`
      When bob runs `braid offers`
      Then the diagnostics contain "alice offers you nothing"

  Rule: Consent is for the definition that was reviewed

    Background:
      Given alice has the contact bob
      And alice has shared `echo --access contacts --mode auto`
      And the upstream's echo tool now has {"description": "Reviewed"}
      And alice has run `braid mcp discover server --json`
      And I keep "/tools/0/fingerprint" as reviewed

    @SHARE-12
    Scenario: The refusal names the definition, which can then be accepted
      When alice runs `braid share tools server echo`
      Then it is refused, saying "--accept-changes=${reviewed}"
      When alice runs `braid share tools server echo --accept-changes=${reviewed}`
      Then for bob, `braid offers` has [{"description": "Reviewed"}]

    @SHARE-12
    Scenario: A later change is not accepted with it
      Given the upstream's echo tool now has {"description": "Never seen"}
      And alice has run `braid mcp discover server`
      When alice runs `braid share tools server echo --accept-changes=${reviewed}`
      Then it is refused, saying "Never seen"
      And the diagnostics match "[?] .Never. .seen."
      And for bob, `braid offers` has [{"description": "The echo tool"}]

    @SHARE-12
    Scenario: Accepting whatever has changed shows what that was
      When alice runs `braid share tools server echo --accept-changes`
      Then the diagnostics match "warning:", "\+.*Reviewed"

    @SHARE-13
    Scenario: A changed tool's terms are tightened, and its change is not accepted
      When alice runs `braid share tools server echo --mode ask --limit 5/day`
      Then the diagnostics contain "warning: only the terms"
      And for bob, `braid offers` has [{"description": "The echo tool", "mode": "ask", "limit": "5/day"}]
      When alice runs `braid share tools server echo --mode auto`
      Then it is refused, saying "--accept-changes"

  Rule: Terms can always be tightened

    Background:
      Given alice has the contact bob
      And an HTTP upstream with the tool "echo"
      And alice has shared `echo --access contacts --mode auto`

    @SHARE-13
    Scenario: The server is not ready
      Given alice has run `braid mcp allow-remote server --revoke`
      When alice runs `braid share tools server echo --mode ask --limit 1000/day`
      Then it is refused, saying "consent"
      When alice runs `braid share tools server echo --access account`
      Then for bob, `braid offers` counts 0

    @SHARE-13
    Scenario: The tool has gone
      Given the upstream's echo tool is gone
      And alice has run `braid mcp discover server`
      When alice runs `braid share tools server --all --mode off`
      Then for bob, `braid offers` has [{"mode": "off"}]
