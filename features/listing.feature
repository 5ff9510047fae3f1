Feature: Listing and searching

  Rule: Listings are sorted and filtered

    Background:
      Given a skein with the strands:
        | id   | priority | created_at           | issue_type | labels  | assignee | status      |
        | br-a | 3        | 2020-01-01T00:00:00Z | bug        | api, ui | ann      |             |
        | br-b | 1        | 2020-01-03T00:00:00Z | bug        | api     | anna     |             |
        | br-d | 1        | 2020-01-02T00:00:00Z |            | ui      |          | in_progress |
        | br-c | 1        | 2020-01-02T00:00:00Z |            |         | ann      |             |
        | br-e | 0        | 2020-01-09T00:00:00Z | bug        | api, ui | ann      | closed      |

    @core @LIST-1 @LIST-3
    Scenario Outline: <why>
      When I run `braid list <flags>`
      Then it lists "<ids>"
      When I run `braid ready <flags> --json`
      Then it lists "<ids>"
      When I call braid_list with <arguments>
      Then it lists "<ids>"
      When I call braid_ready with <arguments>
      Then it lists "<ids>"

      Examples:
        | why                         | flags                     | arguments                        | ids                    |
        | Priority, then age, then id |                           | {}                               | br-c, br-d, br-b, br-a |
        | One label                   | -l api                    | {"labels": ["api"]}              | br-b, br-a             |
        | Every label                 | --label api --label ui    | {"labels": ["api", "ui"]}        | br-a                   |
        | The exact assignee          | --assignee ann            | {"assignee": "ann"}              | br-c, br-a             |
        | The type                    | -t bug                    | {"type": "bug"}                  | br-b, br-a             |
        | Any of the priorities       | --priority 3 --priority 4 | {"priority": [3, 4]}             | br-a                   |
        | Filters combine             | --type bug --priority 1   | {"type": "bug", "priority": [1]} | br-b                   |
        | Nothing matches             | --assignee an             | {"assignee": "an"}               |                        |

    @core @LIST-5
    Scenario Outline: Closed strands are listed only on request
      When I <list>
      Then it lists "<ids>"

      Examples:
        | list                                           | ids                          |
        | run `braid list --all`                         | br-e, br-c, br-d, br-b, br-a |
        | call braid_list with {"all": true}             | br-e, br-c, br-d, br-b, br-a |
        | run `braid list --status closed`               | br-e                         |
        | call braid_list with {"status": "in_progress"} | br-d                         |

    @core @LIST-4
    Scenario Outline: A priority filter out of range is an error
      When I call <tool> with {"priority": [1, <priority>]}
      Then it is an error of either kind

      Examples:
        | tool        | priority |
        | braid_list  | 5        |
        | braid_ready | -1       |

    @extended @LIST-4 @LIST-6 @SEARCH-3 @CLI-2
    Scenario Outline: A query that cannot be meant is refused
      When I <query>
      Then it is refused, saying "<name>"

      Examples:
        | query                                   | name     |
        | run `braid list --priority 5`           | priority |
        | call braid_ready with {"priority": [5]} | priority |
        | run `braid ready --limit 0`             | limit    |
        | call braid_list with {"limit": 0}       | limit    |
        | run `braid search " "`                  | text     |
        | call braid_search with {"text": " "}    | text     |

    @extended @LIST-6 @CMD-16 @VALUE-2
    Scenario Outline: A limit keeps the first strands, and filters are read like other values
      When I <list>
      Then it lists "<ids>"

      Examples:
        | list                                         | ids        |
        | run `braid list --limit 2`                   | br-c, br-d |
        | run `braid ready --limit 1 -t bug --json`    | br-b       |
        | call braid_ready with {"limit": 1}           | br-c       |
        | run `braid list --status In-Progress`        | br-d       |
        | run `braid list -t BUG --priority P3`        | br-a       |
        | call braid_list with {"status": "completed"} | br-e       |

  Rule: Time is not text

    @extended @LIST-2
    Scenario Outline: Creation times compare as instants
      Given a skein with the strands:
        | id   | created_at                |
        | br-a | 2020-01-01T08:00:00-05:00 |
        | br-b | 2020-01-01T12:00:00.5Z    |
        | br-c | 2020-01-01T12:00:00Z      |
        | br-d | 2020-01-01T20:00:00+09:00 |
      When I <list>
      Then it lists "br-d, br-c, br-b, br-a"

      Examples:
        | list             |
        | run `braid list` |
        | call braid_ready |

  Rule: Search finds substrings

    @core @SEARCH-1
    Scenario Outline: Search looks in every text field, and nowhere else
      Given a skein with the strands:
        | id        | title   | description | design | acceptance_criteria | notes  | assignee | external_ref | labels | comment | created_by |
        | br-0needl |         |             |        |                     |        |          |              |        |         |            |
        | br-1      | NEEDLE  |             |        |                     |        |          |              |        |         |            |
        | br-2      |         | a Needle in |        |                     |        |          |              |        |         |            |
        | br-3      |         |             | needle |                     |        |          |              |        |         |            |
        | br-4      |         |             |        | needles             |        |          |              |        |         |            |
        | br-5      |         |             |        |                     | needle |          |              |        |         |            |
        | br-6      |         |             |        |                     |        | needle   |              |        |         |            |
        | br-7      |         |             |        |                     |        |          | gh-needle    |        |         |            |
        | br-8      |         |             |        |                     |        |          |              | needle |         |            |
        | br-9      |         |             |        |                     |        |          |              |        | needle  |            |
        | br-x      | nee dle |             |        |                     |        |          |              |        |         | needle     |
      When I <search>
      Then it lists "br-0needl, br-1, br-2, br-3, br-4, br-5, br-6, br-7, br-8, br-9"

      Examples:
        | search                                  |
        | run `braid search eEdL`                 |
        | call braid_search with {"text": "eEdL"} |

    Scenario Outline: Searching for "<text>"
      Given a skein with the strands:
        | id   | title             | status |
        | br-a | 100% of a_b.c     |        |
        | br-b | 1000 of axbxc     | closed |
        | br-c | ÉCOLE ПРИВЕТ ΟΔΟΣ |        |
      When I run `braid search "<text>" --json`
      Then it lists "<ids>"
      When I call braid_search with {"text": "<text>"}
      Then it lists "<ids>"

      @core @SEARCH-1
      Examples: The text is literal, and closed strands are found
        | text  | ids        |
        | 100%  | br-a       |
        | a_b   | br-a       |
        | b.c   | br-a       |
        | of a  | br-a, br-b |
        | title |            |

      @extended @SEARCH-2
      Examples: Letter case is ignored in every script
        | text   | ids  |
        | école  | br-c |
        | привет | br-c |
        | οδος   | br-c |
