Feature: Naming a strand

  Background:
    Given a skein with the strands:
      | id        |
      | br-gate   |
      | br-gate-2 |
      | br-fence  |

  @core @ID-1
  Scenario Outline: An exact id wins, and else one substring is enough
    When I run `braid show <given> --json`
    Then the result has {"id": "<id>"}
    When I call braid_show with {"id": "<given>"}
    Then the result has {"id": "<id>"}

    Examples:
      | given   | id        |
      | br-gate | br-gate   |
      | enc     | br-fence  |
      | te-2    | br-gate-2 |

  @core @ID-1
  Scenario: Writes resolve fragments too, and store whole ids
    When I run `braid dep add enc te-2`
    Then the output is "br-fence: br-gate-2:blocks"
    When I call braid_create with {"title": "T", "deps": ["related:enc"]}
    Then the result has {"dependencies": {"br-fence:related": {"depends_on_id": "br-fence"}}}

  @core @ID-2
  Scenario Outline: No match and several matches are refused
    When I <act>
    Then it is refused, saying <message>

    Examples:
      | act                                                 | message                                 |
      | run `braid show wall`                               | "no issue matching", "wall"             |
      | run `braid show f_nce`                              | "no issue matching"                     |
      | call braid_comment with {"id": "wall", "text": "x"} | "no issue matching", "wall"             |
      | run `braid close gate`                              | "ambiguous id", "br-gate-2"             |
      | call braid_show with {"id": "br-"}                  | "ambiguous id", "br-gate-2", "br-fence" |

  @extended @ID-3
  Scenario Outline: At most ten candidates are named
    Given 30 strands like {"id": "br-many#"}
    When I <show>
    Then it is refused, saying "ambiguous id"
    And the diagnostics match "br-many[0-9]"
    But the diagnostics avoid "(?s)(br-many[0-9].*){11}"

    Examples:
      | show                                |
      | run `braid show many`               |
      | call braid_show with {"id": "many"} |

  @extended @ID-4
  Scenario Outline: An empty id does not match the only strand
    Given I have run `braid delete br-gate br-gate-2`
    When I <act>
    Then it is refused

    Examples:
      | act                                 |
      | run `braid close ""`                |
      | call braid_show with {"id": ""}     |
      | call braid_close with {"ids": [""]} |

  @extended @ID-5
  Scenario Outline: A deleted id never falls through to a longer one
    Given I have run `braid delete br-gate`
    When I <act>
    Then it is refused, saying "no issue matching" and "was deleted"

    Examples:
      | act                                         |
      | run `braid show br-gate`                    |
      | run `braid dep add br-fence br-gate`        |
      | call braid_delete with {"ids": ["br-gate"]} |
