Feature: Dependencies

  Rule: Edges are added, removed and listed

    Background:
      Given a skein with the strands:
        | id   | status      | depends on                  |
        | br-a |             | br-b, related:br-b, br-gone |
        | br-b | in_progress |                             |
        | br-c | closed      | discovered-from:br-a        |

    @core @DEP-1
    Scenario Outline: An edge blocks unless told otherwise
      When I <add>
      Then strand "br-b" has {"dependencies": {"br-c:blocks": {"type": "blocks"}}}

      Examples:
        | add                                                      |
        | run `braid dep add br-b br-c`                            |
        | call braid_dep_add with {"id": "br-b", "target": "br-c"} |

    @core @DEP-1
    Scenario Outline: An edge needs another strand that exists
      When I run `braid dep add br-b <target>`
      Then it is refused, saying "<message>"
      When I call braid_dep_add with {"id": "br-b", "target": "<target>", "type": "related"}
      Then it is refused, saying "<message>"

      Examples:
        | target  | message           |
        | br-b    | itself            |
        | r-b     | itself            |
        | br-none | no issue matching |

    @core @DEP-2
    Scenario Outline: Removing takes every type unless one is named
      When I <remove>
      Then strand "${id}" has {"dependencies": {"br-b:blocks": "<blocks>", "br-b:related": "(absent)", "br-gone:blocks": "(any)"}}

      Examples:
        | remove                                                                         | blocks   |
        | run `braid dep remove br-a br-b`                                               | (absent) |
        | run `braid dep remove br-a br-b -t related`                                    | (any)    |
        | call braid_dep_remove with {"id": "br-a", "target": "br-b"}                    | (absent) |
        | call braid_dep_remove with {"id": "br-a", "target": "br-b", "type": "related"} | (any)    |

    @core @DEP-3 @CMD-10
    Scenario: The command lists edges both ways
      When I run `braid dep list br-a`
      Then it lists "outgoing, outgoing, outgoing, incoming"
      And the output contains "outgoing  br-b (blocks) [in_progress]" and "outgoing  br-b (related) [in_progress]"
      And the output contains "outgoing  br-gone (blocks) [missing!]" and "incoming  br-c (discovered-from) [closed]"

    @core @DEP-3 @TOOL-1
    Scenario: The tool lists edges both ways
      When I call braid_dep_list with {"id": "br-a"}
      Then the result has {"outgoing": ["(any)", "(any)", "(any)"]}
      And the result at "/outgoing" includes {"id": "br-b", "dep_type": "blocks", "status": "in_progress"}
      And the result at "/outgoing" includes {"id": "br-b", "dep_type": "related", "status": "in_progress"}
      And the result at "/outgoing" includes {"id": "br-gone", "dep_type": "blocks", "status": "missing!"}
      And the result at "/incoming" is [{"id": "br-c", "dep_type": "discovered-from", "status": "closed"}]

    @extended @DEP-7
    Scenario Outline: A dangling edge can be removed, once
      When I <remove>
      Then strand "br-a" has {"dependencies": {"br-gone:blocks": "(absent)", "br-b:blocks": "(any)"}}
      When I <remove>
      Then it is refused

      Examples:
        | remove                                                         |
        | run `braid dep remove br-a br-gone`                            |
        | call braid_dep_remove with {"id": "br-a", "target": "br-gone"} |

    @extended @DEP-7
    Scenario Outline: Adding what exists does nothing, and removing what does not is refused
      When I <add>
      Then nothing has changed
      When I <remove>
      Then it is refused

      Examples:
        | add                                                      | remove                                                      |
        | run `braid dep add br-a br-b`                            | run `braid dep remove br-a br-b -t waits-for`               |
        | call braid_dep_add with {"id": "br-a", "target": "br-b"} | call braid_dep_remove with {"id": "br-b", "target": "br-a"} |

  Rule: Removing an edge never takes one that was not meant

    Background:
      Given a skein with the strands:
        | id         | depends on                            |
        | zq-gate    |                                       |
        | ZQ-GATE    |                                       |
        | zq-m48k    |                                       |
        | zq-path    |                                       |
        | zq-pathway |                                       |
        | zq-a       | zq-gate, zq-m48k, zq-m48z, zq-pathway |
        | zq-b       | zq-lost, ZQ-LOST, zq-far, zq-n7       |
      And I have run `braid delete zq-path`

    @extended @DEP-10
    Scenario Outline: A target that could mean another strand is refused
      When I run `braid dep remove <strand> <target>`
      Then it is refused, saying "<reason>"

      Examples:
        | strand | target  | reason                   |
        | zq-a   | ZQ-GATE | no dependency on ZQ-GATE |
        | zq-a   | Zq-Gate | ambiguous id             |
        | zq-a   | m48     | ambiguous id             |
        | zq-a   | path    | was deleted              |
        | zq-b   | Zq-Lost | ambiguous id             |

    @extended @DEP-10
    Scenario Outline: A dangling target is found as any id is
      When I run `braid dep remove zq-b <given>`
      Then strand "zq-b" has {"dependencies": {"<target>:blocks": "(absent)", "zq-lost:blocks": "(any)"}}

      Examples:
        | given   | target  |
        | ZQ-LOST | ZQ-LOST |
        | ZQ-FAR  | zq-far  |
        | n7      | zq-n7   |

  Rule: Cycles are allowed and reported

    Background:
      Given a skein with the strands:
        | id   | depends on        |
        | br-a | waits-for:br-c    |
        | br-b |                   |
        | br-c | parent-child:br-b |
        | br-x | related:br-y      |
        | br-y | br-x              |

    @core @DEP-4 @CMD-9 @CMD-10
    Scenario: The command warns of a cycle and keeps the edge
      When I run `braid dep cycles`
      Then the output is "no cycles"
      When I run `braid dep add br-b br-a`
      Then the output is "br-b: br-a:blocks"
      And the diagnostics contain "cycle"
      When I run `braid dep cycles`
      Then the output matches "^br-a -> br-c -> br-b.*\n$"

    @core @DEP-4 @TOOL-1
    Scenario: The tools report a cycle for each tangle
      When I call braid_dep_cycles
      Then the result has {"cycles": []}
      When I call braid_dep_add with {"id": "br-b", "target": "br-a"}
      Then the result has {"key": "br-a:blocks", "cycles": ["(any)"]}
      When I call braid_dep_add with {"id": "br-x", "target": "br-y", "type": "conditional-blocks"}
      And I call braid_dep_cycles
      Then the result has {"cycles": ["(any)", "(any)"]}
      When I run `braid dep cycles`
      Then the output matches "(?m)^br-a -> " and "(?m)^br-x -> "

    @extended @DEP-6 @TOOL-3
    Scenario: Adding an edge reports only its own cycle
      When I call braid_dep_add with {"id": "br-b", "target": "br-a"}
      Then the result has {"issue": {"id": "br-b", "dependencies": {"br-a:blocks": "(any)"}}, "cycles": [["br-a", "br-c", "br-b"]]}
      When I call braid_dep_add with {"id": "br-x", "target": "br-a"}
      Then the result has {"cycles": []}
      When I call braid_dep_add with {"id": "br-b", "target": "br-c", "type": "related"}
      Then the result has {"cycles": []}
      When I call braid_dep_add with {"id": "br-c", "target": "br-a"}
      Then the result has {"cycles": [["br-a", "br-c"]]}
      When I run `braid dep add br-y br-a`
      Then the diagnostics lack "cycle"

  Rule: A tree shows descendants

    Background:
      Given a skein with the strands:
        | id   | title | status | priority | depends on        |
        | br-r | Root  |        |          |                   |
        | br-b | Bee   | closed | 0        | parent-child:br-r |
        | br-a | Ay    |        | 4        | parent-child:br-r |
        | br-k | Kid   |        |          | parent-child:br-a |

    @core @DEP-5 @CMD-10
    Scenario: The command indents each level, and marks a cycle
      When I run `braid dep tree br-r`
      Then the output is:
        """
        br-r  Root  [open]
          br-a  Ay  [open]
            br-k  Kid  [open]
          br-b  Bee  [closed]
        """
      When I run `braid dep add br-r br-k -t parent-child`
      And I run `braid dep tree br-r`
      Then the output matches "(?m)^      br-r  Root  \[open\] +\(cycle\)$"

    @core @DEP-5 @TOOL-1 @CMD-10
    Scenario Outline: The JSON nests each level, and marks a cycle
      Given I have run `braid dep add br-r br-k -t parent-child`
      When I <tree>
      Then the result has:
        """
        {"id": "br-r", "title": "Root", "status": "open", "dep_type": "(absent)", "cycle": false, "children": [
          {"id": "br-a", "dep_type": "parent-child", "cycle": false, "children": [
            {"id": "br-k", "children": [{"id": "br-r", "cycle": true, "children": []}]}]},
          {"id": "br-b", "title": "Bee", "status": "closed", "cycle": false, "children": []}]}
        """

      Examples:
        | tree                                    |
        | run `braid dep tree br-r --json`        |
        | call braid_dep_tree with {"id": "br-r"} |

    @extended @DEP-8
    Scenario: Other edges are not followed, and a shared strand's children are shown once
      Given the strands:
        | id   | depends on                           |
        | br-k | parent-child:br-a, parent-child:br-b |
        | br-l | parent-child:br-k                    |
        | br-z | br-r, related:br-r                   |
      When I call braid_dep_tree with {"id": "br-r"}
      Then the result has:
        """
        {"truncated": "(absent)", "children": [
          {"id": "br-a", "children": [{"id": "br-k", "truncated": "(absent)", "children": [{"id": "br-l"}]}]},
          {"id": "br-b", "children": [{"id": "br-k", "truncated": true, "cycle": false, "children": []}]}]}
        """

    @extended @DEP-8
    Scenario: A tree stops at depth 50
      Given 60 strands like {"id": "br-#+1", "depends on": "parent-child:br-#"}
      When I call braid_dep_tree with {"id": "br-11"}
      Then the output contains '"br-61"'
      And the output lacks "truncated"
      When I call braid_dep_tree with {"id": "br-10"}
      Then the output contains '"br-60"' and '"truncated":true'
      And the output lacks '"br-61"'

  Rule: Graphs cost no more than their size

    @extended @DEP-9
    Scenario: A ladder of diamonds has 2^40 paths
      Given a skein
      And 40 strands like {"id": "br-l#+1", "depends on": "parent-child:br-l#, parent-child:br-r#"}
      And 40 strands like {"id": "br-r#+1", "depends on": "parent-child:br-l#, parent-child:br-r#"}
      When I run `braid dep tree br-l2`
      Then the output contains "br-r41"
      When I run `braid dep cycles`
      Then the output is "no cycles"
      When I call braid_dep_add with {"id": "br-l41", "target": "br-r41"}
      Then the result has {"cycles": []}

    @extended @DEP-9
    Scenario: A long chain closes into one cycle
      Given a skein
      And 2000 strands like {"id": "br-#", "depends on": "br-#+1"}
      When I run `braid dep add br-2000 br-1`
      Then the diagnostics contain "cycle"
      When I call braid_dep_cycles
      Then the result has {"cycles": [[${1999 x "br-#",} "br-2000"]]}
