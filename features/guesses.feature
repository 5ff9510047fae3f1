@extended
Feature: Guesses from other trackers

  Background:
    Given a skein with the strands:
      | id   | title | status      | assignee | labels | depends on        |
      | br-a | Alpha |             |          | old    |                   |
      | br-b | Beta  | in_progress | zoe      |        | parent-child:br-c |
      | br-c | Gamma |             |          |        |                   |
      | br-d | Delta | closed      |          |        |                   |

  @GUESS-1
  Scenario Outline: braid <guess>
    Given the file "text" holds "From a file"
    When I run `braid <guess>`
    Then strand "${id}" has <record>

    Examples: Creating
      | guess                                              | record                                                |
      | create --title Dig --body "By hand"                | {"title": "Dig", "description": "By hand"}            |
      | create --title=-dashed -t bug                      | {"title": "-dashed", "issue_type": "bug"}             |
      | new Dig --labels a,b -a zoe                        | {"labels": ["a", "b"], "assignee": "zoe"}             |
      | create Dig --body --title                          | {"title": "Dig", "description": "--title"}            |
      | create -t "Dig deep" -b Now -p1                    | {"title": "Dig deep", "issue_type": "task", "priority": 1} |
      | issue create -t Dig --label a,b --body-file text   | {"title": "Dig", "labels": ["a", "b"], "description": "From a file"} |

    Examples: Changing
      | guess                                              | record                                                |
      | edit br-a --title New --add-label a,b              | {"title": "New", "labels": ["a", "b", "old"]}         |
      | update br-a -s blocked -a zoe                      | {"status": "blocked", "assignee": "zoe"}              |
      | update br-a --claim                                | {"status": "in_progress", "assignee": "tester"}       |
      | issue edit br-a --add-assignee @me                 | {"assignee": "tester"}                                |
      | label add br-a new                                 | {"labels": ["new", "old"]}                            |
      | label remove br-a old                              | {"labels": "(absent)"}                                |
      | assign br-a zoe                                    | {"assignee": "zoe"}                                   |
      | done br-a -r Shipped                               | {"status": "closed", "close_reason": "Shipped"}       |
      | close br-a --comment Shipped                       | {"close_reason": "Shipped"}                           |
      | close br-a --reason "not planned" -c "Too late"    | {"close_reason": "not planned: Too late"}             |
      | reopen br-d -r "Not yet"                           | {"status": "open", "comments": {}}                    |

  @GUESS-1
  Scenario Outline: A comment
    When I run `braid <guess> --json`
    Then the result has {"issue_id": "br-a", "comment": {"text": "Hello"}}

    Examples:
      | guess                     |
      | comments add br-a Hello   |
      | comment add br-a Hello    |
      | comment br-a --body Hello |

  @GUESS-1
  Scenario Outline: braid <guess>
    When I run `braid <guess>`
    Then it lists "<ids>"

    Examples:
      | guess                                | ids                    |
      | list --format json -n 1              | br-a                   |
      | --json ls -n2                        | br-a, br-b             |
      | list --state closed                  | br-d                   |
      | list --state open                    | br-a, br-b, br-c       |
      | issue list --state all --json id,title | br-a, br-b, br-c, br-d |
      | list -s in_progress                  | br-b                   |
      | ready -a zoe                         | br-b                   |
      | list --labels old                    | br-a                   |
      | children br-c                        | br-b                   |
      | stale                                | br-a, br-b, br-c       |
      | stale --days 36500                   |                        |
      | view br-a br-d --json                | br-a, br-d             |

  @GUESS-1
  Scenario: A valid command line keeps its meaning, and the help has no guesses
    When I run `braid create Dig --label a,b -t "user story"`
    Then strand "${id}" has {"labels": ["a,b"], "issue_type": "user story"}
    When I run `braid graph --format dot`
    Then the output contains "digraph"
    When I run `braid --help`
    Then the output avoids "(?m)^  (view|new|edit|done|stale) "
    When I run `braid create --help`
    Then the output lacks "--body"

  @GUESS-2 @GUESS-3
  Scenario Outline: braid <guess> gets a tip
    When I run `braid <guess>`
    Then it exits with 2
    And the diagnostics contain "<tip>"
    And nothing has changed

    Examples:
      | guess                         | tip               |
      | update br-a --labels a        | --add-label       |
      | update br-a --claim -p 0      | braid claim ID    |
      | list --author zoe             | braid log --by    |
      | create "--force is ignored"   | before text       |
      | lsit                          | list              |
      | list --lable a                | --label           |
      | rm br-a                       | braid delete      |
      | issue delete br-a             | need no           |
      | comment br-a -F text          | --file            |

  @GUESS-2
  Scenario Outline: braid <guess> gets no tip
    When I run `braid <guess>`
    Then it exits with 2
    And the diagnostics lack "tip:" and "--deps"

    Examples:
      | guess                    |
      | create Dig --estimate 30 |
      | new Dig --due friday     |
      | close br-a --suggest     |
      | clone                    |
      | unblock br-a             |
