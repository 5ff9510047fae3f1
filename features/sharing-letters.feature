@sharing
Feature: A node trusts no letter that it has not checked

  Background:
    Given a relay
    And alice has the contact bob

  @CONTACT-2
  Scenario: A stranger's request is never read
    Given a stdio upstream with the tool "echo"
    And alice has shared `echo --access contacts --mode auto`
    And a bare node that is a stranger to alice
    When the bare node requests echo with {"text": "from a stranger"}
    And alice's node is started
    And bob calls echo with {"text": "from bob"}
    Then the upstream's calls are [{"text": "from bob"}]
    And for alice, `braid request list` has [{"from": "bob"}]

  Rule: Requests

    Background:
      Given a bare node that is a contact of alice
      And a stdio upstream with the tools "echo, hang"
      And alice has shared `echo --access contacts --mode auto`
      And alice's node is running

    @OFFER-2 @CAP-7
    Scenario: An offer is signed for one account, and for a day
      Then the bare node gets sound offers
      And the result has {"offers": [{"manifest": {"kind": "tool.mcp", "name": "echo"}, "offer": {"mode": "auto", "limit": "100/day"}}]}
      And the time at "/offers/0/offer/expires_at" lies between "${now+23h}" and "${now+24h}"
      And the output lacks "${account:bob}", "--upstream"

    @CALL-6
    Scenario Outline: A forged or altered request is passed over
      When the bare node requests echo with {"text": "flawed"}, <flaw>
      And the bare node requests echo with {"text": "sound"}
      Then the bare node gets the answer {"status": "done", "result": {"structuredContent": {"text": "sound"}}}
      And for alice, `braid request list` has [{"from": "bare", "arguments": {"text": "sound"}}]
      And the upstream has had 1 call

      Examples:
        | flaw                    |
        | signed with another key |
        | signed for another log  |
        | altered after signing   |
        | cut short               |

    @CALL-6 @CALL-2
    Scenario: A request cannot borrow another contact's access
      Given alice has shared `hang --access contact:bob --mode auto`
      When the bare node requests hang with {}, in bob's name
      And the bare node requests hang with {}
      Then the bare node gets the answer {"status": "not_offered"}
      When bob calls echo with {"text": "from bob"}
      Then the upstream's calls are [{"text": "from bob"}]

    @CALL-6
    Scenario Outline: A request from another day has expired
      When the bare node requests echo with {}, dated 25 hours <when>
      Then the bare node gets the answer {"status": "expired"}
      And the upstream has had no calls

      Examples:
        | when  |
        | ago   |
        | ahead |

    @CALL-2 @OFFER-2 @CONTACT-3
    Scenario Outline: The owner's node makes its own checks
      When alice runs `braid <command>`
      And the bare node requests echo with <arguments>
      Then the bare node gets the answer {"status": "<status>", "result": "(absent)"}
      And the upstream has had no calls

      Examples:
        | command                                       | arguments    | status            |
        | node card                                     | {"other": 1} | invalid_arguments |
        | share withdraw ${cap:echo}                    | {}           | not_offered       |
        | share tools ${cap:echo} echo --access account | {}           | not_offered       |
        | share tools ${cap:echo} echo --mode off       | {}           | denied            |
        | contact remove bare                           | {}           | not_offered       |

    @CALL-5
    Scenario: A replayed request does not run again, even after a restart
      When the bare node requests echo with {"text": "first"}
      And the bare node repeats its first request
      Then the bare node gets the answer {"status": "done"}
      When alice's node is killed
      And the bare node repeats its first request
      And the bare node repeats its first request with {"text": "swapped"}
      And alice's node is started
      And the bare node requests echo with {"text": "second"}
      Then the bare node gets the answer {"status": "done"}
      And the upstream's calls are [{"text": "first"}, {"text": "second"}]

    @ASK-2
    Scenario: Arguments cannot be swapped while they await approval
      Given alice has shared `echo --mode ask`
      When the bare node requests echo with {"text": "as shown"}
      And the request has reached alice
      And the bare node repeats its first request with {"text": "swapped"}
      And alice runs `braid request approve ${request}`
      Then the bare node gets the answer {"status": "done"}
      And the upstream's calls are [{"text": "as shown"}]

    @CALL-4
    Scenario: A burst does not get past the limit
      Given alice has shared `echo --limit 3/day`
      When the bare node requests echo 12 times with {}
      Then the bare node gets the answer {"status": "limit_reached"}
      And in time the upstream has had 3 calls

    @CALL-7
    Scenario: One contact's backlog does not hold up another
      Given alice has shared `hang --access contacts --mode auto`
      When the bare node requests hang 80 times with {}
      And the upstream is running a call
      And bob calls echo
      Then the call is done

  Rule: Offers and answers

    Background:
      Given a bare node that is a contact of alice

    @OFFER-3
    Scenario Outline: A flawed offer is passed over, and the sound one is kept
      When the bare node offers "sound, flawed", the last <flaw>
      Then alice is offered "sound"
      When alice calls flawed
      Then the call is not_offered

      Examples:
        | flaw                       |
        | with an altered manifest   |
        | with a stranger's manifest |
        | with a stranger's id       |
        | with an altered mode       |
        | signed by a stranger       |
        | for another manifest       |
        | made to another account    |
        | expired                    |
        | lasting 26 hours           |

    @OFFER-3
    Scenario: A forged or replayed state changes nothing
      When the bare node offers "kept, withdrawn"
      Then alice is offered "kept, withdrawn"
      When the bare node offers "kept"
      And the bare node offers "forged", signed with another key
      And the bare node repeats its first state
      Then alice is offered "kept"

    @OFFER-2
    Scenario: An offer lapses, and comes back when it is renewed
      When the bare node offers "brief", the last lasting 2 seconds
      Then in time alice is offered nothing
      When alice calls brief
      Then the call is not_offered
      When the bare node offers "brief"
      Then alice is offered "brief"

    @CALL-6 @CALL-1
    Scenario: A forged answer is passed over
      Given the bare node offers "tool"
      When alice calls tool with {"text": "hello"}, without waiting
      Then the call is pending
      And the bare node gets the request {"id": "~^req-[0-9a-f]{20}$", "capability": "${cap:tool}", "arguments": {"text": "hello"}, "at": "(any)"}
      When the bare node answers "forged", signed with another key
      And the bare node answers "sound"
      Then in time for alice, `braid request show ${request}` has {"status": "done", "result": {"content": [{"text": "sound"}]}}

    @CALL-6
    Scenario: Only the node that was asked can answer
      Given a stdio upstream with the tool "echo"
      And bob has shared `echo --access contacts --mode auto`
      And alice has called echo with {"text": "from bob"}, without waiting
      When the bare node answers "from someone else"
      Then alice's request is pending
      When bob's node is started
      Then in time alice's request is done, with {"text": "from bob"}
