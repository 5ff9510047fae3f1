@extended
Feature: The extended tools

  Background:
    Given a skein with the strands:
      | id      | status      | assignee | depends on |
      | br-a    |             |          | br-b       |
      | br-b    |             |          |            |
      | br-mine | in_progress | tester   |            |

  @EXT-1
  Scenario Outline: Each tier gains its own
    When I start `braid mcp --extended --read-only`, speaking <revision>
    Then it serves exactly the 16 tools "ready, blocked, list, show, search, dep_list, dep_tree, dep_cycles, export, history, wait, prime, why, log, find, labels"
    When I start `braid mcp --extended`, speaking <revision>
    Then it serves exactly the 31 tools "ready, blocked, list, show, search, dep_list, dep_tree, dep_cycles, export, history, wait, prime, why, log, find, labels, create, update, close, reopen, defer, undefer, comment, dep_add, dep_remove, claim, release, plan, restore, remember, forget"
    When I start `braid mcp --extended --enable-destructive`, speaking <revision>
    Then it serves exactly the 33 tools "ready, blocked, list, show, search, dep_list, dep_tree, dep_cycles, export, history, wait, prime, why, log, find, labels, create, update, close, reopen, defer, undefer, comment, dep_add, dep_remove, claim, release, plan, restore, remember, forget, delete, import"

    Examples:
      | revision   |
      | 2025-11-25 |
      | 2026-07-28 |

  @EXT-1 @EXT-2 @TIER-2 @TIER-5
  Scenario Outline: A mutation needs the flag, and a server that may write
    Given I have run `braid history br-a --json`
    And I keep "/changes/0/version" as first
    And I have run `braid update br-a --title Changed`
    And a server started as `braid mcp --enable-destructive`
    When I call braid_<tool> with <arguments>
    Then it is refused, saying "--extended"
    Given a server started as `braid mcp --extended --read-only`
    When I call braid_<tool> with <arguments>
    Then it is refused, saying "--read-only"
    Given a server started as `braid mcp --extended`
    When I call braid_<tool> with <arguments>
    Then the result has {<result>, "sync": "offline"}
    And the text block repeats the result

    Examples:
      | tool    | arguments                                 | result                                            |
      | claim   | {"lease": "none"}                         | "strand": {"id": "br-b"}, "lease_until": "(absent)"     |
      | release | {"ids": ["br-mine"]}                      | "released": [{"id": "br-mine", "status": "open"}] |
      | plan    | {"strands": [{"key": "k", "title": "T"}]} | "ids": {"k": "~^br-"}                             |
      | restore | {"id": "br-a", "to": "${first}"}          | "id": "br-a", "title": "Untitled"                 |
      | remember | {"text": "A fact"}                       | "title": "A fact", "issue_type": "memory"         |

  @EXT-1 @EXT-2
  Scenario Outline: A query needs only the flag
    Given a server started as `braid mcp --enable-destructive`
    When I call braid_<tool> with <arguments>
    Then it is refused, saying "--extended"
    Given a server started as `braid mcp --extended --read-only`
    When I call braid_<tool> with <arguments>
    Then the result has <result>
    And nothing has changed

    Examples:
      | tool    | arguments      | result                                            |
      | history | {"id": "br-a"} | {"id": "br-a", "changes": [{"event": "created"}]} |
      | wait    | {}             | {"timed_out": false, "strands": [{"id": "br-b"}]} |
      | prime   | {}             | {"briefing": "~br-b"}                             |
      | why     | {"id": "br-a"} | {"ready": false, "root_blockers": ["br-b"]}       |
      | log     | {"limit": 1}   | {"changes": [{"summary": "(any)"}]}               |
      | find    | {"text": "x"}  | {"strands": [], "total": 0}                       |
      | labels  | {}             | {"labels": []}                                    |

  @EXT-1
  Scenario: The flag opens no other gate
    Given a server started as `braid mcp --extended`
    When I call braid_delete with {"ids": ["br-a"]}
    Then it is refused, saying "--enable-destructive"

  @EXT-2 @GRANT-2
  Scenario: An agent takes work until there is none
    Given a server started as `braid mcp --extended`
    When I call braid_ready with {"claimable": true}
    Then it lists "br-b"
    When I call braid_claim
    Then the result has {"strand": {"id": "br-b", "assignee": "tester"}, "lease_until": "(time)", "provisional": true}
    And the diagnostics contain "provisional"
    When I call braid_claim with {"id": "br-b"}
    Then it is refused, saying "tester"
    When I call braid_claim with {"id": "br-b", "renew": true}
    And I call braid_claim
    Then the result has {"strand": "(absent)"}
    And nothing has changed

  @EXT-2
  Scenario: Each declares its arguments
    Given a server started as `braid mcp --extended`
    Then the tools declare:
      | tools   | arguments                                                 |
      | ready   | claimable                                                 |
      | history | id, version, limit, cursor                                |
      | wait    | ids, labels, assignee, type, priority, timeout            |
      | why     | id                                                        |
      | claim   | id, labels, assignee, type, priority, lease, steal, renew |
      | release | ids, force                                                |
      | plan    | strands                                                   |
      | restore | id, to, fields                                            |
    And no tool takes the argument author

  @EXT-3
  Scenario: Their hints are honest
    Given a server started as `braid mcp --extended`
    Then the tools declare:
      | tools                     | readOnlyHint | destructiveHint | idempotentHint | openWorldHint |
      | history, wait, prime, why | true         | false           | true           | false         |
      | claim, release, plan      | false        | false           | false          | false         |
      | log, find, labels         | true         | false           | true           | false         |
      | restore, remember, forget | false        | false           | true           | false         |

  @EXT-4
  Scenario: Every host can read their schemas
    Given a server started as `braid mcp --extended --enable-destructive`
    Then every tool is portable

  @SCHEMA-4
  Scenario: All the tools together are cheap to send with each request
    Given a server started as `braid mcp --extended --enable-destructive`
    Then the tool list, less output schemas and hints, is under 18000 characters

  @EXT-4 @ARG-1 @ARG-2 @ARG-3
  Scenario: Their arguments are read as leniently, and as strictly, as any
    Given a server started as `braid mcp --extended`
    When I call braid_claim with {"strand": "br-b"}
    Then it is refused, saying "strand" and "lease"
    When I call braid_claim with {"id": "", "labels": [], "lease": null, "steal": "false", "priority": "2"}
    Then the result has {"strand": {"id": "br-b"}}
    When I call braid_plan with {"strands": [{"key": "1", "title": "T", "parent": "", "priority": "1", "blocked_by": "br-a"}]}
    Then I keep "/ids/1" as made
    And strand "${made}" has {"priority": 1, "dependencies": {"br-a:blocks": "(any)"}}

  @EXT-4 @SECRET-3 @SECRET-4
  Scenario Outline: None of them echoes the doc id
    Given a server started as `braid mcp --extended`
    When I call braid_<tool> with <arguments>
    Then it is refused

    Examples:
      | tool    | arguments                                                        |
      | claim   | {"lease": "${doc_id}"}                                           |
      | why     | {"id": "${doc_id}"}                                              |
      | wait    | {"ids": ["${DOC_ID}"]}                                           |
      | restore | {"id": "br-a", "to": "${doc_id}"}                                |
      | plan    | {"strands": [{"key": "k", "title": "T", "parent": "${doc_id}"}]} |
      | find    | {"text": "${doc_id}"}                                            |
      | log     | {"since": "${doc_id}"}                                           |
      | log     | {"filters": ["--${doc_id}"]}                                     |
      | remember | {"text": "It is ${doc_id}"}                                     |
      | remember | {"text": "A fact", "key": "${doc_id}"}                          |

  @EXT-5
  Scenario: An agent that has read nothing else learns to claim
    When I run `braid agents-info`
    Then the output contains "braid claim" and "braid prime" and "braid find" and "braid remember"
    And the output is under 4000 bytes
    When I start `braid mcp --extended`
    Then the result has {"instructions": "~braid_claim"}
