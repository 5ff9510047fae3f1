@extended
Feature: Taking a host's set-up out again

  Background:
    Given a skein

  @REMOVE-1
  Scenario Outline: Files and folders that braid made go
    Given I have run `braid setup <host> --write`
    When I run `braid setup <host> --remove --json`
    Then the result has {"written": false, "steps": []}
    When I run `ls -A`
    Then the output is ".braid.toml"
    When I run `braid setup <host> --remove --json`
    Then the result has {"changed": []}

    Examples:
      | host        |
      | claude-code |
      | codex       |
      | cursor      |
      | gemini      |
      | opencode    |
      | vscode      |

  @REMOVE-1 @REMOVE-2
  Scenario Outline: A file comes back as it was, with whatever of braid's the user had put there
    Given the file "<file>" holds '<content>'
    And I have run `braid setup <host> --write`
    When I run `braid setup <host> --remove`
    And I run `braid setup <host> --remove`
    Then the file "<file>" is '<content>'

    Examples:
      | host        | file                  | content                                                                        |
      | claude-code | .claude/settings.json | {"permissions":{"allow":["mcp__braid__braid_list"],"ask":[ ]}}                 |
      | claude-code | .mcp.json             | {"mcpServers": {"braid": {"command": "braid", "args": ["mcp", "--extended"]}}} |
      | claude-code | .mcp.json             | {"mcpServers": {"braid": {"command": "/opt/braid", "args": ["mcp"]}}}          |
      | claude-code | CLAUDE.md             |                                                                                |
      | cursor      | .cursor/mcp.json      | {}                                                                             |
      | gemini      | .gemini/settings.json | { /* Mine. */ "hooks": {}, } // Too.                                           |
      | codex       | .codex/config.toml    | mcp_servers = { braid = { command = "b", env_vars = ["NO_PROXY"] } } # Mine.   |

  @REMOVE-2
  Scenario: Later edits stay
    Given I have run `braid setup claude-code --write`
    And I have run `sed -i.bak 's/"allow": ./&"Bash(make)",/' .claude/settings.json`
    And I have run `sed -i.bak 's/"mcp",/&"--read-only",/' .mcp.json`
    And I have run `sh -c 'echo Be brief. >> CLAUDE.md'`
    When I run `braid setup claude-code --remove`
    Then the output contains "to do: .mcp.json still has an entry for braid"
    And the file ".mcp.json" contains "--read-only"
    When I run `cat .claude/settings.json`
    Then the result is {"permissions": {"allow": ["Bash(make)"]}}
    When I run `cat CLAUDE.md`
    Then the output is "Be brief."

  @REMOVE-2
  Scenario Outline: What a later edit has come to rely on stays
    Given I have run `braid setup <host> --write`
    And I have run `sed -i.bak '<edit>' <file>`
    When I run `braid setup <host> --remove`
    And I run `cat <file>`
    Then the result is <left>

    Examples:
      | host   | file                  | edit                       | left                                              |
      | cursor | .cursor/hooks.json    | s/"hooks": ./&"stop": [],/ | {"version": 1, "hooks": {"stop": []}}             |
      | gemini | .gemini/settings.json | s/policies",/& "mine",/    | {"policyPaths": ["~^./.gemini/policies", "mine"]} |

  @REMOVE-2
  Scenario: A comment that was written above braid's part stays
    Given I have run `braid setup codex --write`
    And I have run `sh -c '(echo "# Mine."; cat .codex/config.toml) > new; mv new .codex/config.toml'`
    When I run `braid setup codex --remove`
    Then the file ".codex/config.toml" contains "# Mine."
    And the file ".codex/config.toml" lacks "braid"

  @REMOVE-3
  Scenario Outline: A clone has no record of what was added
    Given the file "AGENTS.md" holds "Be brief."
    And I have run `braid setup <host> --write`
    And I have run `cp -R . ${home}/clone`
    And the working directory is "~/clone"
    When I run `braid setup <host> <first>`
    And I run `braid setup <host> --remove`
    And I run `ls -A`
    Then the output matches '^(\.braid\.toml\sAGENTS\.md|AGENTS\.md\s\.braid\.toml)\s*$'
    When I run `cat AGENTS.md`
    Then the output is "Be brief."

    Examples:
      | host        | first    |
      | claude-code | --remove |
      | codex       | --remove |
      | cursor      | --write  |
      | gemini      | --write  |
      | opencode    | --remove |
      | vscode      | --write  |

  @REMOVE-4
  Scenario: One host goes, and another stays sound
    Given a relay
    And carol has a local skein
    And I have run `braid setup codex --write`
    And I have run `braid setup cursor --write`
    When I run `braid setup codex --remove`
    And I run `braid doctor --json`
    Then the result at "/checks" includes {"name": "hosts", "ok": true, "detail": "~cursor"}
    When I run `braid setup cursor --remove`
    Then there is no file "AGENTS.md"

  @REMOVE-5
  Scenario: git ignores the personal file until the last worktree's has gone
    Given I have run `git init --quiet`
    And I have run `braid setup claude-code --write`
    And I have run `git add .claude .mcp.json CLAUDE.md`
    And I have run `git -c user.name=t -c user.email=t@example.com commit -m start`
    And I have run `git worktree add ${home}/linked`
    And I have run `braid --project ${home}/linked setup claude-code --write`
    When I run `braid --project ${home}/linked setup claude-code --remove`
    And I run `git status --short`
    Then the output lacks "settings.local.json"
    When I run `braid setup claude-code --remove`
    Then the file ".git/info/exclude" lacks "settings.local.json"
