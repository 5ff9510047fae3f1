@extended
Feature: Agents of one author are told apart

  Background:
    Given a skein with the strands:
      | id   | priority |
      | br-a | 1        |
      | br-b | 2        |

  Rule: An agent has a name with no set-up

    @WHO-1
    Scenario Outline: A shell is named by its host, and the author stays as it was
      Given the variable <variable> is "1"
      When I run `braid config --json`
      Then the result has {"author": {"value": "tester"}, "agent": {"value": "~^<host>@.*project", "source": "~<variable>"}}
      When I run `braid config`
      Then the output matches "agent: +<host>@"

      Examples:
        | variable        | host        |
        | CLAUDECODE      | claude-code |
        | CODEX_THREAD_ID | codex       |
        | GEMINI_CLI      | gemini      |
        | OPENCODE        | opencode    |
        | CURSOR_AGENT    | cursor      |
        | COPILOT_AGENT   | vscode      |

    @WHO-1
    Scenario: Two worktrees with one folder name are two agents, and a subfolder or a submodule is not another
      Given I have run `git init --quiet`
      And I have run `git -c user.name=t -c user.email=t@example.com commit --allow-empty -m start`
      And I have run `git worktree add ${home}/project`
      And I have run `braid claim br-a`
      And the file "library/.git" holds "gitdir: ../.git/modules/library"
      And the working directory is "library/src"
      When I run `braid claim br-a --renew`
      Then the diagnostics lack "another agent"
      Given the working directory is "~/project/src"
      When I run `braid claim br-a --renew`
      Then the diagnostics contain "another agent"
      And the diagnostics lack "${project}"

    @WHO-1
    Scenario: Outside git, the folder with the settings stands for the worktree
      Given I have run `braid claim br-a`
      And the working directory is "src/deep"
      When I run `braid prime`
      Then the output matches "Your claims\s+- br-a"

    @WHO-2
    Scenario Outline: A host's MCP server and its shell are one agent
      Given a server started as `braid mcp --extended`, speaking 2026-07-28
      When I get an answer to the line:
        """
        {"jsonrpc":"2.0","id":900,"method":"tools/call","params":{"name":"braid_claim","arguments":{},"_meta":{
         "io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},
         "io.modelcontextprotocol/clientInfo":{"name":"<client>","version":"1"}}}}
        """
      And I run `braid prime`
      Then the output matches "Your claims\s+- none"
      Given the variable <variable> is "1"
      When I run `braid prime`
      Then the output matches "Your claims\s+- br-a"

      Examples:
        | client                | variable        |
        | claude-code           | CLAUDECODE      |
        | codex-mcp-client      | CODEX_THREAD_ID |
        | gemini-cli-mcp-client | GEMINI_CLI      |
        | opencode              | OPENCODE        |
        | cursor-vscode         | CURSOR_AGENT    |
        | Visual Studio Code    | COPILOT_AGENT   |

    @WHO-2
    Scenario: A client of no known host is one agent with a shell of no known host
      Given a server started as `braid mcp --extended`
      When I call braid_claim with {}
      Then `braid show br-a --with-claims` has {"claim": {"agent": "~^mcp-conformance@"}}
      When I run `braid close br-a`
      Then the diagnostics lack "held by"

    @WHO-2
    Scenario: A client of no known host that runs in a host's shell is that host's agent
      Given the variable OPENCODE is "1"
      And a server started as `braid mcp --extended`
      When I call braid_claim with {}
      Then `braid show br-a --with-claims` has {"claim": {"agent": "~^opencode@"}}

    @WHO-2
    Scenario: Over HTTP only the client says what the host is
      Given the variable OPENCODE is "1"
      And an HTTP server started as `braid mcp --extended --http 127.0.0.1:0 --no-auth`, speaking 2025-11-25
      When over HTTP I call braid_claim with {}
      Then `braid show br-a --with-claims` has {"claim": {"agent": "~^mcp-conformance@"}}

    @WHO-3
    Scenario: The variable names the agent at every door
      Given the variable BRAID_AGENT is "night shift"
      And the variable CLAUDECODE is "1"
      And a server started as `braid mcp --extended`
      When I call braid_claim with {}
      Then `braid show br-a --with-claims` has {"assignee": "tester", "claim": {"agent": "night shift"}}
      And `braid config` has {"agent": {"value": "night shift", "source": "BRAID_AGENT"}}

    @WHO-3
    Scenario Outline: A name that cannot be stored is refused
      Given the variable BRAID_AGENT is "<name>"
      When I run `braid claim`
      Then it is refused, saying "BRAID_AGENT" and "<reason>"

      Examples:
        | name         | reason |
        | ${257 x a}   | limit  |
        | my ${DOC_ID} | doc id |

    @WHO-3
    Scenario Outline: A client's name is cut short, and no part of a doc id is kept
      Given a server started as `braid mcp --extended`, speaking 2026-07-28
      When I get an answer to the line:
        """
        {"jsonrpc":"2.0","id":900,"method":"tools/call","params":{"name":"braid_claim","arguments":{},"_meta":{
         "io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},
         "io.modelcontextprotocol/clientInfo":{"name":"<client>","version":"1"}}}}
        """
      Then `braid show br-a --with-claims` has {"claim": {"agent": "~^mcp-<kept>@"}}

      Examples:
        | client       | kept       |
        | ${999 x ab.} | (ab-){6}ab |
        | ${doc_id}    | redacted   |
        | My @ (Tool)! | my-tool    |

  Rule: A claim is one agent's

    Background:
      Given the variable BRAID_AGENT is "first"
      And I have run `braid claim br-a`
      And the variable BRAID_AGENT is "second"

    @WHO-4
    Scenario: History names the agent of each change, and the export names none
      Given I have run `braid create Fresh`
      Then `braid history ${id}` has {"changes": [{"event": "created", "author": "tester", "agent": "second"}]}
      When I run `braid comment br-a Seen`
      Then `braid history br-a` has {"changes": [{"agent": "(absent)"}, {"agent": "first"}, {"agent": "second"}]}
      And the export lacks "first" and "second"
      When I run `braid history br-a`
      Then the output matches "claimed +\(first\)"

    @WHO-5
    Scenario: A briefing keeps an agent's own claims apart from the others
      Given I have run `braid claim br-b`
      When I run `braid prime`
      Then the output matches "as tester \(second\)" and "Your claims\s+- br-b.*\n\n"
      And the output matches "Held by others\s+- br-a: tester \(first\), until \d{4}-.*\n\n"

    @WHO-5 @PRIME-2
    Scenario: Long names do not make a briefing long
      Given 60 strands like {"id": "br-r#", "priority": "0", "title": "${400 x r}"}
      And the variable BRAID_AUTHOR is "${250 x u}"
      And the variable BRAID_AGENT is "${250 x a}"
      When I run `braid claim --lease 5m` 12 times at once
      Given the variable BRAID_AGENT is "${250 x b}"
      When I run `braid claim --lease 5m` 12 times at once
      Given 10 strands like {"id": "br-c#", "title": "${400 x c}"}
      And I have run `braid close ${10 x br-c# }`
      When I run `braid prime`
      Then the output is under 4000 bytes
      And the output contains "Held by others" and "Recently closed"

    @WHO-6
    Scenario Outline: Ending or renewing another agent's claim succeeds, and names that agent
      When I run `braid <command>`
      Then it succeeds
      And the diagnostics contain "tester (first)"

      Examples:
        | command            |
        | release br-a       |
        | close br-a         |
        | defer br-a         |
        | delete br-a        |
        | claim br-a --renew |
        | claim br-a --steal |

    @WHO-6
    Scenario Outline: An agent's own claim gives no such warning
      Given the variable BRAID_AGENT is "first"
      When I run `braid <command>`
      Then the diagnostics lack "first"

      Examples:
        | command            |
        | release br-a       |
        | close br-a         |
        | claim br-a --renew |
        | show br-a --json   |

    @WHO-6
    Scenario: A renewal leaves the claim with its agent
      When I run `braid claim br-a --renew --lease none`
      Then `braid show br-a --with-claims` has {"claim": {"agent": "first", "until": "(absent)"}}
      Given the variable BRAID_AGENT is "first"
      When I run `braid prime`
      Then the output matches "Your claims\s+- br-a"
      And the output lacks "lost"

    @WHO-7
    Scenario Outline: Only the agent that lost a claim is told so
      Given I have run `braid <taking>`
      When I run `braid prime`
      Then the output lacks "lost"
      Given the variable BRAID_AGENT is "first"
      When I run `braid prime`
      Then the output contains "br-a was lost to tester (second)"
      When I run `braid comment br-a Halfway`
      Then the diagnostics contain "lost to tester (second)"

      Examples:
        | taking             |
        | claim br-a --steal |
        | release br-a       |

    @WHO-7
    Scenario: An agent that takes a strand back has no longer lost it
      Given I have run `braid claim br-a --steal`
      And the variable BRAID_AGENT is "first"
      When I run `braid claim br-a --steal`
      And I run `braid prime`
      Then the output lacks "lost"

    @WHO-8
    Scenario Outline: Text says who holds a strand, and until when
      When I run `braid <command>`
      Then the output matches "held.by:? +tester \(first\) until \d{4}-"

      Examples:
        | command                   |
        | show br-a                 |
        | history br-a              |
        | list --status in_progress |
        | ready                     |
        | search br-a               |

    @WHO-8
    Scenario: JSON says so too, and a record gains a key only on request
      Then `braid show br-a` has {"claim": "(absent)"}
      And `braid list` has [{"claim": "(absent)"}, {"id": "br-b"}]
      And `braid list --with-claims` has [{"claim": {"holder": "tester", "agent": "first", "until": "(time)"}}, {"claim": "(absent)"}]
      And `braid history br-a` has {"claim": {"holder": "tester", "agent": "first", "until": "(time)"}}
      When I call braid_list
      Then the result has {"claims": {"br-a": {"holder": "tester", "agent": "first", "until": "(time)"}, "br-b": "(absent)"}}
      When I call braid_show with {"id": "br-a", "with_claims": true}
      Then the result has {"claim": {"holder": "tester", "agent": "first", "until": "(time)"}}
      When I call braid_show with {"id": "br-a"}
      Then the diagnostics contain "held by tester (first) until"

    @WHO-8
    Scenario: A blocked strand shows its holder, and a lapse is shown as one
      Given I have run `braid dep add br-a br-b`
      And I have run `braid claim br-a --renew --lease 1s`
      Then in time `braid blocked` has [{"blocked_by": ["br-b"], "claim": {"agent": "first", "lapsed": true}}]
      When I run `braid blocked`
      Then the output matches "\[held by tester \(first\), whose lease lapsed at .*\]  \[blocked by br-b\]"
