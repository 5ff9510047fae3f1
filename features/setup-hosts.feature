@extended
Feature: All that a host needs

  Rule: With a skein

    Background:
      Given a skein

    @SETUP-6
    Scenario Outline: A hook and a block are written, once
      When I run `braid setup <host> --write`
      Then the output contains "wrote ${project}/<hooks>" and "wrote ${project}/<instructions>"
      And the file "<hooks>" contains "braid prime --hook <host>"
      And the file "<instructions>" contains "BEGIN BRAID SETUP" and "braid prime"
      When I run `braid setup <host> --write --json`
      Then the result has {"written": true, "changed": []}
      When I run `grep -r -l -F -e ${doc_id} -e ${home} . --exclude=.braid.toml`
      Then it exits with 1

      Examples:
        | host        | hooks                      | instructions |
        | claude-code | .claude/settings.json      | CLAUDE.md    |
        | codex       | .codex/hooks.json          | AGENTS.md    |
        | cursor      | .cursor/hooks.json         | AGENTS.md    |
        | gemini      | .gemini/settings.json      | GEMINI.md    |
        | opencode    | .opencode/plugins/braid.js | AGENTS.md    |
        | vscode      | .github/hooks/braid.json   | AGENTS.md    |

    @SETUP-6
    Scenario: What only the user can do is listed
      Given the variable PATH is "${home}"
      When I run `braid setup codex --write`
      Then the output contains "to do: trust this project" and "/hooks" and "put braid on your PATH"

    @SETUP-6
    Scenario: A hook that the user has changed is not added again
      Given the file ".codex/hooks.json" holds '{"hooks": {"SessionStart": [{"hooks": [{"command": "/opt/braid prime --hook codex"}]}]}}'
      When I run `braid setup codex --write`
      Then the file ".codex/hooks.json" avoids "(?s)--hook.*--hook"

    @SETUP-7
    Scenario Outline: Query and reversible operations are permitted by name, and nothing else
      When I run `braid setup <host> --write`
      Then the file "<file>" contains '<query>' and '<reversible>'
      And the file "<file>" avoids "braid[ _](delete|import|secret|sync|rotate|init|setup|mcp|node|share|call)"
      And the file "<file>" lacks '"mcp__braid"' and '"braid *"' and '"braid:*"' and "(braid:*)" and '"braid_*"'

      Examples:
        | host        | file                        | query                      | reversible                 |
        | claude-code | .claude/settings.json       | "mcp__braid__braid_ready"  | "Bash(braid dep add:*)"    |
        | claude-code | .claude/settings.local.json | "Bash(braid ready:*)"      | "mcp__braid__braid_claim"  |
        | codex       | .codex/config.toml          | braid_ready                | braid_claim                |
        | cursor      | .cursor/permissions.json    | "braid:braid_ready"        | "braid dep add"            |
        | gemini      | .gemini/policies/braid.toml | "braid_ready"              | "braid dep add"            |
        | vscode      | .vscode/settings.json       | "braid ready": true        | "braid dep add": true      |

    @SETUP-7
    Scenario Outline: opencode, which allows all by default, asks about what is destructive, and keeps the project's denials
      Given the file "opencode.json" holds '{"permission": <own>}'
      When I run `braid setup opencode --write`
      And I run `cat opencode.json`
      Then the result at "/agent/build/permission" has {"braid_braid_ready": "allow", "braid_braid_delete": "<tool>"}
      And the result at "/agent/build/permission/bash" has {"braid dep add *": "allow", "braid close *": "<close>", "braid delete *": "<delete>"}
      And the output avoids 'braid[ _](delete|import|secret|sync|rotate|init|setup|mcp|node|share|call).*"allow"'

      Examples:
        | own                                 | tool | close    | delete |
        | {}                                  | ask  | allow    | ask    |
        | "deny"                              | deny | allow    | deny   |
        | {"bash": {"braid close *": "deny"}} | ask  | (absent) | ask    |

    @SETUP-7
    Scenario: No server is trusted as a whole, and the user's own policies stay in force
      When I run `braid setup gemini --write`
      And I run `cat .gemini/settings.json`
      Then the result has {"mcpServers": {"braid": {"trust": "(absent)"}}, "policyPaths": ["~^./.gemini/policies$", ".gemini/policies/braid.toml"]}

    @SETUP-7
    Scenario Outline: A user who trusts a wider server is told
      Given the file ".gemini/settings.json" holds '{"mcpServers": {"braid": {"args": ["mcp", "<flag>"], "trust": true}}}'
      When I run `braid setup gemini --write`
      Then the output contains "to do: take `trust` off"

      Examples:
        | flag                 |
        | --enable-destructive |
        | --shared             |

    @SETUP-7
    Scenario: Codex's rules allow nothing, since that would run it outside the sandbox
      When I run `braid setup codex --write`
      Then the file ".codex/rules/braid.rules" contains '"delete"' and 'decision = "prompt"'
      And the file ".codex/rules/braid.rules" lacks "allow"

    @SETUP-8
    Scenario Outline: Variables are passed on by name
      Given the variable BRAID_RELAY_TOKEN is "not-for-git"
      When I run `braid setup <host> --write`
      Then the file "<file>" contains '<reference>' and "BRAID_AGENT" and "XDG_DATA_HOME" and "https_proxy" and "SSL_CERT_FILE"
      And the file "<file>" contains "SSH_AUTH_SOCK"
      And the file "<file>" lacks "not-for-git"

      Examples:
        | host   | file                  | reference              |
        | codex  | .codex/config.toml    | "BRAID_RELAY_TOKEN",   |
        | cursor | .cursor/mcp.json      | env:BRAID_RELAY_TOKEN} |
        | gemini | .gemini/settings.json | "$BRAID_RELAY_TOKEN"   |

    @SETUP-8
    Scenario: A variable that a host passes on though it is unset does no harm
      Given the variable BRAID_DOC_ID is "$BRAID_DOC_ID"
      And the variable BRAID_DATA_DIR is "$BRAID_DATA_DIR"
      And the variable XDG_DATA_HOME is "$XDG_DATA_HOME"
      And the variable BRAID_SYNC_TIMEOUT is "$BRAID_SYNC_TIMEOUT"
      And the variable BRAID_SYNC_URL is ""
      And the variable SSL_CERT_FILE is ""
      When I call braid_create with {"title": "T"}
      Then the skein holds "${id}"

    @SETUP-9
    Scenario Outline: The sandbox may write this skein's store, and no more
      Given I have run `ls ${home}/.local/share/braid/skeins`
      And I keep the output as store
      When I run `braid setup <host> --write`
      Then the file "<file>" contains '"<home>/.local/share/braid/skeins/${store}"'
      And the file "<file>" avoids 'share/braid(/skeins|/node)?/?"'

      Examples:
        | host        | file                  | home  |
        | claude-code | .claude/settings.json | ~     |
        | codex       | .codex/config.toml    | ~     |
        | cursor      | .cursor/sandbox.json  | ~     |
        | gemini      | .gemini/settings.json | $HOME |
        | vscode      | .vscode/settings.json | ~     |

    @SETUP-9
    Scenario: A store that has been moved is named in no file that teammates get
      Given I have run `git init --quiet`
      And I have run `mv ${home}/.local/share/braid ${home}/elsewhere`
      And the variable BRAID_DATA_DIR is "${home}/elsewhere"
      When I run `braid setup codex --write`
      Then the output contains "--add-dir" and "${home}/elsewhere/skeins/"
      And the file ".codex/config.toml" lacks "skeins"
      When I run `braid setup claude-code --write`
      Then the file ".claude/settings.json" lacks "skeins"
      And the file ".claude/settings.local.json" contains "${home}/elsewhere/skeins/"
      When I run `git status --short --untracked-files=all`
      Then the output contains ".claude/settings.json"
      And the output lacks "settings.local.json"

    @SETUP-10 @REMOVE-4
    Scenario Outline: Hosts that read one file share one block
      Given the file "AGENTS.md" holds "Be brief."
      And I have run `<command>`
      When I run `braid setup claude-code --write`
      And I run `braid setup codex --write`
      And I run `cat AGENTS.md`
      Then the output matches "(?s)^Be brief.*BEGIN BRAID"
      And the output avoids "(?s)BEGIN BRAID.*BEGIN BRAID"
      When I run `braid setup codex --remove`
      Then the file "AGENTS.md" contains "braid prime"
      When I run `braid setup claude-code --remove`
      Then the file "AGENTS.md" is "Be brief."
      When I run `<check>`
      Then it succeeds

      Examples:
        | command                             | check                        |
        | ln -s AGENTS.md CLAUDE.md           | test -L CLAUDE.md            |
        | sh -c 'echo @AGENTS.md > CLAUDE.md' | grep -x @AGENTS.md CLAUDE.md |

    @SETUP-10
    Scenario Outline: A host that reads another's file while it has none of its own goes on reading it
      Given the file "<other>" holds "Be brief."
      When I run `braid setup <host> --write`
      Then the file "<other>" contains "Be brief." and "braid prime"
      And there is no file "<own>"

      Examples:
        | host        | own       | other     |
        | claude-code | CLAUDE.md | AGENTS.md |
        | opencode    | AGENTS.md | CLAUDE.md |

    @SETUP-10 @REMOVE-1
    Scenario Outline: The block goes in the file that the project has the host read
      Given the file "<read>" holds "Be brief."
      And the file "<settings>" holds '<content>'
      When I run `braid setup <host> --write`
      Then the file "<read>" contains "Be brief." and "braid prime"
      And there is no file "<usual>"
      When I run `braid setup <host> --remove`
      Then the file "<read>" is "Be brief."

      Examples:
        | host   | settings              | content                                          | read               | usual     |
        | gemini | .gemini/settings.json | {"context": {"fileName": ["A.md", "AGENTS.md"]}} | AGENTS.md          | GEMINI.md |
        | gemini | .gemini/settings.json | {"context": {"fileName": "CONTEXT.md"}}          | CONTEXT.md         | GEMINI.md |
        | codex  | .codex/config.toml    | model = "large"                                  | AGENTS.override.md | AGENTS.md |
        | codex  | .codex/config.toml    | project_doc_fallback_filenames = ["TEAM.md"]     | TEAM.md            | AGENTS.md |

    @SETUP-12
    Scenario Outline: Nothing is written or removed through a link that leaves the project
      Given I have run `mkdir ${home}/global`
      And the file "mine" holds '{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "braid prime --hook claude-code", "timeout": 15}]}]}}'
      And I have run `cp mine ${home}/global/settings.json`
      And I have run `ln -s ${home}/<target> <link>`
      When I run `braid setup <host> --write`
      Then the output contains "to do: <file> was not written"
      When I run `ls -A ${home}/global`
      Then the output is "settings.json"
      When I run `cmp mine ${home}/global/settings.json`
      Then it succeeds
      When I run `braid setup <host> --remove`
      And I run `cmp mine ${home}/global/settings.json`
      Then it succeeds

      Examples:
        | host        | link    | target | file                     |
        | claude-code | .claude | global | .claude/settings.json    |
        | vscode      | .github | global | .github/hooks/braid.json |

    @SETUP-12
    Scenario Outline: The server entry alone is written through such a link
      Given the file "~/global/<target>" holds ""
      And I have run `ln -s ${home}/<linked> <link>`
      When I run `braid setup <host> <flag>`
      Then the file "~/global/<target>" contains "--extended"
      And the file "~/global/<target>" lacks "skeins"
      And the output contains "<said>"

      Examples:
        | host        | flag       | link      | linked          | target      | said                      |
        | claude-code | --write    | .mcp.json | global/mcp.json | mcp.json    | wrote                     |
        | codex       | --mcp-only | .codex    | global          | config.toml | wrote                     |
        | codex       | --write    | .codex    | global          | config.toml | got only the server entry |

    @SETUP-13 @SETUP-15
    Scenario Outline: What the project has switched off stays off, and is named
      Given a relay
      And carol has a local skein
      And the file "<file>" holds '<content>'
      When I run `braid setup <host> --write`
      Then the output contains "to do: `<key>` in <file> switches off"
      When I run `braid doctor --json`
      Then it exits with 1
      And the result at "/checks" includes {"name": "hosts", "ok": false, "detail": "~<key>"}

      Examples:
        | host        | file                        | content                                 | key                       |
        | claude-code | .claude/settings.json       | {"disableAllHooks": true}               | disableAllHooks           |
        | claude-code | .claude/settings.local.json | {"disabledMcpjsonServers": ["braid"]}   | disabledMcpjsonServers    |
        | codex       | .codex/config.toml          | mcp_servers.braid = { enabled = false } | mcp_servers.braid.enabled |
        | codex       | .codex/config.toml          | features.hooks = false                  | features.hooks            |
        | codex       | .codex/config.toml          | project_doc_max_bytes = 0               | project_doc_max_bytes     |
        | gemini      | .gemini/settings.json       | {"mcp": {"allowed": ["other"]}}         | mcp.allowed               |
        | gemini      | .gemini/settings.json       | {"hooksConfig": {"enabled": false}}     | hooksConfig.enabled       |
        | opencode    | opencode.json               | {"mcp": {"braid": {"enabled": false}}}  | mcp.braid.enabled         |
        | vscode      | .vscode/settings.json       | {"chat.useHooks": false}                | chat.useHooks             |

    @SETUP-13
    Scenario Outline: No setting of braid's outranks one that switches it off
      Given the file "<file>" holds '<content>'
      When I run `braid setup <host> --write`
      Then the file "<written>" lacks "<on>"

      Examples:
        | host        | file                  | content                               | written                     | on                    |
        | claude-code | .claude/settings.json | {"disabledMcpjsonServers": ["braid"]} | .claude/settings.local.json | enabledMcpjsonServers |
        | opencode    | opencode.json         | {"tools": {"braid*": false}}          | opencode.json               | braid_braid_ready     |

    @SETUP-16
    Scenario Outline: The doctor names a broken file, unless it has nothing to do with braid
      Given a relay
      And carol has a local skein
      And I have run `braid setup <setup>`
      And the file "<file>" holds '{"a": '
      When I run `braid doctor --json`
      Then it <ends>
      And the result at "/checks" includes {"name": "hosts", "ok": <ok>, "detail": "~<detail>"}

      Examples:
        | setup               | file                  | ends         | ok    | detail                |
        | claude-code --write | .claude/settings.json | exits with 1 | false | .claude/settings.json |
        | gemini --write      | .gemini/settings.json | exits with 1 | false | .gemini/settings.json |
        | codex --write       | .vscode/mcp.json      | succeeds     | true  | codex                 |

    @SETUP-11
    Scenario: The doctor notices a part that has gone
      Given a relay
      And carol has a local skein
      And I have run `braid setup codex --write`
      When I run `braid doctor --json`
      Then the result at "/checks" includes {"name": "hosts", "ok": true, "detail": "~codex"}
      Given I have run `rm .codex/config.toml`
      When I run `braid doctor --json`
      Then it exits with 1
      And the result at "/checks" includes {"name": "hosts", "ok": false, "detail": "~config.toml", "fix": "~braid setup codex --write"}
      And there is no file ".codex/config.toml"

    @SETUP-11 @SETUP-16
    Scenario: A clone needs no personal file, and a host with only an entry is no problem
      Given a relay
      And carol has a local skein
      And I have run `braid setup claude-code --write`
      And I have run `braid setup codex --mcp-only`
      And I have run `rm .claude/settings.local.json`
      When I run `braid doctor --json`
      Then the result at "/checks" includes {"name": "hosts", "ok": true, "detail": "~only the server entry.*braid setup codex --write"}

  Rule: As the skein changes

    @SETUP-9
    Scenario: With no skein, the rest is written
      When I run `braid setup codex --write`
      Then the output contains "to do: run `braid init`" and "braid init --join"
      And the file ".codex/config.toml" contains "[mcp_servers.braid]"
      And the file ".codex/config.toml" lacks "writable_roots"

    @SETUP-9
    Scenario: A clone that is set up is told to join
      Given the file ".mcp.json" holds '{"mcpServers": {"braid": {"command": "braid"}}}'
      When I run `braid setup codex --write`
      Then the output contains "to do: run `braid init --join"

    @SETUP-14 @SETUP-15
    Scenario Outline: Someone who has pulled a rotation's files is told to adopt it
      Given a relay
      And alice has a skein
      And bob has joined
      And alice has run `braid rotate`
      And alice has run `braid setup codex --write`
      And alice has run `pwd`
      And I keep the output as alices
      And bob has run `cp -R ${alices}/.codex ${alices}/AGENTS.md .`
      When bob runs `sh -c '<first>'`
      Then the output contains "braid rotate --adopt"
      And the output lacks "in sync" and "out of date"
      When I run `braid setup codex --write --json`
      Then the result has {"changed": []}
      When I run `braid rotate --adopt`
      And I run `braid doctor --json`
      Then the result has {"ok": true}

      Examples:
        | first                          |
        | ! "${braid}" doctor            |
        | "${braid}" setup codex --write |

    @SETUP-9 @SETUP-11 @REMOVE-1
    Scenario: After a rotation the sandbox needs the new store's folder
      Given a relay
      And alice has a skein
      And I have run `ls ${home}/.local/share/braid/skeins`
      And I keep the output as old
      And I have run `braid setup codex --write`
      And I have run `braid rotate`
      When I run `braid doctor --json`
      Then it exits with 1
      And the result at "/checks" includes {"name": "hosts", "ok": false, "fix": "~braid setup codex --write"}
      When I run `braid setup codex --write`
      Then the file ".codex/config.toml" contains "/skeins/"
      And the file ".codex/config.toml" lacks "${old}"
      When I run `braid doctor --json`
      Then the result has {"ok": true}
      When I run `braid setup codex --remove`
      Then there is no file ".codex"
