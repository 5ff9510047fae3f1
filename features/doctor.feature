@extended
Feature: The doctor

  Rule: With a skein

    Background:
      Given a relay
      And alice has a skein
      And the strands:
        | id   | depends on |
        | br-a | br-b       |
        | br-b |            |
      And I have run `git init --quiet`

    @DOCTOR-1
    Scenario: A healthy project passes every check
      When I run `braid doctor --json`
      Then the result has {"ok": true}
      And the result at "/checks" includes {"name": "config", "ok": true, "detail": "~."}
      And the result at "/checks" includes {"name": "modes", "ok": true}
      And the result at "/checks" includes {"name": "secret", "ok": true}
      And the result at "/checks" includes {"name": "store", "ok": true}
      And the result at "/checks" includes {"name": "index", "ok": true}
      And the result at "/checks" includes {"name": "relay", "ok": true}
      When I run `braid doctor`
      Then the output contains "config" and "modes" and "secret" and "store" and "index" and "relay"

    @DOCTOR-1
    Scenario: Having no sync server is no fault
      Given carol has a local skein
      When I run `braid doctor --json`
      Then the result has {"ok": true}

    @DOCTOR-1
    Scenario: A relay that does not answer is one
      Given alice is offline
      When I run `braid doctor --json`
      Then it exits with 1
      And the result has {"ok": false}
      And the result at "/checks" includes {"name": "relay", "ok": false}
      And the result at "/checks" includes {"name": "store", "ok": true}

    @DOCTOR-1 @DOCTOR-2
    Scenario: A secret that others can read is reported, and mended on request
      Given I have run `chmod 644 .braid.toml`
      When I run `braid doctor --json`
      Then it exits with 1
      And the result at "/checks" includes {"name": "modes", "ok": false, "fix": "~."}
      And the file ".braid.toml" has mode 0644
      When I run `braid doctor --fix`
      Then the file ".braid.toml" has mode 0600

    @DOCTOR-2
    Scenario: So is a store that others can read
      Given I have run `braid config --json`
      And I keep "/store" as store
      And I have run `chmod 755 ${store}`
      When I run `braid doctor --fix`
      Then the folder of "${store}" has mode 0700

    @DOCTOR-1 @DOCTOR-2
    Scenario: A committed secret is reported, and left for a person to deal with
      Given I have run `git add --force .braid.toml`
      And I have run `git -c user.name=A -c user.email=a@example.com commit --quiet --message Oops`
      When I run `braid doctor --fix --json`
      Then it exits with 1
      And the result at "/checks" includes {"name": "secret", "ok": false, "fix": "~."}
      And the file ".braid.toml" contains "${doc_id}"

    @DOCTOR-3
    Scenario Outline: A check that could not run says so
      Given I have run `<breakage>`
      When I run `braid doctor --json`
      Then it exits with 1
      And the result at "/checks" includes {"name": "secret", "ok": false, "detail": "~^not checked"}

      Examples:
        | breakage                                   |
        | sh -c 'echo nonsense > .git/index'         |
        | git config core.repositoryformatversion 99 |

    @DOCTOR-2
    Scenario: Mending loses no strand, claim, history or unsent change
      Given I have run `braid update br-a --notes Earlier`
      And I have run `braid claim br-b`
      And alice is offline
      And I have run `braid update br-a --notes Unsent`
      When I run `braid doctor --fix`
      Then it exits with 1
      And nothing has changed
      And the blocked strands are "br-a"
      Given alice is online
      When I run `braid claim br-b --renew`
      And bob has joined
      And bob runs `braid history br-a`
      Then the output contains "Earlier" and "Unsent"

  Rule: Without one

    @DOCTOR-1
    Scenario: There is no configuration
      When I run `braid doctor --json`
      Then it exits with 1
      And the result at "/checks" includes {"name": "config", "ok": false}

    @DOCTOR-1 @SECRET-4
    Scenario: The configuration is broken, and is not quoted
      Given a skein
      And the file ".braid.toml" holds 'doc_id = "${doc_id}'
      When I run `braid doctor --fix --json`
      Then it exits with 1
      And the result at "/checks" includes {"name": "config", "ok": false}
      And the file ".braid.toml" is 'doc_id = "${doc_id}'
