@git
Feature: A skein goes only to a remote that the user chose

  Background:
    Given a git remote
    And alice has a clone

  Rule: It is offered, and never done unasked

    @GIT-16
    Scenario: init and doctor give the command, and push nothing
      When I run `braid init`
      Then the output contains "only copy" and "braid sync --server git+origin"
      When I run `braid create T`
      And I run `braid doctor`
      Then the output contains "only copy" and "braid sync --server git+origin"
      And alice's link has had 0 connections

    @GIT-16
    Scenario: With no remote they only say that it is the only copy
      Given I have run `git remote remove origin`
      When I run `braid init`
      Then the output contains "only copy"
      And the output lacks "git+"

    @GIT-16
    Scenario: In a clone with no skein, joining is offered first
      When I run `braid list`
      Then it fails
      And the diagnostics match "(?m)^hint: [^`]*`braid secret`.*`braid init --join DOC_ID`.*`braid init` "

    @GIT-13
    Scenario: A name that is no remote is refused
      Given alice has a local skein
      When I run `braid sync --server git+upstream`
      Then it is refused, saying "no git remote named" and "upstream"

    @GIT-16
    Scenario: A remote that is given without git+ is told so
      Given alice has a local skein
      When I run `braid sync --server origin`
      Then it is refused, saying "git+origin"

  Rule: A clone finds the skein

    Background:
      Given alice has a local skein
      And the strands:
        | id   |
        | br-a |

    @GIT-15
    Scenario Outline: The doc id is enough to find <server>
      Given alice has run `braid sync --server <server>`
      And bob has a clone
      When bob runs `braid init --join ${doc_id} --json`
      Then the result has {"sync_server": "<server>"}
      And the skein holds "br-a"
      When I run `braid close br-a --require-sync`
      Then it succeeds

      Examples:
        | server            |
        | git+origin        |
        | git+origin#branch |

    @GIT-15 @GIT-13
    Scenario Outline: Joining in a fork with <text> pushes nothing there
      Given alice has run `braid sync --server git+origin`
      And I have run `git init --quiet --bare ${home}/fork.git`
      And I have run `git clone --quiet ${home}/fork.git ${home}/fork`
      And I have run `braid secret`
      And I keep the output as secret_text
      And the working directory is "~/fork"
      When I run `braid init --join "<text>" --json`
      Then the result has {"sync_server": "(absent)"}
      And the diagnostics contain "not on git+origin" and "braid sync --server"
      When I run `braid close br-a`
      And I run `git -C ${home}/fork.git for-each-ref`
      Then the output is ""

      Examples:
        | text           |
        | ${doc_id}      |
        | ${secret_text} |

    @GIT-15
    Scenario: A remote that does not answer does not stop the join
      Given bob has a clone
      And bob is offline
      When bob runs `braid init --join ${doc_id}`
      Then the diagnostics contain "could not look" and "braid sync --server"
      Given alice has run `braid sync --server git+origin`
      And bob is online
      When bob runs `braid init --join ${doc_id}`
      Then the skein holds "br-a"

    @GIT-15
    Scenario Outline: A skein that has moved from <old> to <new> is found where it is now
      Given alice has run `braid sync --server <old>`
      And the remote takes <pushes>
      And alice has run `braid sync --server <new>`
      And bob has a clone
      When bob runs `braid init --join ${doc_id} --json`
      Then the result has {"sync_server": "<new>"}

      Examples:
        | old               | new               | pushes        |
        | git+origin        | git+origin#branch | only branches |
        | git+origin#branch | git+origin        | every push    |

    @GIT-15
    Scenario: The sender may know the remote by another name
      Given I have run `git remote rename origin upstream`
      And I have run `braid sync --server git+upstream`
      And I have run `braid secret`
      And I keep the output as secret_text
      And bob has a clone
      When bob runs `braid init --join "${secret_text}" --json`
      Then the result has {"sync_server": "git+origin"}

  Rule: A name may come to lead elsewhere

    Background:
      Given alice has a local skein
      And the strands:
        | id   |
        | br-a |
      And I have run `git init --quiet --bare ${home}/fork.git`
      And I have run `braid sync --server git+origin`

    @GIT-13
    Scenario Outline: After set-url it is offline until the new place is chosen, with BRAID_SYNC_URL "<variable>"
      Given the variable BRAID_SYNC_URL is "<variable>"
      And I have run `git remote set-url origin ${home}/fork.git`
      When I run `braid list`
      Then the diagnostics contain "offline", "fork.git" and "braid sync --server git+origin"
      When I run `braid close br-a --json`
      Then the result has {"sync": "offline"}
      When I run `git -C ${home}/fork.git for-each-ref`
      Then the output is ""
      When I run `braid sync --server git+origin`
      Then the diagnostics contain "no notice is left"
      When I run `git -C ${home}/fork.git for-each-ref`
      Then the output contains "refs/braid/"

      Examples:
        | variable   |
        |            |
        | git+origin |

    @GIT-13
    Scenario Outline: A new rule for <kind> is a new place too
      Given I have run `git config --global url.${home}/fork.git.<kind> ${git_url}`
      When I run `braid close br-a --json`
      Then the result has {"sync": "offline"}
      And the diagnostics contain "fork.git" and "braid sync --server"

      Examples:
        | kind          |
        | insteadOf     |
        | pushInsteadOf |

    @GIT-13
    Scenario Outline: A cloned file that names <server> is not obeyed, even by a server
      Given I have run `git clone --quiet ${home}/fork.git ${home}/fork`
      And the file "~/fork/.braid.toml" holds:
        """
        doc_id = "${doc_id}"
        sync_server = "<server>"
        """
      And the working directory is "~/fork"
      When I run `braid close br-a --json`
      Then the result has {"sync": "offline"}
      And the diagnostics contain "braid sync --server"
      When I read "braid://skein"
      Then the result has {"connection": {"online": false, "offline_reason": "~braid sync --server"}}
      When I run `git -C ${home}/fork.git for-each-ref`
      Then the output is ""

      Examples:
        | server               |
        | git+origin           |
        | git+${home}/fork.git |

    @GIT-13
    Scenario: A worktree has its checkout's choice
      Given I have run `git worktree add --quiet ${home}/second`
      And the working directory is "~/second"
      When I run `braid close br-a --require-sync`
      Then the diagnostics are ""

    @GIT-13
    Scenario: A fresh CI machine chooses by its environment
      Given bob has a clone
      And the variable BRAID_DOC_ID is "${doc_id}"
      And the variable BRAID_SYNC_URL is "git+origin"
      When I run `braid close br-a --require-sync`
      Then the diagnostics are ""

    @GIT-13
    Scenario: A hook does not trust git's settings in a checkout that an agent has made
      Given the variable BRAID_SYNC_URL is "${link}"
      And the variable BRAID_DOC_ID is "${doc_id}"
      And I have run `git init --quiet ${home}/planted`
      And I have run `git -C ${home}/planted config core.gitProxy ${home}/planted/run`
      And the file "~/planted/run" holds:
        """
        #!/bin/sh
        touch "$HOME/ran"
        """
      And I have run `chmod +x ${home}/planted/run`
      And the working directory is "~/planted"
      When I run `braid prime --hook claude-code`
      Then there is no file "~/ran"

  Rule: A skein moves between a relay and a remote

    Background:
      Given a relay
      And alice has a local skein
      And the strands:
        | id   |
        | br-a |
        | br-b |

    @GIT-14
    Scenario Outline: From <old> to <new>, the others are told and follow
      Given alice has run `braid sync --server <old>`
      And bob has run `braid init --join ${doc_id} --sync-server <old>`
      And alice has run `braid sync --server <new>`
      And alice has run `braid close br-a --require-sync`
      When bob runs `braid close br-b --json`
      Then the diagnostics contain "moved" and "<new>"
      When bob runs `braid sync --server <new>`
      And alice and bob meet
      Then the ready strands are ""

      Examples:
        | old            | new            |
        | ${other_relay} | ${relay}       |
        | ${relay}       | ${other_relay} |

    @GIT-7
    Scenario: Nobody is sent to a remote that will not take the log
      Given alice has run `braid sync --server ${other_relay}`
      And the remote takes no push, saying "No rights"
      When I run `braid sync --server git+origin`
      Then it is refused, saying "No rights"
      When I run `braid close br-a --require-sync`
      Then the diagnostics are ""
