@extended
Feature: The relay token goes only to a server that the user chose

  Background:
    Given a relay
    And alice has a skein
    And I am bob
    And the file ".braid.toml" holds:
      """
      doc_id = "${doc_id}"
      sync_server = "${link}"
      """

  @TOKEN-1
  Scenario: A server that only a cloned file names never sees it, however often the skein is read
    Given I have run `braid list`
    And the variable BRAID_RELAY_TOKEN is "open-sesame-at-work"
    When I run `braid list`
    Then the diagnostics contain "BRAID_SYNC_URL"
    When I run `braid create T --require-sync`
    Then the diagnostics contain "BRAID_SYNC_URL"
    When I run `braid sync`
    Then the diagnostics contain "BRAID_SYNC_URL"
    When I run `rm .braid.toml`
    And I run `braid init --recover`
    And I call braid_list
    Then the relay has seen none of "open-sesame-at-work"

  @TOKEN-1
  Scenario: Nor does it see a token from the user's own file
    Given the file ".braid-project" holds "shop"
    And the file "~/.config/braid/projects.toml" holds:
      """
      [projects.shop]
      relay_token = "open-sesame-at-work"
      """
    When I run `braid list`
    Then the diagnostics contain "BRAID_SYNC_URL"
    And the relay has seen none of "open-sesame-at-work"

  Rule: With a relay that wants the token

    Background:
      Given the relay is restarted with the token "open-sesame"
      And the variable BRAID_RELAY_TOKEN is "open-sesame"

    @TOKEN-1
    Scenario: An agent is told why it is offline
      Given the file "~/clone/.braid.toml" holds "${file:.braid.toml}"
      And I have run `env BRAID_DATA_DIR=${home}/data BRAID_SYNC_URL=${relay} ${braid} sync`
      And the variable BRAID_DATA_DIR is "${home}/data"
      When I call braid_list
      Then the result has {"warnings": ["~BRAID_SYNC_URL"]}

    @TOKEN-2
    Scenario Outline: Choosing the server once is enough
      Given I have run `<choice>`
      When I run `braid create T --require-sync`
      Then the diagnostics are ""

      Examples:
        | choice                                        |
        | braid sync --server ${link}                   |
        | env BRAID_SYNC_URL=${link} ${braid} list      |
        | braid init --print-only --sync-server ${link} |
