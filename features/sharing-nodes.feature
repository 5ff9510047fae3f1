@sharing
Feature: Nodes, accounts and contacts

  Background:
    Given a relay

  @NODE-1 @NODE-2
  Scenario: A node is made once, in the data folder
    Given I am alice
    And the variable BRAID_DATA_DIR is "${home}/data"
    When I run `braid node card`
    Then it fails
    When I run `braid node init --name alice --relay ${relay}`
    And I run `braid node card`
    Then the output matches "\Abraid-card\.1\.[\w-]+\n\z"
    And I keep the output as card
    And only the owner can read what is in "~/data"
    And for alice, `braid node card` has {"card": "${card}", "name": "alice", "node": "~^[0-9a-f]{64}$", "account": "~^[0-9a-f]{64}$", "relay": "~^${relay}"}
    When I run `braid node init --name again --relay ${relay}`
    Then it fails
    When I run `braid node card`
    Then the output is "${card}"

  @NODE-3
  Scenario: One node runs at a time, until it is told to stop
    Given alice has a node
    And alice's node is running
    When alice runs `braid node run`
    Then it is refused
    When alice's node is sent SIGTERM
    Then it succeeds
    When alice's node is started

  @NODE-3
  Scenario: A running node sees a new contact and a new capability
    Given alice has a node
    And alice's node is running
    And alice has the contact bob
    And a stdio upstream with the tool "echo"
    And alice has shared `echo --access contacts --mode auto`
    Then in time bob is offered "echo"
    When bob calls echo
    Then the call is done

  @CONTACT-1
  Scenario: Contacts are added, listed and removed
    Given alice has a node
    And bob has a node
    When alice runs `braid contact add robert ${card:bob}`
    And alice runs `braid contact add robert ${card:bob}`
    Then for alice, `braid contact list` has [{"name": "robert", "account": "${account:bob}", "nodes": "(any)"}]
    When alice runs `braid contact remove robert`
    Then for alice, `braid contact list` has []
    When alice runs `braid contact remove robert`
    Then it is refused

  @CONTACT-1
  Scenario: A name stays with its account
    Given alice has the contact bob
    And carol has a node
    When alice runs `braid contact add bob ${card:carol}`
    Then it is refused
    When alice runs `braid contact add carol braid-card.1.nonsense`
    Then it is refused

  @CONTACT-1
  Scenario Outline: An altered card is refused
    Given alice has a node
    And bob has a node
    And bob's card is altered so that "<place>" is <value>
    When alice runs `braid contact add bob ${card:bob}`
    Then it is refused

    Examples:
      | place               | value           |
      | /roster/name        | "carol"         |
      | /roster/nodes/0/key | "${node:alice}" |
      | /node               | "${node:alice}" |

  @CONTACT-2
  Scenario: Both sides must add each other
    Given alice has a node
    And bob has a node
    And carol has a node
    And alice has run `braid contact add bob ${card:bob}`
    And carol has run `braid contact add alice ${card:alice}`
    And a stdio upstream with the tool "echo"
    And alice has shared `echo --access contacts --mode auto`
    Then bob is offered nothing
    And carol is offered nothing
    When bob runs `braid contact add alice ${card:alice}`
    Then bob is offered "echo"

  @CONTACT-3
  Scenario: A removed contact's waiting request does not run
    Given alice has the contact bob
    And a stdio upstream with the tool "echo"
    And alice has shared `echo --access contacts --mode ask`
    And bob has called echo, without waiting
    And the request has reached alice
    And alice has run `braid request approve ${request}`
    When alice runs `braid contact remove bob`
    And alice's node is started
    Then in time bob's request is not_offered
    And the upstream has had no calls

  @END-4
  Scenario: A removed contact's request no longer awaits the owner
    Given alice has the contact bob
    And a stdio upstream with the tool "echo"
    And alice has shared `echo --access contacts --mode ask`
    And bob has called echo, without waiting
    And the request has reached alice
    When alice runs `braid contact remove bob`
    Then for alice, `braid request show ${request}` has {"status": "not_offered"}

  @NODE-4 @OFFER-1
  Scenario: A linked node is in the default audience, and a contact is not
    Given alice has the contact bob
    And alice has linked laptop
    And a stdio upstream with the tool "echo"
    And alice has shared `echo --mode auto`
    And alice's node is running
    Then for laptop, `braid node card` has {"node": "${node:laptop}", "account": "${account:alice}"}
    And for alice, `braid node list` counts 2
    And in time laptop is offered "echo"
    And bob is offered nothing
    When laptop calls echo
    Then the call is done

  @NODE-4
  Scenario: A grant is good for one node
    Given laptop has a node
    And carol has a node
    And alice has a node
    When alice runs `braid node link ${card:laptop} --json`
    Then the result has {"grant": "~^braid-grant\\.1\\.", "node": "${node:laptop}"}
    And I keep "/grant" as grant
    When carol runs `braid node join ${grant}`
    Then it is refused

  @NODE-5
  Scenario: Only the first node links and unlinks
    Given alice has a node
    And alice has linked laptop
    And carol has a node
    When laptop runs `braid node link ${card:carol}`
    Then it is refused
    When laptop runs `braid node unlink alice`
    Then it is refused

  @NODE-5
  Scenario Outline: An unlinked node loses the account's tools
    Given alice has a node
    And alice has linked laptop
    And a stdio upstream with the tool "echo"
    And alice has shared `echo --mode auto`
    And alice's node is running
    Then in time laptop is offered "echo"
    When alice runs `braid node unlink <node>`
    And laptop calls echo
    Then the call is not_offered
    And for alice, `braid node list` counts 1
    And the upstream has had no calls

    Examples:
      | node           |
      | laptop         |
      | ${node:laptop} |
      | ${card:laptop} |

  @NODE-6
  Scenario: A contact learns of a node that is linked, and then unlinked
    Given alice has the contact bob
    And a stdio upstream with the tool "echo"
    And alice has shared `echo --access contacts --mode auto`
    And alice's node is running
    And bob has linked phone
    Then in time for phone, `braid contact list` has [{"name": "alice"}]
    And in time phone is offered "echo"
    When phone calls echo
    Then the call is done
    And for alice, `braid audit` has [{"from": "bob"}]
    When bob runs `braid node unlink phone`
    And bob calls echo
    Then the call is done
    When phone calls echo
    Then the call is not_offered
    And the upstream has had 2 calls

  @NODE-6 @CONTACT-3
  Scenario: A contact removed on one node is removed on the other
    Given alice has the contact bob
    And alice has linked laptop
    Then in time for laptop, `braid contact list` has [{"name": "bob"}]
    When laptop runs `braid contact remove bob`
    Then in time for alice, `braid contact list` has []
