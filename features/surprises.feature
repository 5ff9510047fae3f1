@extended
Feature: No surprising success is silent

  Background:
    Given a skein with the strands:
      | id        | description | labels | status  | depends on           |
      | br-a      | Kept        | ui     |         |                      |
      | br-b      |             |        |         | br-a                 |
      | br-epic   |             |        |         |                      |
      | br-child  |             |        |         | parent-child:br-epic |
      | br-done   |             |        | closed  |                      |
      | br-marked |             |        | blocked |                      |

  @CLI-8
  Scenario Outline: Blank input wipes nothing
    Given the file "blank" holds " "
    When I run `braid update br-a <flag>`
    Then it is refused, saying "blank"
    When I run `braid update br-a -p 0 <flag>`
    Then the diagnostics contain "blank"
    And strand "br-a" has {"description": "Kept", "priority": 0}

    Examples:
      | flag                     |
      | --description-file -     |
      | --description-file blank |
      | --description=-          |

  @CLI-8
  Scenario Outline: A lone dash for prose is stdin
    When I run `braid <command>` with the input:
      """
      From the pipe
      """
    Then the export contains "From the pipe"

    Examples:
      | command                      |
      | update br-a --description=-  |
      | update br-a --append-notes - |
      | create T --design -          |
      | comment br-a -               |
      | close br-a --reason -        |

  @VALUE-5
  Scenario Outline: A synonym of closed closes
    When I <update>
    Then strand "br-a" has {"status": "closed", "closed_at": "(time)"}
    And the ready strands are "br-b, br-child, br-epic"
    When I run `braid list --status done`
    Then it lists "br-a, br-done"

    Examples:
      | update                                                      |
      | run `braid update br-a --status done`                       |
      | call braid_update with {"id": "br-a", "status": "Finished"} |

  @VALUE-5
  Scenario Outline: A synonym of an edge type means that type
    When I <add>
    Then the export contains '"br-marked:<type>"'

    Examples:
      | add                                                                               | type         |
      | run `braid dep add br-a br-marked -t blocked-by`                                  | blocks       |
      | run `braid create T --deps depends_on:br-marked`                                  | blocks       |
      | call braid_dep_add with {"id": "br-a", "target": "br-marked", "type": "child-of"} | parent-child |

  @VALUE-5
  Scenario: An edge is removed by the word that made it
    When I run `braid dep remove br-b br-a -t blocked-by`
    Then strand "br-b" has {"dependencies": "(absent)"}

  @WARN-1
  Scenario Outline: It warns <what>
    When I run `braid <command>`
    Then the diagnostics match "(?m)^warning: .*<warning>"

    Examples:
      | what                         | command                                        | warning                  |
      | of a comma in a label        | create T -l a,b                                | one label                |
      | of a comma in a label        | update br-a --add-label a,b                    | one label                |
      | of a comma in a filter       | list -l ui,api                                 | one label                |
      | of a label that is not there | update br-a --remove-label api                 | no label                 |
      | of a second parent           | dep add br-child br-a -t parent-child          | 2 parents                |
      | of a second parent           | create T --parent br-a --deps child-of:br-epic | 2 parents                |
      | of a closed parent           | create T --parent br-done                      | br-done, which is closed |
      | of closing blocked work      | close br-b                                     | still blocked by br-a    |
      | of closing blocked work      | update br-b --status closed                    | still blocked by br-a    |
      | of starting blocked work     | update br-b --status in_progress               | still blocked by br-a    |
      | of emptied prose             | update br-a -d ""                              | is now empty             |
      | of a deferral that is over   | defer br-a --until 2001-01-01                  | has passed               |
      | of an unknown type           | create T -t enhancement                        | word is feature          |
      | of the right spelling        | update br-a --status resolved                  | word is closed           |
      | of the right spelling        | dep add br-a br-epic -t needs                  | word is blocks           |
      | of work marked blocked       | blocked                                        | 1 strand with the status |

  @WARN-1
  Scenario Outline: It warns of a name that will not match what was meant
    When I run `braid <command>`
    Then the diagnostics match "(?m)^warning: .*<warning>"

    Examples:
      | command                       | warning       |
      | update br-a --assignee none   | is now a name |
      | create T --assignee null      | is now a name |
      | update br-a --assignee "zoe " | white space   |
      | update br-a --add-label " x " | white space   |

  @WARN-1
  Scenario Outline: It warns of a change that undoes or holds up an earlier one
    Given I have run `braid <earlier>`
    When I run `braid <command>`
    Then the diagnostics match "(?m)^warning: .*<warning>"

    Examples:
      | earlier                | command         | warning                  |
      | defer br-a --until 2d  | defer br-a      | no longer wakes          |
      | close br-child br-epic | reopen br-child | br-epic, which is closed |

  @WARN-1
  Scenario: Blocking another's work warns, and so does renewing the claim on it
    Given I have run `braid claim br-child`
    And the variable BRAID_AUTHOR is "zoe"
    When I run `braid dep add br-child br-a`
    Then the diagnostics contain "tester is at work"
    Given the variable BRAID_AUTHOR is "tester"
    When I run `braid claim br-child --renew`
    Then the diagnostics contain "blocked by br-a"

  @VALUE-6
  Scenario Outline: A blank assignee is no assignee
    When I run `braid <command> --assignee " " --json`
    Then the result has {"assignee": "(absent)"}

    Examples:
      | command     |
      | create T    |
      | update br-a |

  @WARN-1 @TOOL-3
  Scenario Outline: The warnings are in a tool's result
    When I call <call>
    Then the result has {"warnings": ["~<warning>"]}

    Examples:
      | call                                                                            | warning       |
      | braid_create with {"title": "T", "labels": ["a,b"]}                             | one label     |
      | braid_update with {"id": "br-a", "description": "-"}                            | lone dash     |
      | braid_close with {"ids": ["br-b"]}                                              | still blocked |
      | braid_dep_add with {"id": "br-child", "target": "br-a", "type": "parent-child"} | 2 parents     |
      | braid_blocked                                                                   | status        |

  @WARN-1
  Scenario Outline: What is plainly meant brings no warning
    When I call <call>
    Then the result has {"warnings": "(absent)"}

    Examples:
      | call                                                       |
      | braid_close with {"ids": ["br-b", "br-a"]}                 |
      | braid_update with {"id": "br-a", "clear": ["description"]} |
      | braid_create with {"title": "T", "parent": "br-epic"}      |
      | braid_update with {"id": "br-a", "status": "in_progress"}  |

  @WARN-1
  Scenario: Work that was taken by hand warns the next who takes it, and whoever puts it back
    Given I have run `braid update br-a --status in_progress`
    When I run `braid update br-a --status in_progress`
    Then the diagnostics contain "in progress already"
    Given I have run `braid update br-a --assignee tester`
    When I run `braid defer br-a`
    Then the diagnostics contain "stays assigned"

  @WARN-1
  Scenario: A mistyped filter does not pass for an empty queue
    When I run `braid claim -t bgu`
    Then it exits with 3
    And the diagnostics contain "matches nothing"

  @WARN-2
  Scenario Outline: A change to another's claim names the holder
    Given I have run `braid claim br-child`
    And the variable BRAID_AUTHOR is "zoe"
    When I <change>
    Then the diagnostics contain "held by tester"

    Examples:
      | change                                                             |
      | run `braid update br-child --status in_progress`                   |
      | run `braid update br-child --status in_progress --assignee zoe`    |
      | run `braid close br-child`                                         |
      | run `braid defer br-child`                                         |
      | run `braid delete br-child`                                        |
      | call braid_update with {"id": "br-child", "status": "in_progress"} |
