@extended
Feature: Settings for MCP hosts

  Background:
    Given a skein

  @SETUP-1 @SETUP-2
  Scenario Outline: Settings are printed, and written only on request
    When I run `braid setup <host>`
    Then the result has {"<table>": {"braid": {"command": "braid", "args": ["mcp", "--extended"]}}}
    And there is no file "<file>"
    When I run `braid setup <host> --json`
    Then the result has {"host": "<host>", "file": "~<file>$", "settings": "(any)", "written": false}
    When I run `braid setup <host> --write --json`
    Then the result has {"written": true}
    When I run `cat <file>`
    Then the result has {"<table>": {"braid": {"command": "braid", "args": ["mcp", "--extended"]}}}
    And the output lacks "${doc_id}"

    Examples:
      | host        | file                  | table      |
      | claude-code | .mcp.json             | mcpServers |
      | cursor      | .cursor/mcp.json      | mcpServers |
      | gemini      | .gemini/settings.json | mcpServers |
      | vscode      | .vscode/mcp.json      | servers    |

  @SETUP-1 @SETUP-2
  Scenario: Codex's are TOML
    When I run `braid setup codex`
    Then the output contains "[mcp_servers.braid]" and 'command = "braid"' and 'args = ["mcp", "--extended"]'
    And there is no file ".codex"
    When I run `braid setup codex --write`
    Then the file ".codex/config.toml" contains "[mcp_servers.braid]" and 'args = ["mcp", "--extended"]'
    And the file ".codex/config.toml" lacks "${doc_id}"

  @SETUP-1
  Scenario: An unknown host is not guessed at
    When I run `braid setup notepad`
    Then it is refused or is a usage error

  @SETUP-2
  Scenario: The file belongs at the top of the project
    Given the working directory is "src/deep"
    When I run `braid setup claude-code --write`
    Then the file ".mcp.json" contains "--extended"
    And there is no file "src/deep/.mcp.json"

  @SETUP-2
  Scenario: Other settings and servers stay
    Given the file ".gemini/settings.json" holds:
      """
      {"theme": "dark // not a comment", "big": 12345678901234567890, "mcpServers": {"other": {"command": "x"}}}
      """
    When I run `braid setup gemini --mcp-only`
    And I run `cat .gemini/settings.json`
    Then the result is:
      """
      {"theme": "dark // not a comment", "big": 12345678901234567890, "mcpServers": {"other": {"command": "x"}, "braid": "(any)"}}
      """

  @SETUP-2
  Scenario: An entry that is there gains the flag, once
    Given the file ".mcp.json" holds:
      """
      {"mcpServers": {"braid": {"command": "/opt/braid", "args": ["mcp", "--read-only"], "env": {"BRAID_AUTHOR": "bot"}}}}
      """
    When I run `braid setup claude-code --write`
    And I run `braid setup claude-code --write`
    And I run `cat .mcp.json`
    Then the result at "/mcpServers/braid" has:
      """
      {"command": "/opt/braid", "args": ["mcp", "--read-only", "--extended"], "env": {"BRAID_AUTHOR": "bot"}}
      """

  @SETUP-2
  Scenario: TOML keeps its comments
    Given the file ".codex/config.toml" holds:
      """
      # Chosen with care.
      model = "large" # For now.

      [mcp_servers.other]
      command = "x"
      """
    And I have run `cat .codex/config.toml`
    And I keep the output as before
    When I run `braid setup codex --write`
    And I run `braid setup codex --write`
    Then the file ".codex/config.toml" contains "${before}" and "[mcp_servers.braid]"
    And the file ".codex/config.toml" avoids "(?s)--extended.*--extended"

  @SETUP-3
  Scenario Outline: A file that a rewrite would harm is left alone
    Given the file "<file>" holds '<content>'
    When I run `braid setup <host> --write`
    Then it is refused, saying "<file>"
    And the file "<file>" is '<content>'

    Examples:
      | host        | file               | content                                  |
      | vscode      | .vscode/mcp.json   | ["servers"]                              |
      | vscode      | .vscode/mcp.json   | {"servers": {"braid": {"args": "mcp"}}}  |
      | claude-code | .mcp.json          | {"mcpServers": {"a": {}, "a": {"x": 1}}} |
      | claude-code | .mcp.json          | {"mcpServers": ["a"]}                    |
      | cursor      | .cursor/mcp.json   | {"mcpServers": {                         |
      | codex       | .codex/config.toml | [mcp_servers                             |

  @SETUP-3
  Scenario Outline: If one file cannot be merged, none is written
    Given the file "<file>" holds '<content>'
    When I run `braid setup claude-code --write`
    Then it is refused, saying "<file>"
    And there is no file ".mcp.json"

    Examples:
      | file                        | content                          |
      | .claude/settings.local.json | {"permissions": {"allow": true}} |
      | CLAUDE.md                   | <!-- BEGIN BRAID SETUP -->       |

  @SETUP-2
  Scenario: JSON keeps its comments
    Given the file ".vscode/mcp.json" holds:
      """
      // Above.
      { /* Inside. */ "servers": {
          "other": {"command": "x"}, // Beside.
      }}
      """
    When I run `braid setup vscode --write`
    Then the file ".vscode/mcp.json" contains "// Above." and "/* Inside. */" and '"x"}, // Beside.' and "--extended"

  @SETUP-1 @SETUP-2
  Scenario: opencode's entry has one list for the command, and goes in whichever file the project has
    When I run `braid setup opencode`
    Then the result is {"mcp": {"braid": {"type": "local", "command": ["braid", "mcp", "--extended"]}}}
    Given the file "opencode.jsonc" holds '{"mcp": {"braid": {"type": "local", "command": ["/opt/braid", "mcp"]}}}'
    When I run `braid setup opencode --write`
    And I run `cat opencode.jsonc`
    Then the result at "/mcp/braid/command" is ["/opt/braid", "mcp", "--extended"]
    And there is no file "opencode.json"

  @SETUP-2
  Scenario: An entry for a server that runs elsewhere is left as it is
    Given the file ".cursor/mcp.json" holds '{"mcpServers": {"braid": {"url": "http://127.0.0.1:7740/mcp"}}}'
    When I run `braid setup cursor --write`
    Then the file ".cursor/mcp.json" is '{"mcpServers": {"braid": {"url": "http://127.0.0.1:7740/mcp"}}}'

  @SETUP-5
  Scenario Outline: Only the entry is written on request
    Given I have run `braid setup <host>`
    And I keep the output as printed
    When I run `braid setup <host> <flags> --json`
    Then the result has {"written": true, "changed": ["${project}/<file>"], "steps": []}
    When I run `cat <file>`
    Then the output contains "${printed}"

    Examples:
      | host        | flags              | file               |
      | claude-code | --mcp-only         | .mcp.json          |
      | codex       | --write --mcp-only | .codex/config.toml |

  @SETUP-4
  Scenario: Claude Desktop is told where everything is
    When I run `braid setup claude-desktop`
    Then the result has {"mcpServers": {"braid": {"command": "~^/"}}}
    And the output matches '"--project",\s*"${project}"' and '"mcp"' and '"--extended"'
    When I run `braid setup claude-desktop --json`
    Then the result has {"file": "(absent)", "written": false}
    When I run `braid setup claude-desktop --write`
    Then it is refused
