@sync
Feature: Concurrent changes merge

  To meet is to go online, sync, and end with the same export.

  Background:
    Given a relay
    And alice has a skein
    And the strands:
      | id   | labels | description                 | notes |
      | br-a | old    | one\ntwo\nthree\nfour\nfive | Start |
      | br-b |        |                             |       |
      | br-c |        |                             |       |
    And bob has joined
    And alice is offline
    And bob is offline

  @MERGE-1
  Scenario Outline: The order of arrival does not matter
    Given carol has joined
    And carol is offline
    And alice has run `braid update br-a --title A --append-notes A --add-label a`
    And bob has run `braid update br-a --title B --append-notes B --remove-label old`
    And carol has run `braid update br-a --title C --append-notes C --status closed`
    When <order> meet
    And dave has joined
    Then alice, bob, carol and dave have the same export
    And strand "br-a" has {"title": "~^[ABC]$", "notes": "~^Start(\n[ABC]){3}$", "labels": ["a"], "status": "closed"}

    Examples:
      | order                |
      | alice, bob and carol |
      | carol, alice and bob |

  @MERGE-2
  Scenario: Edits to different fields both survive
    Given alice has run `braid update br-a --title Renamed --design Plan`
    And bob has run `braid update br-a -p 0 --assignee bob`
    And bob has run `braid close br-a --reason Done`
    When alice and bob meet
    Then strand "br-a" has {"title": "Renamed", "design": "Plan", "priority": 0, "assignee": "bob", "close_reason": "Done"}

  @MERGE-2
  Scenario: Labels, edges and comments add up
    Given alice has run `braid update br-a --add-label left --add-label both`
    And alice has run `braid dep add br-a br-b`
    And alice has run `braid comment br-a "From alice"`
    And bob has run `braid update br-a --add-label right --add-label both --remove-label old`
    And bob has run `braid dep add br-a br-c`
    And bob has run `braid comment br-a "From bob"`
    When alice and bob meet
    Then strand "br-a" has {"labels": ["both", "left", "right"], "dependencies": {"br-b:blocks": {}, "br-c:blocks": {}}}
    And the export contains "From alice" and "From bob"
    And the ready strands are "br-b, br-c"

  @MERGE-2
  Scenario Outline: Appended notes each keep a line
    Given alice has run `braid update <id> --append-notes Left`
    And bob has run `braid update <id> --append-notes Right`
    When alice and bob meet
    Then strand "<id>" has {"notes": "~^<before>(Left\nRight|Right\nLeft)$"}

    Examples:
      | id   | before   |
      | br-a | Start\\n |
      | br-b |          |

  @MERGE-2
  Scenario: Edits to different lines of one text both survive
    Given alice has run `braid update br-a -d ONE${U+000A}two${U+000A}three${U+000A}four${U+000A}five`
    And bob has run `braid update br-a -d one${U+000A}two${U+000A}three${U+000A}five${U+000A}six`
    When alice and bob meet
    Then strand "br-a" has {"description": "ONE\ntwo\nthree\nfive\nsix"}

  @MERGE-3
  Scenario: One field has one winner, which a later edit overrides
    Given alice has run `braid update br-a --title "Paint the fence" --assignee alice`
    And bob has run `braid update br-a --title "Mend the gate" --assignee bob`
    When alice and bob meet
    Then strand "br-a" has {"title": "~^(Paint the fence|Mend the gate)$", "assignee": "~^(alice|bob)$"}
    When alice runs `braid update br-a --title Settled`
    And alice and bob meet
    Then strand "br-a" has {"title": "Settled"}

  @MERGE-3
  Scenario: A close and a deferral do not mix
    Given alice has run `braid close br-a --reason Done`
    And bob has run `braid defer br-a --until 2999-01-01`
    When alice and bob meet
    Then the export matches '"closed".*"close_reason"|"deferred".*"defer_until"'
    And the export avoids "close_reason.*defer_until|defer_until.*close_reason"

  @MERGE-4
  Scenario Outline: A delete beats edits, whichever reaches the relay first
    Given alice has run `braid delete br-a`
    And bob has run `braid update br-a --title Rescued --append-notes More`
    And bob has run `braid comment br-a Wait`
    And bob has run `braid dep add br-b br-a`
    When <order> meet
    Then the skein holds "br-b, br-c"
    And the ready strands are "br-b, br-c"

    Examples:
      | order         |
      | alice and bob |
      | bob and alice |

  @MERGE-5
  Scenario: One file imported on two machines gives one copy, with the edits of both
    Given I am alice
    And the file "same.jsonl" holds:
      """
      {"id": "br-i", "title": "T", "description": "Said once", "notes": "Start", "comments": [{"id": 7, "author": "x", "text": "Only one"}]}
      """
    And I have run `cat same.jsonl`
    And I keep the output as same
    And alice has run `braid import same.jsonl`
    And alice has run `braid update br-i --append-notes Left -p 0`
    And I am bob
    And the file "same.jsonl" holds "${same}"
    And bob has run `braid import same.jsonl`
    And bob has run `braid update br-i --append-notes Right --status closed`
    When alice and bob meet
    Then strand "br-i" has {"description": "Said once", "notes": "~^Start\n(Left\nRight|Right\nLeft)$", "priority": 0, "status": "closed"}
    And the export contains "Only one"
    And the export avoids "Only one.*Only one"

  @MERGE-6
  Scenario: Differing imports of one id give one strand
    Given I am alice
    And the strands:
      | id   | title | description | labels | depends on |
      | br-i | Left  | From left   | left   | br-b       |
    And alice has run `braid comment br-i "Says alice"`
    And I am bob
    And the strands:
      | id   | title | description | labels | depends on | comment  |
      | br-i | Right | From right  | right  | br-c       | Says bob |
    When alice and bob meet
    Then strand "br-i" has:
      """
      {"title": "~^(Left|Right)$", "description": "~^From (left|right)$", "labels": ["left", "right"],
       "dependencies": {"br-b:blocks": {}, "br-c:blocks": {}}}
      """
    And the export contains "Says alice" and "Says bob"

  @MERGE-7 @ACK-4
  Scenario: A store copied with its outbox is one more replica
    Given alice has run `braid update br-a --append-notes Shared`
    And carol is a copy of alice
    And carol is offline
    And alice has run `braid update br-a --add-label original`
    And carol has run `braid update br-a --add-label copy`
    When alice, bob and carol meet
    Then strand "br-a" has {"labels": ["copy", "old", "original"], "notes": "Start\nShared"}

  @MERGE-7
  Scenario: A store put back from a backup regains its own later changes
    Given backup is a copy of alice
    And alice is online
    And alice has run `braid update br-a --add-label forgotten --require-sync`
    And alice is a copy of backup
    And alice is offline
    And alice has run `braid update br-a --add-label since`
    Then strand "br-a" has {"labels": ["old", "since"]}
    When alice and bob meet
    Then strand "br-a" has {"labels": ["forgotten", "old", "since"]}
