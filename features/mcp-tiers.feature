Feature: Capability tiers

  Background:
    Given a skein with the strands:
      | id        | status   | depends on |
      | br-a      |          | br-b       |
      | br-b      |          |            |
      | br-closed | closed   |            |
      | br-parked | deferred |            |

  Scenario Outline: Each tier serves its own tools
    When I start `braid mcp --read-only`, speaking <revision>
    Then it serves exactly the 9 tools "ready, blocked, list, show, search, dep_list, dep_tree, dep_cycles, export"
    When I start `braid mcp`, speaking <revision>
    Then it serves exactly the 18 tools "ready, blocked, list, show, search, dep_list, dep_tree, dep_cycles, export, create, update, close, reopen, defer, undefer, comment, dep_add, dep_remove"
    When I start `braid mcp --enable-destructive`, speaking <revision>
    Then it serves exactly the 20 tools "ready, blocked, list, show, search, dep_list, dep_tree, dep_cycles, export, create, update, close, reopen, defer, undefer, comment, dep_add, dep_remove, delete, import"

    @core @TIER-1
    Examples:
      | revision   |
      | 2025-11-25 |

    @extended @TIER-1 @MCP-4
    Examples:
      | revision   |
      | 2026-07-28 |

  @core @TIER-4
  Scenario: The hints are honest
    Then the tools declare:
      | tools                                                                      | readOnlyHint | destructiveHint | idempotentHint | openWorldHint |
      | ready, blocked, list, show, search, dep_list, dep_tree, dep_cycles, export | true         | false           | true           | false         |
      | create, comment                                                            | false        | false           | false          | false         |
      | update, close, reopen, defer, undefer, dep_add, dep_remove                 | false        | false           |                | false         |
      | delete, import                                                             | false        | true            |                | false         |

  @extended @TIER-6
  Scenario: Mutations that can be repeated say so
    Then the tools declare:
      | tools                                                              | idempotentHint |
      | close, reopen, defer, undefer, dep_add, dep_remove, delete, import | true           |
      | update                                                             | false          |

  @core @TIER-1
  Scenario: The flags exclude each other
    When I run `braid mcp --read-only --enable-destructive`
    Then it exits with 2

  @core @TIER-2
  Scenario Outline: A call is refused below its tier, and works in it
    Given the file "in.jsonl" holds '{"id": "br-n", "title": "T", "status": "open"}'
    And a server started as `braid mcp <below>`
    When I call braid_<tool> with <arguments>
    Then it is refused
    Given a server started as `braid mcp <tier>`
    When I call braid_<tool> with <arguments>
    Then it succeeds

    Examples:
      | tool       | arguments                             | below       | tier                 |
      | create     | {"title": "T"}                        | --read-only |                      |
      | update     | {"id": "br-a", "title": "T"}          | --read-only |                      |
      | close      | {"ids": ["br-a"]}                     | --read-only |                      |
      | reopen     | {"ids": ["br-closed"]}                | --read-only |                      |
      | defer      | {"ids": ["br-a"]}                     | --read-only |                      |
      | undefer    | {"ids": ["br-parked"]}                | --read-only |                      |
      | comment    | {"id": "br-a", "text": "Hi"}          | --read-only |                      |
      | dep_add    | {"id": "br-a", "target": "br-closed"} | --read-only |                      |
      | dep_remove | {"id": "br-a", "target": "br-b"}      | --read-only |                      |
      | delete     | {"ids": ["br-a"]}                     | --read-only | --enable-destructive |
      | delete     | {"ids": ["br-a"], "force": true}      |             | --enable-destructive |
      | import     | {"jsonl": "${file:in.jsonl}"}         | --read-only | --enable-destructive |
      | import     | {"jsonl": "${file:in.jsonl}"}         |             | --enable-destructive |

  @core @TIER-1
  Scenario: A read-only server answers every query
    Given a server started as `braid mcp --read-only`
    When I call braid_ready
    And I call braid_blocked
    And I call braid_list
    And I call braid_show with {"id": "br-a"}
    And I call braid_search with {"text": "br"}
    And I call braid_dep_list with {"id": "br-a"}
    And I call braid_dep_tree with {"id": "br-a"}
    And I call braid_dep_cycles
    And I call braid_export
    Then it returns the whole export

  @extended @TIER-2 @TIER-5 @MCP-4
  Scenario Outline: The refusal names the flag, whatever the arguments
    Given a server started as `braid mcp <flags>`, speaking <revision>
    When I call <call>
    Then it is refused, saying "<flag>"

    Examples:
      | flags       | revision   | call                                               | flag                 |
      | --read-only | 2025-11-25 | braid_create with {"title": "T"}                   | --read-only          |
      | --read-only | 2026-07-28 | braid_close with {"ids": ["br-a"]}                 | --read-only          |
      | --read-only | 2025-11-25 | braid_update with {"nonsense": 1}                  | --read-only          |
      | --read-only | 2026-07-28 | braid_delete with {"ids": ["br-a"]}                | --enable-destructive |
      |             | 2026-07-28 | braid_delete with {"ids": ["br-a"]}                | --enable-destructive |
      |             | 2025-11-25 | braid_import with {"jsonl": "{}", "dry_run": true} | --enable-destructive |

  Scenario Outline: What an operator decides is never a tool
    Given a server started as `braid mcp <flags>`
    When I call braid_secret
    Then it is an error of either kind
    When I call braid_init
    Then it is an error of either kind
    When I call braid_rotate
    Then it is an error of either kind
    When I call braid_sync
    Then it is an error of either kind

    @core @TIER-3
    Examples:
      | flags                |
      | --read-only          |
      |                      |
      | --enable-destructive |

    @extended @TIER-3
    Examples:
      | flags                           |
      | --enable-destructive --extended |

  @core @TIER-2
  Scenario Outline: Another spelling does not pass the gate
    Given a server started as `braid mcp`
    When I call <tool> with {"ids": ["br-a"]}
    Then it is an error of either kind

    Examples:
      | tool         |
      | delete       |
      | BRAID_DELETE |
