@extended
Feature: Plans

  Rule: A plan is made whole or not at all

    Background:
      Given a skein with the strands:
        | id       |
        | br-known |

    @PLAN-1 @PLAN-2
    Scenario: Items name each other in any order, and strands that exist
      Given the file "plan.json" holds:
        """
        {"strands": [
          {"key": "ship", "title": "Ship", "parent": "epic", "blocked_by": ["build"], "deps": ["related:br-known"]},
          {"key": "build", "title": "Build", "parent": "epic", "description": "D", "notes": "N",
           "priority": 0, "labels": ["x"], "slug": "Build it", "assignee": "zoe"},
          {"key": "epic", "title": "Launch", "type": "epic", "deps": ["discovered-from:build"]}
        ]}
        """
      When I run `braid plan plan.json --json`
      Then the result has {"ids": {"ship": "~^br-", "build": "~^br-build-it-", "epic": "~^br-"}, "sync": "offline"}
      And I keep "/ids/ship" as ship
      And I keep "/ids/build" as build
      And I keep "/ids/epic" as epic
      And strand "${ship}" has:
        """
        {"title": "Ship", "status": "open", "created_by": "tester",
         "dependencies": {"${epic}:parent-child": "(any)", "${build}:blocks": "(any)", "br-known:related": "(any)"}}
        """
      And strand "${build}" has {"description": "D", "notes": "N", "priority": 0, "labels": ["x"], "assignee": "zoe"}
      And strand "${epic}" has {"issue_type": "epic", "dependencies": {"${build}:discovered-from": "(any)"}}
      And the skein has 4 strands and 5 edges

    @PLAN-1
    Scenario: A plan on stdin prints each key with its id
      When I run `braid plan -` with the input:
        """
        {"strands": [{"key": "a", "title": "A"}, {"key": "b", "title": "B"}]}
        """
      Then the output matches "\Aa  br-\w{8}\nb  br-\w{8}\n\z"

    @PLAN-2
    Scenario: A key comes before an id
      Given the file "plan.json" holds:
        """
        {"strands": [{"key": "a", "title": "A", "blocked_by": ["br-known"]}, {"key": "br-known", "title": "B"}]}
        """
      When I run `braid plan plan.json --json`
      Then I keep "/ids/a" as first
      And I keep "/ids/br-known" as second
      And strand "${first}" has {"dependencies": {"${second}:blocks": "(any)", "br-known:blocks": "(absent)"}}

    @PLAN-3
    Scenario Outline: One bad item fails the plan
      Given the file "plan.json" holds '{"strands": [{"key": "good", "title": "Good"}, <item>]}'
      When I run `braid plan plan.json`
      Then it is refused, saying "<fragment>"

      Examples:
        | item                                                  | fragment  |
        | {"title": "T"}                                        | key       |
        | {"key": "good", "title": "T"}                         | good      |
        | {"key": "b"}                                          | title     |
        | {"key": "b", "title": "T", "priority": 9}             | priority  |
        | {"key": "b", "title": "T", "blockedby": ["good"]}     | blockedby |
        | {"key": "b", "title": "T", "parent": "nobody"}        | nobody    |
        | {"key": "b", "title": "T", "blocked_by": ["known"]}   | known     |
        | {"key": "b", "title": "T", "deps": ["related:ghost"]} | ghost     |
        | {"key": "b", "title": "T", "notes": "${doc_id}"}      | doc id    |

    @PLAN-3
    Scenario: A file that is cut short makes nothing
      Given the file "plan.json" holds '{"strands": [{"key": "a", "title": "A"}, {"key": "b", "ti'
      When I run `braid plan plan.json`
      Then it is refused

    @PLAN-4
    Scenario Outline: A cycle is refused
      Given the file "plan.json" holds:
        """
        {"strands": [{"key": "a", "title": "A", "blocked_by": ["b"]}, {"key": "b", "title": "B", <b>},
                     {"key": "c", "title": "C", "deps": ["waits-for:a"]}]}
        """
      When I run `braid plan plan.json`
      Then it is refused, saying "cycle"

      Examples:
        | b                   |
        | "blocked_by": ["a"] |
        | "blocked_by": ["c"] |
        | "parent": "a"       |

    @PLAN-4
    Scenario Outline: A plan that could not be carried out as written is refused
      Given the file "plan.json" holds:
        """
        {"strands": [{"key": "epic", "title": "E"}, {"key": "step", "title": "S", <step>}]}
        """
      When I run `braid plan plan.json`
      Then it is refused, saying "<why>"

      Examples:
        | step                                     | why   |
        | "parent": "epic", "blocked_by": ["epic"] | cycle |
        | "blocked_by": ["epic"], "blocked_by": [] | twice |

    @PLAN-1
    Scenario: Strands of one priority queue in the order of the plan
      Given the file "plan.json" holds:
        """
        {"strands": [{"key": "k1", "title": "Step 1", "labels": ["step"]},
                     {"key": "k2", "title": "Step 2", "labels": ["step"]},
                     {"key": "k3", "title": "Step 3", "labels": ["step"]},
                     {"key": "k4", "title": "Step 4", "labels": ["step"]},
                     {"key": "k5", "title": "Step 5", "labels": ["step"]},
                     {"key": "k6", "title": "Step 6", "labels": ["step"]}]}
        """
      When I run `braid plan plan.json`
      And I run `braid ready -l step`
      Then the output matches "(?s)Step 1.*Step 2.*Step 3.*Step 4.*Step 5.*Step 6"

  Rule: A large plan is still one change

    Background:
      Given a relay
      And alice has a skein
      And I have measured the log

    @PLAN-5
    Scenario: It reaches other replicas as one entry
      Given a plan of 200 strands and 700 edges in "plan.json"
      When I run `braid plan plan.json --require-sync`
      Then the log is longer by 1
      When bob has joined
      Then the skein has 200 strands and 700 edges

    @PLAN-3 @PLAN-5
    Scenario: Its last edge is bad, and nothing is left of it
      Given a plan of 200 strands and 700 edges in "plan.json", the last of them to "nobody"
      When I run `braid plan plan.json`
      Then it is refused, saying "nobody"
      And the log is longer by 0
