@extended
Feature: Filters and sorting

  Rule: Filters are the same everywhere, and compose

    Background:
      Given a skein with the strands:
        | id      | status      | labels  | assignee | updated_at           | depends on                |
        | br-a    |             | api     | tester   | 2020-01-01T00:00:00Z | parent-child:br-epic      |
        | br-b    |             | ui      |          | 2020-02-01T00:00:00Z | parent-child:br-sub       |
        | br-c    |             | api, ui |          | 2020-03-01T00:00:00Z |                           |
        | br-done | closed      | ui      |          | 2020-04-01T00:00:00Z | parent-child:br-sub       |
        | br-epic |             |         | zoe      | 2020-01-01T00:00:00Z |                           |
        | br-sub  |             |         | zoe      | 2020-01-01T00:00:00Z | parent-child:br-epic      |
        | br-wait |             | ui      |          | 2020-03-01T00:00:00Z | br-c, parent-child:br-sub |
        | br-wip  | in_progress | db      | zoe      | 2020-01-01T00:00:00Z |                           |

    @FILTER-1 @FILTER-2
    Scenario Outline: <flags>
      When I run `braid list <flags>`
      Then it lists "<listed>"
      When I run `braid find untitled <flags> --sort priority --status open,in_progress`
      Then it lists "<listed>"
      When I run `braid blocked <flags> --json`
      Then it lists "<blocked>"
      When I run `braid ready --claimable <flags>`
      Then it lists "<claimable>"
      Given a server started as `braid mcp --extended`
      When I call braid_list with {"filters": ["<flags>"]}
      Then it lists "<listed>"
      When I call braid_blocked with {"filters": ["<flags>"]}
      Then it lists "<blocked>"
      When I call braid_wait with {"filters": ["<flags>"], "timeout": 1}
      Then the result has {"timed_out": false}
      When I run `braid claim <flags>`
      Then it lists "<first>"

      Examples:
        | flags                                        | listed                           | blocked | claimable  | first |
        | --parent br-epic                             | br-a, br-b, br-sub, br-wait      | br-wait | br-a, br-b | br-a  |
        | --parent sub                                 | br-b, br-wait                    | br-wait | br-b       | br-b  |
        | --any-label db --any-label api               | br-a, br-c, br-wip               |         | br-a, br-c | br-a  |
        | --any-label db,api                           | br-a, br-c, br-wip               |         | br-a, br-c | br-a  |
        | --not-label api --not-label db               | br-b, br-epic, br-sub, br-wait   | br-wait | br-b       | br-b  |
        | --unassigned                                 | br-b, br-c, br-wait              | br-wait | br-b, br-c | br-b  |
        | --assignee @me                               | br-a                             |         | br-a       | br-a  |
        | --updated-since 2020-03-01                   | br-c, br-wait                    | br-wait | br-c       | br-c  |
        | --updated-before 2020-03-01 --unassigned     | br-b                             |         | br-b       | br-b  |
        | --parent br-epic -l ui --updated-before 24h  | br-b, br-wait                    | br-wait | br-b       | br-b  |

    @FILTER-1 @FILTER-2
    Scenario Outline: Several statuses
      When I <list>
      Then it lists "<ids>"

      Examples:
        | list                                                          | ids             |
        | run `braid list --status closed,in_progress`                  | br-done, br-wip |
        | run `braid list --status done --status In-Progress`           | br-done, br-wip |
        | run `braid list --status all --parent br-sub --unassigned`    | br-b, br-done, br-wait |
        | run `braid ready --status in_progress,deferred`               | br-wip          |
        | run `braid search untitled --status closed`                   | br-done         |
        | call braid_search with {"text": "br", "filters": ["--status closed"]} | br-done |
        | call braid_list with {"status": "closed,in_progress"}         | br-done, br-wip |
        | call braid_ready with {"filters": ["--status", "in_progress"]} | br-wip         |

    @FILTER-1
    Scenario: A closed strand's last update counts, and not its closing
      Given I have run `braid close br-c`
      And I have run `braid comment br-done "An afterthought"`
      When I run `braid list --all --updated-since 1h`
      Then it lists "br-c, br-done"

    @FILTER-1
    Scenario: A filter that many strands pass gives the same as one that few do
      Given 1100 strands like {"id": "br-many#", "priority": "4", "labels": "api", "assignee": "tester", "updated_at": "2020-05-01T00:00:00Z"}
      When I run `braid list --any-label api --assignee @me --updated-since 2020-01-01 --status open,blocked --limit 2`
      Then it lists "br-a, br-many1"

    @FILTER-1
    Scenario: A cycle of parents has an end
      Given I have run `braid dep add br-epic br-b -t parent-child`
      When I run `braid list --parent br-epic`
      Then it lists "br-a, br-b, br-sub, br-wait"

    @FILTER-2
    Scenario: A tool's named filters and its list add up, and a value may have spaces
      Given I have run `braid update br-c --add-label "needs review"`
      When I call braid_list with {"labels": ["ui"], "filters": ["--not-label 'needs review'", "--parent=br-sub"]}
      Then it lists "br-b, br-wait"
      When I call braid_list with {"filters": ["--any-label", "needs review"]}
      Then it lists "br-c"

    @FILTER-1 @FILTER-2 @SORT-1
    Scenario Outline: A filter that cannot be meant is refused
      When I <list>
      Then it is refused, saying <words>

      Examples:
        | list                                                               | words                             |
        | run `braid list --updated-since yesterday`                         | "yesterday" and "7d"              |
        | run `braid ready --parent br-nothing`                              | "no issue matching"               |
        | run `braid list --unassigned --assignee zoe`                       | "unassigned"                      |
        | run `braid claim br-c --unassigned`                                | "not both"                        |
        | run `braid log --sort title`                                       | "newest first"                    |
        | call braid_list with {"filters": ["--colour red"]}                 | "--colour" and "--updated-before" |
        | call braid_list with {"filters": ["--sort size"]}                  | "size" and "frees"                |
        | call braid_list with {"type": "bug", "filters": ["--type task"]}   | "both"                            |

  Rule: A lead can see who is stuck

    @FILTER-1 @FILTER-3
    Scenario: Work is stuck if it is blocked, has lapsed or has gone quiet
      Given a skein with the strands:
        | id        | status      | assignee | updated_at           |
        | br-busy   |             |          |                      |
        | br-held   |             |          |                      |
        | br-hook   | hooked      | xi       |                      |
        | br-lapsed |             |          |                      |
        | br-marked | blocked     | yan      |                      |
        | br-pin    | pinned      |          |                      |
        | br-quiet  | in_progress | zoe      | 2020-01-01T00:00:00Z |
        | br-root   |             |          |                      |
      And I have run `braid claim br-busy`
      And I have run `braid claim br-held`
      And I have run `braid dep add br-held br-root`
      And I have run `braid claim br-lapsed --lease 1ms`
      When I run `braid list --stuck`
      Then it lists "br-held, br-hook, br-lapsed, br-marked, br-quiet"
      And the output matches "br-held.*tester.*blocked by br-root" and "br-lapsed.*tester.*lapsed" and "br-quiet.*zoe.*updated 2020-01-01"

  Rule: Listings sort in other ways too

    Background:
      Given a skein with the strands:
        | id   | title  | priority | created_at           | updated_at                | depends on |
        | br-a | cherry | 1        | 2020-01-02T00:00:00Z | 2020-02-01T12:00:00+09:00 |            |
        | br-b | Banana | 2        | 2020-01-03T00:00:00Z | 2020-02-01T05:00:00Z      |            |
        | br-c | apple  | 3        | 2020-01-01T00:00:00Z | 2020-02-01T04:00:00Z      |            |
        | br-x | x      | 4        | 2019-01-01T00:00:00Z | 2019-01-01T00:00:00Z      | br-c       |
        | br-y | y      | 4        | 2019-01-01T00:00:00Z | 2019-01-01T00:00:00Z      | br-c       |
        | br-z | z      | 4        | 2019-01-01T00:00:00Z | 2019-01-01T00:00:00Z      | br-b       |

    @SORT-1
    Scenario Outline: <flags>
      When I run `braid ready <flags>`
      Then it lists "<ids>"
      When I page through braid_ready with {"filters": ["<flags>"], "limit": 1}
      Then it lists "<ids>"

      Examples:
        | flags                    | ids              |
        | --sort priority          | br-a, br-b, br-c |
        | --sort created           | br-b, br-a, br-c |
        | --sort updated           | br-b, br-c, br-a |
        | --sort title             | br-c, br-b, br-a |
        | --sort frees             | br-c, br-b, br-a |
        | --reverse                | br-c, br-b, br-a |
        | --sort created --reverse | br-c, br-a, br-b |

    @SORT-1
    Scenario: A cursor belongs to one order
      When I call braid_list with {"filters": ["--sort title"], "limit": 1}
      Then I keep "/next_cursor" as cursor
      When I call braid_list with {"cursor": "${cursor}"}
      Then it is refused, saying "cursor"

    @BRIEF-1
    Scenario: The brief form has no prose, comments or edges
      Given I have run `braid update br-z --notes Long`
      Then `braid list --brief --reverse --limit 1` has [{"id": "br-z", "notes": "(absent)", "dependencies": "(absent)"}]
      And `braid blocked --brief --reverse --limit 1` has [{"issue": {"notes": "(absent)"}, "blocked_by": ["br-b"]}]

  Rule: Dotted numbers are numbers

    Background:
      Given a skein with the strands:
        | id       | depends on        |
        | br-e     |                   |
        | br-e-x   |                   |
        | br-e.1   | parent-child:br-e |
        | br-e.10  | parent-child:br-e |
        | br-e.2   | parent-child:br-e |
        | br-e.2.9 |                   |
        | br-e.2.11 |                  |
        | br-f10   |                   |
        | br-f2    |                   |

    @SORT-2
    Scenario Outline: In a listing
      When I <list>
      Then it lists "br-e, br-e-x, br-e.1, br-e.2, br-e.2.9, br-e.2.11, br-e.10, br-f10, br-f2"

      Examples:
        | list                                       |
        | run `braid list`                           |
        | run `braid list --sort title`              |
        | page through braid_ready with {"limit": 1} |

    @SORT-2
    Scenario: In a tree, and not in an export
      Then `braid dep tree br-e` has {"children": [{"id": "br-e.1"}, {"id": "br-e.2"}, {"id": "br-e.10"}]}
      And the export matches "(?s)br-e.1.,.*br-e.10.,.*br-e.2.,"
