Feature: Setting up from the command line

  @core @CMD-1
  Scenario: init writes a private file, once
    When I run `braid init --name shop --prefix sh --sync-server ${sync_server}`
    Then it says "gitignore"
    And the file ".braid.toml" has mode 0600
    And the file ".braid.toml" contains 'doc_id = "${doc_id}"' and 'sync_server = "${sync_server}"'
    When I run `braid create T`
    Then the output matches "^sh-[0-9a-z]{8}\n$"
    When I read "braid://skein"
    Then the result has {"name": "shop", "id_prefix": "sh"}
    Given the file "copy" holds "${file:.braid.toml}"
    When I run `braid init --sync-server ${sync_server}`
    Then it is refused, saying ".braid.toml"
    And the file ".braid.toml" is "${file:copy}"

  @core @CMD-1
  Scenario: init joins an existing skein
    Given a skein with the strands:
      | id   |
      | br-a |
    And the working directory is "~/clone"
    When I run `braid init --join ${doc_id} --sync-server ${sync_server}`
    Then the file "~/clone/.braid.toml" contains 'doc_id = "${doc_id}"'
    When I run `braid list`
    Then it lists "br-a"

  @core @CMD-1 @SECRET-1
  Scenario: init can print the configuration instead
    When I run `braid init --print-only --sync-server ${sync_server}`
    Then the output matches '(?m)^doc_id = "[^"]+"$'
    And there is no file ".braid.toml"

  @extended @CMD-15
  Scenario: What init prints is a working configuration
    Given I have run `braid init --print-only`
    And I save the output as ".braid.toml"
    When I run `braid create T`
    Then the skein holds "${id}"

  @extended @CMD-15
  Scenario Outline: init keeps the file out of git
    Given I have run `git init --quiet`
    And the file ".git/info/exclude" holds "no-final-newline"
    And the working directory is "<folder>"
    When I run `braid init`
    And I run `git check-ignore .braid.toml no-final-newline`
    Then it lists ".braid.toml, no-final-newline"
    And there is no file ".gitignore"

    Examples:
      | folder |
      | .      |
      | sub    |

  @extended @REC-3 @CMD-1
  Scenario Outline: A prefix that would spoil ids is refused
    When I run `braid init --prefix "<prefix>"`
    Then it is refused, saying "prefix"
    And there is no file ".braid.toml"

    Examples:
      | prefix |
      | a:b    |
      | a b    |

  @extended @CONFIG-8
  Scenario: init can be pointed at a project
    Given the working directory is "~/elsewhere"
    When I run `braid init --project ${project}`
    Then the file ".braid.toml" contains "doc_id"
    And there is no file "~/elsewhere/.braid.toml"

  @core @CMD-13
  Scenario: config says where each field came from
    Given a skein
    When I run `braid config`
    Then the output contains "${project}/.braid.toml", "${sync_server}", "BRAID_SYNC_URL", "tester" and "BRAID_AUTHOR"

  @core @CMD-14
  Scenario: The guide for agents needs no skein
    When I run `braid agents-info`
    Then the output contains "braid ready", "braid create" and "braid close"

  @core @CMD-14
  Scenario: Installing the guide again refreshes only its own block
    When I run `braid agents-info --install skills/braid`
    Then the file "skills/braid/SKILL.md" contains "braid"
    Given the file "wanted" holds "${file:skills/braid/SKILL.md}My own notes."
    And the file "skills/braid/SKILL.md" holds "${file:wanted}"
    When I run `braid agents-info --install skills/braid`
    Then the file "skills/braid/SKILL.md" is "${file:wanted}"

  @extended @CMD-14
  Scenario: Installing the guide again brings a stale block up to date
    Given I have run `braid agents-info --install skill`
    And the file "fresh" holds "${file:skill/SKILL.md}"
    And I have run `sed "s/braid close/braid stale/" fresh`
    And I save the output as "skill/SKILL.md"
    Then the file "skill/SKILL.md" contains "braid stale"
    When I run `braid agents-info --install skill`
    Then the file "skill/SKILL.md" is "${file:fresh}"

  @core @CMD-14
  Scenario: Someone else's skill file is left alone
    Given the file "skill/SKILL.md" holds "Mine."
    When I run `braid agents-info --install skill`
    Then it is refused
    And the file "skill/SKILL.md" is "Mine."

  @extended @CMD-18
  Scenario Outline: Completions need no skein
    When I run `braid completions <shell>`
    Then the output contains "braid" and "undefer"

    Examples:
      | shell |
      | bash  |
      | zsh   |
      | fish  |

  @extended @CMD-19 @CLI-4
  Scenario: init, secret and config as JSON
    When I run `braid init --name shop --prefix sh --sync-server ${sync_server} --json`
    Then the result is {"name": "shop", "id_prefix": "sh", "config_file": "~[.]braid[.]toml$", "sync_server": "${sync_server}"}
    When I run `braid secret --json`
    Then the result is {"doc_id": "${doc_id}", "sync_server": "${sync_server}"}
    When I run `braid config --json`
    Then the result is:
      """
      {"doc_id": {"value": "[redacted]", "source": "~[.]braid[.]toml"},
       "sync_server": {"value": "${sync_server}", "source": "~BRAID_SYNC_URL"},
       "author": {"value": "tester", "source": "~BRAID_AUTHOR"},
       "agent": {"value": "(any)", "source": "(any)"},
       "sync_timeout": {"value": "(any)", "source": "~BRAID_SYNC_TIMEOUT"},
       "store": "~^/"}
      """

  @extended @CMD-19 @CLI-4
  Scenario Outline: The other commands that are not tools, as JSON
    When I run `braid <command> --json`
    Then the result <shape>

    Examples:
      | command                     | shape                                                 |
      | init --print-only           | has {"doc_id": "~^braid1", "config_file": "(absent)"} |
      | agents-info                 | is {"guide": "~braid ready"}                          |
      | agents-info --install skill | is {"installed": "~SKILL[.]md$"}                      |
      | completions bash            | is {"script": "~undefer"}                             |
