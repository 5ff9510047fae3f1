Feature: Resources and notifications

  Background:
    Given a skein with the strands:
      | id      | status | depends on | description |
      | br-gate |        | br-key     | D           |
      | br-key  |        |            | D           |
      | br-old  | closed |            |             |

  @core @RES-1 @RES-2 @RES-3
  Scenario: The resources are listed
    When I request resources/list
    Then the result at "/resources" includes {"uri": "braid://skein"}
    And the result at "/resources" includes {"uri": "braid://ready"}
    When I request resources/templates/list
    Then the result at "/resourceTemplates" includes {"uriTemplate": "braid://strand/{id}"}

  @core @RES-1
  Scenario: The skein's status tells the truth while offline
    When I read "braid://skein"
    Then the result has:
      """
      {"name": "demo", "id_prefix": "br", "created_at": "(time)", "author": "tester",
       "counts": {"total": 3, "by_status": {"open": 2, "closed": 1}, "ready": 1},
       "connection": {"online": false, "in_sync": null, "offline_reason": "~."}}
      """
    When I call braid_close with {"ids": ["br-key"]}
    And I call braid_delete with {"ids": ["br-old"]}
    And I call braid_create with {"title": "T"}
    And I read "braid://skein"
    Then the result has:
      """
      {"counts": {"total": 3, "by_status": {"open": 2, "closed": 1}, "ready": 2},
       "connection": {"online": false, "in_sync": null}}
      """

  @core @RES-2
  Scenario: The ready queue is whole
    Given 60 strands like {"id": "br-#"}
    When I read "braid://ready"
    Then it lists 61 strands
    And it lists the same as `braid ready`

  @extended @RES-6
  Scenario: The ready queue is brief, and cut only at 4 MiB
    When I read "braid://ready"
    Then the result has {"strands": [{"id": "br-key", "description": "(absent)"}], "total": 1}
    Given 970 strands like {"id": "br-a#", "title": "${4096 x a}"}
    When I read "braid://ready"
    Then the result has {"count": 971, "total": 971}
    Given 30 strands like {"id": "br-b#", "title": "${4096 x a}"}
    When I read "braid://ready"
    Then the result has {"total": 1001}
    And the output is under 4194305 bytes

  @core @RES-3
  Scenario Outline: A strand is read by its id or a fragment
    When I read "braid://strand/<id>"
    Then the result has {"id": "br-gate", "description": "D", "dependencies": "(any)"}

    Examples:
      | id      |
      | br-gate |
      | gat     |

  @core @RES-4
  Scenario Outline: A read is JSON
    When I read "<uri>"
    Then the reply has {"result": {"contents": [{"uri": "<uri>", "mimeType": "application/json"}]}}

    Examples:
      | uri                    |
      | braid://skein          |
      | braid://ready          |
      | braid://strand/br-gate |

  @extended @RES-9
  Scenario Outline: A resource that does not exist is an error
    Given a server started as `braid mcp`, speaking <revision>
    When I read "<uri>"
    Then it is a protocol error
    And the reply has {"error": {"code": <code>}}

    Examples:
      | revision   | uri                    | code   |
      | 2025-11-25 | braid://strand/br-none | -32002 |
      | 2025-11-25 | braid://nothing        | -32002 |
      | 2026-07-28 | braid://strand/br-none | -32602 |

  Scenario Outline: Each subscription hears that a blocker closed
    Given a server started as `braid mcp <flags>`, speaking <revision>
    And I have subscribed to "braid://ready"
    And I have subscribed to "braid://skein"
    And I have subscribed to "braid://strand/key"
    When I <close>
    Then I am notified, and "braid://ready" has {"strands": [{"id": "br-gate"}]}
    And I am notified, and "braid://skein" has {"counts": {"by_status": {"closed": 2}}}
    And I am notified, and "braid://strand/key" has {"status": "closed"}

    @core @RES-5
    Examples:
      | revision   | flags | close                                     |
      | 2025-11-25 |       | call braid_close with {"ids": ["br-key"]} |

    @extended @RES-7
    Examples:
      | revision   | flags | close                                     |
      | 2026-07-28 |       | call braid_close with {"ids": ["br-key"]} |

    @extended @RES-8
    Examples:
      | revision   | flags       | close                    |
      | 2025-11-25 | --read-only | run `braid close br-key` |
      | 2026-07-28 |             | run `braid close br-key` |

  Scenario Outline: Only live subscriptions are notified
    Given a server started as `braid mcp`, speaking <revision>
    And I have subscribed to "braid://skein"
    And I have subscribed to "braid://ready"
    And I have unsubscribed from "braid://skein"
    When I call braid_close with {"ids": ["br-key"]}
    Then I am notified, and "braid://ready" has {"strands": [{"id": "br-gate"}]}
    When I call braid_close with {"ids": ["br-gate"]}
    Then I am notified, and "braid://ready" has {"count": 0}
    And I have had at most 0 notices of "braid://skein"
    And I have had at most 0 notices of "braid://strand/br-key"

    @core @RES-5
    Examples:
      | revision   |
      | 2025-11-25 |

    @extended @RES-7
    Examples:
      | revision   |
      | 2026-07-28 |

  @core @RES-5
  Scenario: Any change notifies every subscription, even one to another strand
    Given I have subscribed to "braid://strand/br-old"
    When I call braid_comment with {"id": "br-key", "text": "Hi"}
    Then I am notified, and "braid://strand/br-old" has {"status": "closed"}

  @core @RES-5
  Scenario: A strand that does not exist yet can be subscribed to
    Given the file "in.jsonl" holds '{"id": "br-new", "title": "T", "status": "open"}'
    And I have subscribed to "braid://strand/br-new"
    When I call braid_import with {"jsonl": "${file:in.jsonl}"}
    Then I am notified, and "braid://strand/br-new" has {"title": "T"}

  @core @RES-5
  Scenario: A burst of changes is coalesced
    Given 40 strands like {"id": "br-#"}
    And I have subscribed to "braid://skein"
    When I call braid_delete with {"ids": [${39 x "br-#",} "br-40"]}
    Then I am notified, and "braid://skein" has {"counts": {"total": 3}}
    And I have had at most 10 notices of "braid://skein"

  @extended @RES-8
  Scenario: A subscriber hears that its strand was deleted
    Given I have subscribed to "braid://strand/br-gate"
    When I run `braid delete br-gate`
    Then I am notified, and "braid://strand/br-gate" is gone

  @extended @RES-8
  Scenario Outline: A deferral that wakes is announced
    Given a server started as `braid mcp`, speaking <revision>
    And I have subscribed to "braid://ready"
    When I <defer>
    Then I am notified, and "braid://ready" has {"strands": [{"id": "br-key", "status": "deferred"}]}

    Examples:
      | revision   | defer                                                           |
      | 2025-11-25 | call braid_defer with {"ids": ["br-key"], "until": "${now+2s}"} |
      | 2026-07-28 | run `braid defer br-key --until ${now+2s}`                      |
