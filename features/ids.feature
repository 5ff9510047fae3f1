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

  @extended @ID-6
  Scenario Outline: A whole id is found however it is capitalised
    Given the strands:
      | id       |
      | OPS-Éa7  |
      | OPS-ΟΔΟΣ |
    When I run `braid close <given>`
    Then the output is "<id>"

    Examples:
      | given    | id       |
      | BR-GATE  | br-gate  |
      | ops-éa7  | OPS-Éa7  |
      | ops-οδος | OPS-ΟΔΟΣ |

  @extended @ID-6
  Scenario: Ids that differ only in letter case need their own spelling
    Given the strands:
      | id      |
      | BR-GATE |
    When I run `braid close Br-Gate`
    Then it is refused, saying "ambiguous id"
    When I run `braid close BR-GATE`
    Then the output is "BR-GATE"

  @extended @ID-6
  Scenario Outline: No spelling of a deleted id falls through to a longer one
    Given I have run `braid delete br-gate`
    When I run `braid close <given>`
    Then it is refused, saying "no issue matching" and "was deleted"

    Examples:
      | given   |
      | gate    |
      | BR-GATE |

  @extended @ID-6 @HISTORY-4 @PLAN-2
  Scenario: Commands that want a whole id take it in any letter case too
    Given I have run `braid delete br-gate`
    When I run `braid history BR-GATE --json`
    Then the result has {"id": "br-gate"}
    When I run `braid plan -` with the input:
      """
      {"strands": [{"key": "a", "title": "A", "blocked_by": ["BR-FENCE"]}]}
      """
    Then the export contains '"br-fence:blocks"'

  Rule: A fragment never stands for a strand that was not meant

    Background:
      Given the strands:
        | id             | depends on |
        | zq-12          |            |
        | zq-k7          |            |
        | zq-k7.1        |            |
        | zq-m3.14       | zq-48      |
        | zq-brook-001   |            |
        | zq-fixed-width |            |
        | zq-x7d2950q    |            |
        | zq-auth-config |            |
        | zq-wip8        |            |
        | zq-plum42ab    |            |

    @extended @ID-7
    Scenario Outline: An id that is not there does not name a longer one
      When I <act>
      Then it is refused, saying "no issue matching"

      Examples:
        | act                                                 |
        | run `braid close zq-1`                              |
        | run `braid close zq-m3`                             |
        | run `braid close m3.1`                              |
        | run `braid create T --parent zq-m3`                 |
        | run `braid dep remove zq-m3.14 zq-4`                |
        | call braid_comment with {"id": "zq-1", "text": "x"} |

    @extended @ID-8
    Scenario Outline: A stray word is not taken for an id
      When I <act>
      Then it is refused, saying "no issue matching" and "<holder>"

      Examples:
        | act                                            | holder         |
        | run `braid close zq-12 ok`                     | zq-brook-001   |
        | run `braid close ok zq-12`                     | zq-brook-001   |
        | run `braid close k7 ok`                        | zq-brook-001   |
        | run `braid close zq-12 fixed`                  | zq-fixed-width |
        | run `braid close zq-12 config`                 | zq-auth-config |
        | run `braid close zq-12 wip`                    | zq-wip8        |
        | run `braid defer zq-12 7d`                     | zq-x7d2950q    |
        | call braid_close with {"ids": ["zq-12", "ok"]} | zq-brook-001   |

    @extended @ID-7 @ID-8
    Scenario Outline: Honest abbreviations work
      When I run `braid close <given>`
      Then the output matches "^<ids>\s*$"

      Examples:
        | given         | ids                          |
        | k7            | zq-k7                        |
        | k7.1          | zq-k7.1                      |
        | zq-x7d29      | zq-x7d2950q                  |
        | zq-k7 12      | zq-k7\nzq-12                 |
        | zq-12 x7d     | zq-12\nzq-x7d2950q           |
        | zq-12 d295    | zq-12\nzq-x7d2950q           |
        | zq-12 ook-001 | zq-12\nzq-brook-001          |
        | roo fixed     | zq-brook-001\nzq-fixed-width |

    @extended @ID-8
    Scenario: Letters that are taken for an id are pointed out
      When I run `braid close zq-12 plum`
      Then the diagnostics contain "taken as" and "zq-plum42ab"

    @extended @ID-9
    Scenario Outline: A match that may be chance is pointed out
      When I call braid_close with {"ids": ["<given>"]}
      Then the result has {"warnings": <warnings>}

      Examples:
        | given   | warnings                          |
        | ok      | ["~taken as the id zq-brook-001"] |
        | zq-wip  | ["~taken as the id zq-wip8"]      |
        | brook   | "(absent)"                        |
        | zq-x7d2 | "(absent)"                        |
        | wip8    | "(absent)"                        |

    @extended @ID-7
    Scenario: An id that does not count still makes another ambiguous
      Given the strands:
        | id     |
        | zq-1k3 |
      When I run `braid close zq-1`
      Then it is refused, saying "ambiguous id"

    @extended @ID-6
    Scenario Outline: A tombstone's id names no other strand
      Given the file "in.jsonl" holds:
        """
        {"id": "zq-meo", "status": "tombstone"}
        {"id": "zq-meoq", "title": "T"}
        {"id": "zq-abcd1234", "status": "tombstone"}
        {"id": "zq-abcd1234.1", "title": "T"}
        """
      And I have run `braid import in.jsonl`
      When I run `braid close <given>`
      Then it is refused, saying "no issue matching" and "was deleted"

      Examples:
        | given   |
        | zq-meo  |
        | meo     |
        | zq-abcd |
