@git
Feature: A skein's log is kept in the project's git remote

  Background:
    Given a git remote
    And alice has a clone
    And alice has a local skein
    And the strands:
      | id   | title        |
      | br-a | Secret plans |
      | br-b | Other        |

  Rule: The remote holds one ref, which says nothing

    Background:
      Given I have run `git config user.name "Alice Liddell"`
      And I have run `git config commit.gpgSign true`

    @GIT-2
    Scenario: Each commit has one file, with only its own entries
      Given I have run `braid sync --server git+origin`
      And I have run `braid comment br-a ${noise:20000} --require-sync`
      And I have run `braid close br-b --require-sync`
      When I run `git -C ${repository} for-each-ref --format=%(refname)`
      Then the output matches "^refs/braid/[0-9a-f]{64}\n$"
      Given I keep the output as ref
      When I run `git -C ${repository} ls-tree --long ${ref}`
      Then the output matches "^100644 blob \w+ +\d{3}\tentries\n$"
      When I run `git -C ${repository} log ${ref} "--format=%an %ae %cn %ce %s %G?"`
      Then the output matches "^(braid braid@invalid braid braid@invalid braid \[skip ci\] N\n)+$"
      When I run `git -C ${repository} fsck --strict --no-progress`
      Then the relay has seen none of "Secret plans" and "Alice Liddell"

    @GIT-2
    Scenario Outline: The log may be a branch
      Given the remote takes only branches
      When I run `braid sync --server git+origin<ending>`
      And I run `braid close br-b --require-sync`
      And I run `git -C ${repository} for-each-ref --format=%(refname)`
      Then the output matches "^refs/heads/<folder>/[0-9a-f]{64}\n$"

      Examples:
        | ending            | folder     |
        | #branch           | braid      |
        | #branch=team/logs | team/logs  |

  Rule: The checkout lends its settings, and is left alone

    @GIT-3
    Scenario: Nothing in the checkout changes, and no hook runs
      Given the file "~/hooks/pre-push" holds:
        """
        #!/bin/sh
        touch "$HOME/hook-ran"; exit 1
        """
      And I have run `chmod +x ${home}/hooks/pre-push`
      And I have run `cp ${home}/hooks/pre-push ${home}/hooks/reference-transaction`
      And I have run `git config --global core.hooksPath ${home}/hooks`
      And I have run `git config --global push.followTags true`
      And I have run `cp -R .git ${home}/git-before`
      When I run `braid sync --server git+origin`
      And bob has joined
      And bob runs `braid close br-b --require-sync`
      And alice runs `braid sync`
      And I run `diff -r .git ${home}/git-before`
      Then there is no file "~/hook-ran"
      And the ready strands are "br-a"

    @GIT-3
    Scenario: The variables of a git hook do not lead braid into the checkout
      Given I have run `cp -R .git ${home}/git-before`
      And the variable GIT_DIR is "${project}/.git"
      And the variable GIT_OBJECT_DIRECTORY is "${project}/.git/objects"
      And the variable GIT_INDEX_FILE is "${project}/.git/index"
      When I run `braid sync --server git+origin`
      And I run `braid close br-b --require-sync`
      And I run `diff -r .git ${home}/git-before`
      Then it succeeds

    @GIT-4
    Scenario Outline: insteadOf is heeded from <source>
      Given I have run `git remote set-url origin company:project`
      And the file "~/included" holds:
        """
        [url "${git_url}"]
        insteadOf = company:project
        """
      And I have run `git config <setting> ${home}/included`
      When I run `braid sync --server git+origin`
      And bob has joined
      Then the skein holds "br-a, br-b"

      Examples:
        | source                            | setting                                    |
        | the checkout                      | include.path                               |
        | the user's file                   | --global include.path                      |
        | what is included for this folder  | --global includeIf.gitdir:${project}/.path |

    @GIT-4
    Scenario Outline: The log goes where a push would, by <setting>
      Given I have run `git remote set-url origin ${home}/nowhere`
      And I have run `git config <setting>`
      When I run `braid sync --server git+origin`
      And I run `braid sync`
      And bob has joined
      Then the skein holds "br-a, br-b"

      Examples:
        | setting                                      |
        | remote.origin.pushurl ${git_url}             |
        | url.${git_url}.pushInsteadOf ${home}/nowhere |

    @GIT-4
    Scenario: A remote's name may have a slash, and its settings may name the host's programs
      Given I have run `git remote add team/main ${repository}`
      And I have run `git config remote.team/main.uploadpack "touch ${home}/fetched; git-upload-pack"`
      And I have run `git config remote.team/main.receivepack "touch ${home}/pushed; git-receive-pack"`
      When I run `braid sync --server git+team/main`
      And I run `ls ${home}`
      Then the output contains "fetched" and "pushed"

    @GIT-4
    Scenario: A command in a nested checkout uses the remote of the skein's own
      Given I have run `braid sync --server git+origin`
      And I have run `git init --quiet vendor`
      And I have run `git -C vendor remote add origin ${home}/nowhere`
      And the working directory is "vendor"
      When I run `braid close br-b --require-sync`
      Then the diagnostics are ""

    @GIT-6
    Scenario: A repository that is planted in the store's folder is never used
      Given I have run `braid sync --server git+origin`
      And I have run `braid config --json`
      And I keep "/store" as store
      And I have run `git init --quiet --bare ${store}`
      And I have run `git init --quiet ${store}`
      And I have run `git config --file ${store}/config url.${home}/nowhere.insteadOf git:`
      And I have run `cp ${store}/config ${store}/.git/config`
      When I run `braid close br-b --require-sync`
      And I run `find ${store} -path "*/objects/*" -type f`
      Then the output is ""

  Rule: A remote is only ever a place

    @GIT-5
    Scenario Outline: <remote> is refused, however it is named
      When I run `braid sync --server 'git+<remote>'`
      Then it is refused, saying "a git remote must be"
      Given I have run `git config -- remote.origin.url '<remote>'`
      And I have run `git config --global protocol.ext.allow always`
      When I run `braid sync --server git+origin`
      Then it is refused, saying "a git remote must be"
      Given the variable BRAID_SYNC_URL is "git+<remote>"
      When I run `braid close br-b --json`
      Then the result has {"sync": "offline"}
      And there is no file "ran"

      Examples:
        | remote                       |
        | ext::touch ran               |
        | --upload-pack=touch ran      |
        | ssh://-oProxyCommand=touch/a |

    @GIT-5
    Scenario: insteadOf cannot turn a remote into a command
      Given I have run `git config --global protocol.ext.allow always`
      And I have run `git config "url.ext::touch ran.insteadOf" ${git_url}`
      When I run `braid sync --server git+origin`
      Then it is refused
      And there is no file "ran"

    @GIT-5
    Scenario Outline: <command> shows no password
      Given I have run `git config url.${git_url}.insteadOf https://me:hunter2@host.invalid/a`
      And I have run `braid sync --server git+https://me:hunter2@host.invalid/a`
      And alice is <state>
      When I run `braid <command>`
      Then it may fail, saying "host.invalid"
      And the output lacks "hunter2"
      And the diagnostics lack "hunter2"

      Examples:
        | command       | state   |
        | sync          | online  |
        | sync --json   | offline |
        | config        | online  |
        | doctor        | online  |
        | secret        | online  |
        | close br-a    | offline |

  Rule: A host may refuse

    @GIT-7
    Scenario: A refused write is saved, and is sent later
      Given I have run `braid sync --server git+origin`
      And the remote takes no push, saying "Over the size limit"
      When I run `braid close br-b --json`
      Then the result has {"sync": "unconfirmed"}
      And the diagnostics contain "Over the size limit" and "braid sync"
      When I run `braid sync`
      Then it is refused, saying "Over the size limit"
      When I run `braid prime`
      Then the output contains "still to send"
      When the remote takes every push
      And I run `braid sync`
      And bob has joined
      Then the ready strands are "br-a"

    @GIT-7
    Scenario: A host's words cannot drive the terminal
      Given I have run `braid sync --server git+origin`
      And the remote takes no push, saying "${U+001B}]0;title${U+0007}Refused"
      When I run `braid close br-b`
      Then the diagnostics contain "Refused"
      And the diagnostics lack "${U+001B}"

    @GIT-7
    Scenario: Someone who may not push still reads
      Given I have run `braid sync --server git+origin`
      And bob has joined
      And alice has run `braid close br-b --require-sync`
      And the remote takes no push, saying "Read only"
      When bob runs `braid claim br-a --json`
      Then the result has {"provisional": true, "sync": "unconfirmed"}
      And the diagnostics contain "Read only"
      And strand "br-b" has {"status": "closed"}

    @GIT-7 @GIT-11
    Scenario: A running server tries again by itself
      Given I have run `braid sync --server git+origin`
      And the variable BRAID_FETCH_INTERVAL is "1"
      And alice has a server that is in sync
      And the remote takes no push, saying "Not now"
      When I call braid_close with {"ids": ["br-b"]}
      Then the result has {"sync": "unconfirmed", "warnings": ["~Not now"]}
      When I read "braid://skein"
      Then the result has {"connection": {"online": true, "in_sync": false}}
      When the remote takes every push
      Then in time "braid://skein" has {"connection": {"in_sync": true}}

    @GIT-7
    Scenario: A command does not go by what a running server was refused earlier
      Given I have run `braid sync --server git+origin`
      And alice has a server that is in sync
      And the remote takes no push, saying "Not now"
      And I have called braid_close with {"ids": ["br-b"]}
      When the remote takes every push
      And I run `braid close br-a --json`
      Then the result has {"sync": "confirmed"}

    @GIT-7
    Scenario: A host that takes only branches is not chosen, and the way on is given
      Given the remote takes only branches, saying "Branches only"
      When I run `braid sync --server git+origin`
      Then it is refused, saying "Branches only" and "#branch"
      And the file ".braid.toml" lacks "sync_server"

    @GIT-7
    Scenario: A revocation goes through even if its seal does not
      Given I have run `braid sync --server git+origin`
      And the remote takes only new refs, saying "Frozen"
      When I run `braid rotate --revoke`
      Then the diagnostics contain "not sealed" and "Frozen"
      And the file ".braid.toml" lacks "${doc_id}"
      When bob runs `braid init --join ${other_doc_id} --sync-server ${link}`
      Then the skein holds "br-a, br-b"

  Rule: A log that is lost is filled again

    Background:
      Given I have run `braid sync --server git+origin`
      And bob has joined

    @GIT-12
    Scenario Outline: `braid <command>` finds that `git push --mirror` has deleted the ref
      Given alice has run `git push --quiet --mirror origin`
      When bob runs `braid <command> br-b --json`
      Then the result has {"sync": "confirmed"}
      And the diagnostics match "(?m)^warning: .*uploading"
      When carol has joined
      Then bob and carol have the same export

      Examples:
        | command |
        | close   |
        | claim   |

    @GIT-12
    Scenario: A write finds that the ref was rewound
      Given the relay is backed up
      And alice has run `braid close br-a --require-sync`
      And the relay is restored
      When alice runs `braid close br-b --require-sync`
      And carol has joined
      Then the ready strands are ""

    @GIT-12 @GIT-11
    Scenario: A running server fills it unasked
      Given the variable BRAID_FETCH_INTERVAL is "1"
      And bob has a server that is in sync
      When alice runs `git push --quiet --mirror origin`
      And carol has joined
      Then in time carol has strand "br-b" with {"status": "open"}
