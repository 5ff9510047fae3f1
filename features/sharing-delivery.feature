@sharing
Feature: Letters travel through relays that cannot read them

  Background:
    Given a relay
    And a stdio upstream with the tools "echo, noise"

  @POST-1 @POST-4
  Scenario: Two people on different relays, neither of which learns anything
    Given another relay
    And bartholomew has a node on the other relay
    And alexandrina has the contact bartholomew
    And the upstream's translate_page tool now has {}
    And alexandrina has shared `translate_page --access contacts --mode auto`
    And alexandrina's node is running
    When bartholomew calls translate_page with {"text": "between the two of us"}
    Then the call is done, with {"text": "between the two of us"}
    And the relay has seen none of "between the two of us", "translate_page", "structuredContent", "alexandrina", "bartholomew", "${cap:translate_page}"

  Rule: Either side, or the relay, may be away

    Background:
      Given alice has the contact bob
      And alice has shared `--all --access contacts --mode auto`
      Then bob is offered "echo, noise"

    @POST-2 @CALL-1
    Scenario: The two sides are never online together
      When bob calls echo with {"text": "later"}, without waiting
      Then the call is pending
      When alice's node is started
      Then in time alice's request is done
      When alice's node is sent SIGTERM
      And alice runs `braid request list`
      Then bob's request is done, with {"text": "later"}

    @POST-2
    Scenario: A caller may run a node too
      Given alice's node is running
      And bob's node is running
      When bob calls echo
      Then the call is done

    @POST-3
    Scenario: What is done while the relay is down goes out later
      When the relay is killed
      And alice runs `braid share withdraw ${cap:noise}`
      Then the diagnostics contain "warning:"
      When bob calls echo, without waiting
      Then the call is pending
      When alice's node is started
      And the relay is started
      Then in time bob's request is done
      And in time bob is offered "echo"
      And the upstream has had 1 call

    @POST-3 @CALL-5
    Scenario: A wiped relay loses no request, and repeats none
      Given alice's node is running
      And bob has called echo with {"text": "before"}
      When alice's node is killed
      And bob calls echo with {"text": "during"}, without waiting
      And the relay is wiped
      And alice's node is started
      And bob's node is started
      Then in time bob's request is done
      When bob calls echo with {"text": "after"}
      Then the upstream's calls are [{"text": "before"}, {"text": "during"}, {"text": "after"}]

    @POST-3
    Scenario: A running node repeats the answer and the state that a wiped relay lost
      Given bob has called echo, without waiting
      And alice has run `braid share withdraw ${cap:noise}`
      And alice's node is running
      Then in time alice's request is done
      When the relay is wiped
      Then in time bob's request is done
      And in time bob is offered "echo"
      And the upstream has had 1 call

    @POST-5
    Scenario: Arguments and results are larger than the relay's entries
      Given the relay is restarted with `--max-entry-bytes 65536`
      And alice's node is running
      And I am bob
      And a server started as `braid mcp --shared`
      When I call alice__echo with {"text": "${noise:400000}"}
      Then the result is {"text": "${noise:400000}"}

    @POST-5
    Scenario: A result that fits no letter fails its call
      Given alice's node is running
      When bob calls noise with {"size": 9000000}
      Then the call is failed
      When bob calls noise with {"size": 1200000}
      Then the result has {"status": "done", "result": {"content": [{"text": "${noise:1200000}"}]}}
