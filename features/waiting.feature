@extended
Feature: Waiting

  To show that a wait has not ended early, a scenario lets a second one run out of time beside it.

  Rule: On one store

    Background:
      Given a skein with the strands:
        | id      | status | labels | depends on | description |
        | br-done | closed |        |            | D           |
        | br-gate |        | next   | br-key     | D           |
        | br-key  |        |        |            | D           |

    @WAIT-1 @WAIT-2
    Scenario: What has already happened is not waited for
      When I run `braid wait br-done`
      Then the output is "br-done"
      When I run `braid wait --json`
      Then the result has {"timed_out": false, "strands": [{"id": "br-key", "description": "(absent)"}]}
      And nothing has changed

    @WAIT-1 @WAIT-3 @WAIT-4
    Scenario Outline: It waits for the last of its strands
      Given I have launched `braid wait br-key br-gate --json`
      When I run `braid close br-key`
      And I run `braid wait br-key br-gate --timeout 1 --json`
      Then it exits with 3
      And the result has {"timed_out": true}
      And the launched command is still running
      When I run `braid <finish> br-gate`
      And the launched command ends
      Then the result has {"timed_out": false}

      Examples:
        | finish |
        | close  |
        | delete |

    @WAIT-2 @WAIT-3 @WAIT-4
    Scenario: It waits for work that passes its filters
      Given I have launched `braid wait --label next`
      When I run `braid wait --label next --timeout 1`
      Then it exits with 3
      And the launched command is still running
      When I run `braid close br-key`
      And the launched command ends
      Then the output is "br-gate"
      And strand "br-gate" has {"status": "open"}

    @WAIT-3
    Scenario Outline: The passing of time ends a wait
      Given I have run `braid <command>`
      When I run `braid wait`
      Then the output is "br-key"

      Examples:
        | command                        |
        | claim br-key --lease 2s        |
        | defer br-key --until ${now+2s} |

    @WAIT-1
    Scenario: It does not wait for what makes no sense
      When I run `braid wait br-none`
      Then it is refused, saying "no issue matching"
      When I run `braid wait br-key --label next`
      Then it is refused or is a usage error

    @WAIT-5 @EXT-2
    Scenario: For the tool, running out of time is an answer
      Given a server started as `braid mcp --extended --read-only`
      When I call braid_wait with {"ids": ["br-key"], "timeout": 1}
      Then the result has {"timed_out": true}

    @WAIT-5
    Scenario: The tool answers before a host would give up on it
      Given a server started as `braid mcp --extended`
      When I call braid_wait with {"ids": ["br-key"], "timeout": 600}
      Then the result has {"timed_out": true}

    @WAIT-6
    Scenario Outline: A call that comes after the wait can be what ends it
      Given a server started as `braid mcp --extended`, speaking <revision>
      And I have begun braid_wait with {"labels": ["next"]}
      When I call braid_close with {"ids": ["br-key"]}
      And the begun call is answered
      Then the result has {"timed_out": false, "strands": [{"id": "br-gate"}]}

      Examples:
        | revision   |
        | 2025-11-25 |
        | 2026-07-28 |

    @WAIT-6
    Scenario Outline: A cancelled wait is over
      Given a server started as `braid mcp --extended`, speaking <revision>
      And I have begun braid_wait with {"ids": ["br-key"]}
      When the begun call is cancelled
      And I call braid_close with {"ids": ["br-key"]}
      And I call braid_wait with {"ids": ["br-gate"], "timeout": 1}
      Then the begun call has no result

      Examples:
        | revision   |
        | 2025-11-25 |
        | 2026-07-28 |

    @WAIT-6 @MCP-5
    Scenario: A wait does not keep a server from exiting
      Given a server started as `braid mcp --extended`
      And I have begun braid_wait with {"ids": ["br-key"]}
      When I close the server's input
      Then it succeeds

  Rule: Across replicas

    Background:
      Given a relay
      And alice has a skein
      And the strands:
        | id      | labels | depends on |
        | br-gate | next   | br-key     |
        | br-key  |        |            |
      And bob has joined

    @WAIT-3 @WAIT-6
    Scenario: The tool returns when the blocker closes elsewhere, and others are served meanwhile
      Given a server started as `braid mcp --extended`
      And I have begun braid_wait with {"labels": ["next"]}
      When I call braid_comment with {"id": "br-gate", "text": "Waiting"}
      And I call braid_blocked
      Then it lists "br-gate"
      And the begun call has no result
      When alice runs `braid close br-key`
      And the begun call is answered
      Then the result has {"timed_out": false, "strands": [{"id": "br-gate"}]}

    @WAIT-3
    Scenario Outline: The command hears of another replica's change
      Given I have launched `braid wait br-key`
      When I run `braid wait br-key --timeout 1`
      Then it exits with 3
      When <meanwhile>
      And alice runs `braid close br-key`
      And the launched command ends
      Then the output is "br-key"

      Examples:
        | meanwhile               |
        | alice runs `braid sync` |
        | bob's link is cut       |
