Feature: A strand's life

  Background:
    Given a skein with the strands:
      | id       | status   | labels    | notes | depends on           | closed_at            | close_reason | defer_until          |
      | br-plain |          | keep, old | First |                      |                      |              |                      |
      | br-epic  |          |           |       |                      |                      |              |                      |
      | br-child |          |           |       | parent-child:br-epic |                      |              |                      |
      | br-done  | closed   |           |       | parent-child:br-epic | 2020-02-01T00:00:00Z | Shipped      |                      |
      | br-later | deferred |           |       |                      |                      |              | 2999-01-01T00:00:00Z |

  @core @LIFE-1 @REC-7 @CMD-6 @TOOL-1
  Scenario Outline: An update changes the given fields
    When I <update>
    Then strand "${id}" is:
      """
      {"id": "br-plain", "title": "T", "description": "D", "design": "G", "acceptance_criteria": "C", "notes": "N",
       "status": "blocked", "priority": 4, "issue_type": "chore", "assignee": "ann", "external_ref": "gh-7",
       "created_at": "2020-01-01T00:00:00Z", "created_by": "founder", "updated_at": "(time)", "labels": ["a", "keep", "z"]}
      """

    Examples:
      | update |
      | run `braid update br-plain --title T -d D --design G --acceptance-criteria C --notes N --status blocked -p 4 -t chore --assignee ann --external-ref gh-7 --add-label z --add-label a --remove-label old` |
      | call braid_update with {"id": "br-plain", "title": "T", "description": "D", "design": "G", "acceptance_criteria": "C", "notes": "N", "status": "blocked", "priority": 4, "type": "chore", "assignee": "ann", "external_ref": "gh-7", "add_labels": ["z", "a"], "remove_labels": ["old"]} |

  @core @LIFE-1 @REC-1 @CMD-6
  Scenario: An update leaves the other fields, and drops an emptied collection
    When I run `braid update br-plain --remove-label keep --remove-label old --json`
    Then the result has {"title": "Untitled", "notes": "First", "status": "open", "labels": "(absent)"}

  @core @LIFE-2
  Scenario Outline: Closing sets the closing fields, and reopening clears them
    When I <close>
    Then strand "br-plain" has {"status": "closed", "closed_at": "(time)", "close_reason": "Fixed"}
    When I <reopen>
    Then strand "br-plain" has {"status": "open", "closed_at": "(absent)", "close_reason": "(absent)"}

    Examples:
      | close                                                          | reopen                                       |
      | run `braid close br-plain --reason Fixed`                      | run `braid reopen br-plain`                  |
      | call braid_close with {"ids": ["br-plain"], "reason": "Fixed"} | call braid_reopen with {"ids": ["br-plain"]} |

  Scenario Outline: A parent does not close over an open child
    When I <close>
    Then it is refused, saying "open children"

    @core @LIFE-3
    Examples:
      | close                                                  |
      | run `braid close br-plain br-epic`                     |
      | call braid_close with {"ids": ["br-plain", "br-epic"]} |

    @extended @LIFE-7
    Examples:
      | close                                                           |
      | run `braid update br-epic --status closed`                      |
      | call braid_update with {"id": "br-epic", "status": "completed"} |

  @core @LIFE-3
  Scenario Outline: A parent closes with its children, or by force
    When I <close>
    Then strand "br-epic" has {"status": "closed"}
    And strand "br-child" has {"status": "<child>"}

    Examples:
      | close                                                     | child  |
      | run `braid close br-epic br-child`                        | closed |
      | call braid_close with {"ids": ["br-epic", "br-child"]}    | closed |
      | run `braid close br-epic --force`                         | open   |
      | call braid_close with {"ids": ["br-epic"], "force": true} | open   |

  @core @LIFE-4
  Scenario Outline: Deferring puts a strand to sleep
    When I <defer>
    Then strand "br-plain" has {"status": "deferred", "defer_until": "<until>"}
    And the ready strands are "br-child, br-epic"

    Examples:
      | defer                                                              | until                       |
      | run `braid defer br-plain`                                         | (absent)                    |
      | run `braid defer br-plain --until 2998-07-01`                      | 2998-07-01T00:00:00.000000Z |
      | run `braid defer br-plain --until 2998-07-01T11:00:00+02:00`       | 2998-07-01T09:00:00.000000Z |
      | call braid_defer with {"ids": ["br-plain"], "until": "2998-07-01"} | 2998-07-01T00:00:00.000000Z |

  @core @LIFE-4
  Scenario Outline: A span counts from now
    When I call braid_defer with {"ids": ["br-plain"], "until": "<span>"}
    Then the time at "/deferred/0/defer_until" lies between "${now+<least>}" and "${now+<most>}"

    Examples:
      | span | least | most |
      | 36h  | 35h   | 37h  |
      | 7d   | 167h  | 169h |
      | 2w   | 335h  | 337h |

  @core @LIFE-4 @LIFE-5
  Scenario Outline: Deferring and undeferring refuse what makes no sense
    When I <act>
    Then it is refused, saying "<message>"

    Examples:
      | act                                                                | message      |
      | run `braid defer br-done`                                          | reopen       |
      | call braid_defer with {"ids": ["br-done"]}                         | reopen       |
      | run `braid defer br-plain --until soonish`                         | soonish      |
      | call braid_defer with {"ids": ["br-plain"], "until": "2030-13-01"} | 2030-13-01   |
      | run `braid undefer br-plain`                                       | not deferred |
      | call braid_undefer with {"ids": ["br-plain"]}                      | not deferred |

  @core @LIFE-5
  Scenario Outline: Leaving the deferred status clears the date
    When I <act>
    Then strand "br-later" has {"status": "<status>", "defer_until": "(absent)"}

    Examples:
      | act                                                         | status      |
      | run `braid undefer br-later`                                | open        |
      | call braid_undefer with {"ids": ["br-later"]}               | open        |
      | run `braid close br-later`                                  | closed      |
      | run `braid update br-later --status in_progress`            | in_progress |
      | call braid_update with {"id": "br-later", "status": "open"} | open        |

  @core @LIFE-6
  Scenario Outline: A strand that others point at is deleted only by force
    When I <delete>
    Then it is refused, saying "br-child"
    When I <force>
    Then the skein holds "br-child, br-done, br-later, br-plain"
    And strand "br-child" has {"dependencies": {"br-epic:parent-child": "(any)"}}

    Examples:
      | delete                                      | force                                                      |
      | run `braid delete br-epic`                  | run `braid delete br-epic --force`                         |
      | call braid_delete with {"ids": ["br-epic"]} | call braid_delete with {"ids": ["br-epic"], "force": true} |

  @extended @LIFE-11
  Scenario: Strands that go together need no force
    When I run `braid delete br-epic br-child br-done`
    Then the skein holds "br-later, br-plain"

  @extended @LIFE-7 @VALUE-2
  Scenario Outline: Updating the status keeps the closing fields true
    When I <update>
    Then strand "${id}" has <fields>

    Examples:
      | update                                                           | fields                                                                     |
      | run `braid update br-plain --status closed`                      | {"status": "closed", "closed_at": "(time)"}                                |
      | call braid_update with {"id": "br-plain", "status": "completed"} | {"status": "closed", "closed_at": "(time)"}                                |
      | run `braid update br-done --status open`                         | {"status": "open", "closed_at": "(absent)", "close_reason": "(absent)"}    |
      | call braid_update with {"id": "br-done", "status": "blocked"}    | {"status": "blocked", "closed_at": "(absent)", "close_reason": "(absent)"} |

  @extended @LIFE-8
  Scenario Outline: Closing twice changes nothing
    When I <close>
    Then nothing has changed

    Examples:
      | close                                                         |
      | run `braid close br-done`                                     |
      | call braid_close with {"ids": ["br-done"], "reason": "Again"} |

  @extended @LIFE-9
  Scenario Outline: An update must name a change
    When I <update>
    Then it is refused

    Examples:
      | update                                    |
      | run `braid update br-plain`               |
      | call braid_update with {"id": "br-plain"} |

  @extended @LIFE-10 @CMD-16 @TOOL-4
  Scenario Outline: Notes can be appended
    When I <append>
    Then strand "br-plain" has {"notes": "First\nMore"}
    When I <start>
    Then strand "br-epic" has {"notes": "More"}

    Examples:
      | append                                                            | start                                                            |
      | run `braid update br-plain --append-notes More`                   | run `braid update br-epic --append-notes More`                   |
      | call braid_update with {"id": "br-plain", "append_notes": "More"} | call braid_update with {"id": "br-epic", "append_notes": "More"} |
