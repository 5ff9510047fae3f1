@extended @MCP-10
Feature: A server can start the skein, for someone who has no shell

  Scenario: A folder with no skein gets one
    Given a server started as `braid mcp --init`
    When I call braid_create with {"title": "T"}
    Then `braid list` has [{"title": "T"}]

  Scenario: A skein that is there is served
    Given a skein with the strands:
      | id   |
      | br-a |
    And a server started as `braid mcp --init`
    When I call braid_list
    Then it lists "br-a"

  Scenario: A skein whose settings were lost is brought back
    Given a skein with the strands:
      | id   |
      | br-a |
    And I have run `rm .braid.toml`
    And a server started as `braid mcp --init`
    When I call braid_list
    Then it lists "br-a"

  Scenario: Settings that cannot be used are left alone
    Given the file ".braid.toml" holds "docid = 'mistyped'"
    When I run `braid mcp --init`
    Then it fails, saying ".braid.toml"
    And the file ".braid.toml" contains "mistyped"

  Scenario: Servers that start at once all run, and print nothing but the protocol
    When I run `braid mcp --init` 4 times at once
    Then the result is {"exits": {"0": 4}, "printed": []}
