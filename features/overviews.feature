@extended
Feature: Statistics and the graph

  Rule: stats sums up the skein

    Background:
      Given a skein with the strands:
        | id       | title  | status      | issue_type | priority | updated_at   | depends on                    |
        | br-epic  | Launch |             | epic       | 1        | ${now+0s}    |                               |
        | br-grand |        |             |            |          | ${now+-312h} | parent-child:br-two           |
        | br-nap   |        | deferred    |            |          |              |                               |
        | br-old   |        | closed      | epic       |          |              |                               |
        | br-one   |        | closed      | bug        |          |              | parent-child:br-epic          |
        | br-slow  | Slow   | in_progress |            |          | ${now+-360h} |                               |
        | br-two   |        |             |            |          | ${now+0s}    | parent-child:br-epic, br-slow |

    @STATS-1
    Scenario: Strands are counted three ways
      When I run `braid stats --json`
      Then the result has:
        """
        {"total": 7, "ready": 3, "blocked": 1, "by_status": {"open": 3, "in_progress": 1, "deferred": 1, "closed": 2},
         "by_type": {"task": 4, "epic": 2, "bug": 1}, "by_priority": {"1": 1, "2": 6}}
        """

    @STATS-2 @STATS-3
    Scenario: Open epics and forgotten work are listed
      When I run `braid stats --json`
      Then the result at "/epics" is [{"id": "br-epic", "title": "Launch", "closed": 1, "total": 2}]
      And the result at "/stale" is [{"id": "br-slow", "title": "Slow", "status": "in_progress", "updated_at": "(any)"}]
      When I run `braid stats`
      Then the output contains "br-epic" and "br-slow"

    @STATS-3
    Scenario: Work is stale as soon as its lease lapses
      Given I have run `braid close br-slow`
      And I have run `braid claim br-grand --lease 1s`
      Then in time `braid stats` has {"stale": [{"id": "br-grand"}]}

  Rule: graph draws the dependencies

    Background:
      Given a skein with the strands:
        | id   | title   | status | depends on |
        | br-a | Attic   |        | br-b       |
        | br-b | Beams   |        | br-c       |
        | br-c | Columns |        | br-d       |
        | br-d | Digging |        |            |
        | br-e | Estate  | closed |            |
        | br-f | Fence   |        | br-d       |

    @GRAPH-1 @GRAPH-2
    Scenario Outline: Work that remains is drawn in either format
      When I run `braid graph <flags>`
      Then the output matches "\A<opening>" and "(?s)(<arrow>.*){4}"
      And the output contains "br-a" and "Attic" and "Fence"
      And the output lacks "Estate"
      When I run `braid graph <flags> --all --json`
      Then the result has {"format": "<format>", "graph": "~Estate", "nodes": "(any)", "edges": "(any)"}

      Examples:
        | flags            | format  | opening            | arrow |
        |                  | mermaid | (flowchart\|graph) | -->   |
        | --format mermaid | mermaid | (flowchart\|graph) | -->   |
        | --format dot     | dot     | digraph            | ->    |

    @GRAPH-2
    Scenario: One strand's graph reaches both ways, but not sideways
      When I run `braid graph br-b`
      Then the output contains "Attic" and "Beams" and "Columns" and "Digging"
      And the output lacks "Fence"

    @GRAPH-4
    Scenario: An epic's graph has what its children wait for outside it
      Given the strands:
        | id     | title | depends on                |
        | br-top | House |                           |
        | br-kid | Porch | parent-child:br-top, br-c |
        | br-low | Step  | parent-child:br-kid, br-e |
      When I run `braid graph br-top`
      Then the output contains "House" and "Porch" and "Step" and "Columns" and "Digging"
      And the output lacks "Beams" and "Fence" and "Estate"

    @GRAPH-2
    Scenario: A cycle is drawn once
      Given I have run `braid dep add br-d br-a`
      When I run `braid graph br-a`
      Then the output avoids "(?s)Attic.*Attic"

    @GRAPH-3
    Scenario: A title cannot break out of a Mermaid label
      Given I have run `braid update br-a --title 'A"] --> x["<b>B</b>${U+000A}click x'`
      When I run `braid graph`
      Then the output lacks 'A"]' and 'x["' and "<b>"
      And the output avoids "(?m)^\s*click"

    @GRAPH-3
    Scenario: A title cannot break out of a DOT label
      Given I have run `braid update br-a --title 'A"]; x [label="\N\'`
      When I run `braid graph --format dot`
      Then the output contains 'A\"]; x [label=\"\\N\\'
