@extended
Feature: Bringing others' tools, and the calls that await approval, to an agent

  @SETUP-17
  Scenario Outline: The entry for shared tools stands alone, and permits nothing
    Given a skein
    When I run `braid setup <host> --shared --json`
    Then the result has {"written": true, "changed": ["~<file>$"]}
    And the file "<file>" contains "braid-shared", "--shared", "--no-skein"
    And the file "<file>" avoids "allow|approve|trust|--extended"
    When I run `braid setup <host> --remove`
    And I run `ls -A`
    Then the output is ".braid.toml"

    Examples:
      | host        | file                  |
      | claude-code | .mcp.json             |
      | codex       | .codex/config.toml    |
      | cursor      | .cursor/mcp.json      |
      | gemini      | .gemini/settings.json |
      | opencode    | opencode.json         |
      | vscode      | .vscode/mcp.json      |

  @SETUP-17
  Scenario: A host that would run any tool unasked is told to ask
    When I run `braid setup opencode --shared`
    Then the file "opencode.json" matches '"braid-shared_\*": "ask"'

  @SETUP-17
  Scenario: The tracker's own entry is left as it is, and still passes the doctor
    Given a skein
    And I have run `braid setup claude-code --write`
    When I run `braid setup claude-code --shared`
    And I run `braid setup claude-code --write --json`
    Then the result has {"changed": []}
    And the file ".mcp.json" contains "braid-shared", "--extended"
    And the file ".claude/settings.local.json" lacks "braid-shared"

  @SETUP-17
  Scenario: That entry's server has none of the skein's tools
    Given a relay
    And alice has a node
    And alice has a skein
    And a server started as `braid mcp --shared --no-skein`
    When I request tools/list
    Then the reply has {"result": {"tools": [{"name": "shared_result"}]}}

  @PRIME-3
  Scenario: A briefing counts the calls that await approval, and says no more of them
    Given a relay
    And alice has the contact bob
    And alice has a skein
    And a stdio upstream with the tool "echo"
    And alice has shared `echo --access contacts`
    When alice runs `braid prime`
    Then the output lacks "approval"
    Given bob has called echo with {"text": "approve me"}, without waiting
    And the request has reached alice
    When alice runs `braid prime`
    Then the output contains "1 call", "Tell the user"
    And the output lacks "approve me", "bob", "echo", "req-", "braid request"
    When alice runs `braid prime --hook opencode`
    Then the output matches "(?s)</braid-data>.*1 call.*Tell the user"
    Given a server started as `braid mcp --extended`
    When I call braid_prime
    Then the result has {"briefing": "~1 call.*Tell the user"}

  @WEB-5
  Scenario: The web client starts with neither a skein nor a node
    Given a relay
    And alice has opened the web client
    Then the page contains "Make the node"
    And the page contains "braid init"
