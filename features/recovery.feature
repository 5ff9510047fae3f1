@extended
Feature: Nobody is locked out of a skein

  Rule: A lost .braid.toml comes back

    Background:
      Given a relay
      And alice has a local skein
      And I have run `git init --quiet`
      And the strands:
        | id   |
        | br-a |

    @SPARE-1 @SPARE-2
    Scenario: After git clean, the error names the way back
      Given I have run `git clean -xfdq`
      And the working directory is "src"
      When I run `braid list`
      Then it fails, saying "braid init --recover"
      When I run `braid init --recover`
      And I run `braid list`
      Then it lists "br-a"
      And the file ".braid.toml" has mode 0600
      And there is no file "src/.braid.toml"

    @SPARE-1
    Scenario: A file that braid did not write is kept when it is first read, with its other settings
      Given the file "~/clone/.braid.toml" holds:
        """
        doc_id = "${doc_id}"
        author = "wren"
        """
      And the working directory is "~/clone"
      And I have run `braid list`
      And I have run `rm .braid.toml`
      When I run `braid init --recover`
      Then the file "~/clone/.braid.toml" contains "${doc_id}" and "wren"

    @SPARE-1
    Scenario: The spare outlives the data folder
      Given I have run `braid export`
      And I save the output as "~/backup.jsonl"
      And I have run `rm -r .braid.toml ${home}/.local/share`
      When I run `braid init --recover`
      Then the file ".braid.toml" contains "${doc_id}"

    @SPARE-1
    Scenario: A spare that cannot be written fails no query
      Given the file "~/blocked" holds "a file where a folder should be"
      And the variable XDG_STATE_HOME is "${home}/blocked"
      When I run `braid list`
      Then it lists "br-a"
      And the diagnostics are ""
      When I run `braid doctor --json`
      Then it exits with 1
      And the result at "/checks" includes {"name": "spare", "ok": false}

    @SPARE-2
    Scenario: An inner project that has lost its file does not slip into the outer skein unnoticed
      Given the working directory is "inner"
      And I have run `braid init`
      And I have run `braid create Inner`
      And I have run `rm .braid.toml`
      When I run `braid list`
      Then the diagnostics contain "braid init --recover"
      When I run `braid init --recover`
      And I run `braid list`
      Then the output contains "Inner"
      And the diagnostics are ""

    @SPARE-2
    Scenario: Recovering never replaces a file
      When I run `braid init --recover`
      Then it is refused, saying "already exists"

    @SPARE-2
    Scenario Outline: Every clone recovers the skein as it stands after a rotation
      Given the file "~/clone/.braid.toml" holds "${file:.braid.toml}"
      And I have run `braid --project ${home}/clone list`
      And I have run `braid rotate <flag>`
      And I have run `braid close br-a`
      And I have run `rm .braid.toml ${home}/clone/.braid.toml`
      When I run `braid init --recover`
      And I run `braid init --recover --project ${home}/clone`
      And I run `braid list --status closed --project ${home}/clone`
      Then it lists "br-a"
      And the file ".braid.toml" contains "${last_doc_id}"

      Examples:
        | flag     |
        |          |
        | --revoke |

    @SPARE-1 @SPARE-3
    Scenario: Starting afresh by mistake loses nothing
      Given I have run `braid stores --json`
      And I keep "/0/store" as first
      And I have run `rm .braid.toml`
      When I run `braid init`
      Then the diagnostics contain "braid init --recover ${first}"
      Given I have run `rm .braid.toml`
      When I run `braid init --recover`
      Then the diagnostics contain "${first}"
      Given I have run `rm .braid.toml`
      When I run `braid init --recover ${first}`
      And I run `braid list`
      Then it lists "br-a"

    @SPARE-4
    Scenario: A doc id from the environment stays off the disk, through a rotation too
      Given the working directory is "~/elsewhere"
      And I have run `braid init --print-only`
      And the variable BRAID_DOC_ID is "${last_doc_id}"
      And I have run `braid create T`
      And I have run `braid rotate --json`
      And I keep "/doc_id" as rotated
      When I run `sh -c 'grep -rliF -e "$1" -e "$2" "$HOME"; echo "grep said $?"' sh ${other_doc_id} ${rotated}`
      Then the output is "grep said 1"

    @STORE-4
    Scenario: A store whose id is gone for good can be listed and exported
      Given I have run `braid export`
      And I save the output as "~/before.jsonl"
      And I have run `rm -r .braid.toml ${home}/.local/state`
      When I run `braid stores --json`
      Then the result has [{"name": "demo", "strands": 1, "recoverable": false}]
      And I keep "/0/store" as store
      When I run `braid export --store ${store}`
      Then the output is "${file:~/before.jsonl}"
      When I run `braid init --recover ${store}`
      Then it fails, saying "export --store"

  Rule: Every backup restores

    @BACKUP-1
    Scenario: With the store lost and no sync server, an import starts the skein again
      Given a relay
      And alice has a local skein
      And the strands:
        | id           |
        | zq-1         |
        | zq-sow-beans |
      And I have run `braid export`
      And I save the output as "backup.jsonl"
      And the file "empty.jsonl" holds ""
      And I have run `rm -r ${home}/.local/share`
      When I run `braid list`
      Then it fails, saying "braid import"
      When I run `braid import backup.jsonl --dry-run`
      And I run `braid import empty.jsonl`
      Then it fails, saying "has not been fetched yet"
      When I run `braid import backup.jsonl`
      Then the diagnostics contain "starts again"
      And the export is "${file:backup.jsonl}"
      When I run `braid create T`
      Then the output matches "^zq-[0-9a-z]{8}\s*$"

    @BACKUP-2
    Scenario: Notes that merging took past the limit import again
      Given a relay
      And alice has a skein
      # These 1,040,000 bytes are four to a character, because the time of a merge grows with the characters.
      And the strands:
        | id   | notes         |
        | br-a | ${260000 x 𝐧} |
      And bob has joined
      And bob is offline
      And the file "notes" holds "${8000 x b}"
      And bob has run `braid update br-a --append-notes-file notes`
      And I am alice
      And the file "notes" holds "${8000 x a}"
      And alice has run `braid update br-a --append-notes-file notes`
      When alice and bob meet
      And alice runs `braid export`
      Then the output contains "${8000 x a}" and "${8000 x b}"
      Given I save the output as "backup.jsonl"
      And the working directory is "~/restored"
      And I have run `braid init`
      When I run `braid import ${project}/backup.jsonl`
      And I run `braid export`
      Then the output is "${file:backup.jsonl}"

    @BACKUP-2
    Scenario: What an import would read another way comes back as it was exported
      Given a skein
      And the file "backup.jsonl" holds:
        """
        {"id":"br-a","title":"A","status":"done","priority":2,"issue_type":"task","created_at":"2020-01-01T00:00:00Z","created_by":"bo","updated_at":"2020-01-01T00:00:00Z"}
        {"id":"br-b","title":"B","status":"open","priority":2,"issue_type":"gate","created_at":"2020-01-01T00:00:00Z","created_by":"bo","updated_at":"2020-01-01T00:00:00Z"}
        """
      When I run `braid import backup.jsonl`
      Then the export is "${file:backup.jsonl}"
      When I run `braid list --status done`
      Then it lists "br-a"

  Rule: A skein can be read and joined wherever it is

    @STORE-5
    Scenario Outline: Queries work where no file can grow
      Given a skein with the strands:
        | id   |
        | br-a |
      When I run `sh -c 'trap "" XFSZ; ulimit -f 0; exec "$0" <query>' ${braid}`
      Then the output contains "br-a"

      Examples:
        | query               |
        | ready               |
        | show br-a           |
        | export              |
        | search br           |
        | history br-a --json |
        | prime               |

    @CONFIG-10
    Scenario: The worktrees of a bare repository share a skein, which outlives the one that started it
      Given I have run `git init --quiet`
      And I have run `git -c user.name=t -c user.email=t@example.com commit --allow-empty -m start`
      And I have run `git clone --quiet --bare . ${home}/bare.git`
      And I have run `git -C ${home}/bare.git worktree add ${home}/one`
      And I have run `git -C ${home}/bare.git worktree add ${home}/two`
      And the working directory is "~/one"
      And a skein with the strands:
        | id   |
        | br-a |
      And the working directory is "~/two/src"
      When I run `braid list`
      Then it lists "br-a"
      Given I have run `git -C ${home}/bare.git worktree remove --force ${home}/one`
      When I run `braid init --recover`
      And I run `braid list`
      Then it lists "br-a"

    @CONFIG-10
    Scenario: Worktrees that disagree are not chosen between
      Given I have run `git init --quiet`
      And I have run `git -c user.name=t -c user.email=t@example.com commit --allow-empty -m start`
      And I have run `git clone --quiet --bare . ${home}/bare.git`
      And I have run `git -C ${home}/bare.git worktree add ${home}/one`
      And I have run `git -C ${home}/bare.git worktree add ${home}/two`
      And I have run `git -C ${home}/bare.git worktree add ${home}/three`
      And I have run `braid init --project ${home}/one`
      And I have run `braid init --project ${home}/two`
      When I run `braid list --project ${home}/three`
      Then it fails, saying "different skeins"

    @CONFIG-10
    Scenario: A linked worktree of a submodule uses the submodule's file
      Given I have run `git init --quiet ${home}/library`
      And I have run `git -C ${home}/library -c user.name=t -c user.email=t@example.com commit --allow-empty -m start`
      And I have run `git init --quiet`
      And I have run `git -c protocol.file.allow=always submodule add ${home}/library library`
      And the working directory is "library"
      And a skein with the strands:
        | id   |
        | br-a |
      And I have run `git worktree add ${home}/linked`
      When I run `braid list --project ${home}/linked`
      Then it lists "br-a"

    @JOIN-1
    Scenario Outline: What `braid secret` prints is good for joining, from an argument or from stdin
      Given a relay
      And alice has a skein
      And the strands:
        | id   |
        | br-a |
      And I have run `braid secret <flag>`
      And I keep the output as printed
      And I am bob
      When I run `braid init --join <argument>` with the input:
        """
        ${printed}
        """
      And I run `braid list`
      Then it lists "br-a"

      Examples:
        | flag   | argument     |
        |        | '${printed}' |
        |        | -            |
        | --json | -            |

    @JOIN-1
    Scenario: A sync server that was mangled on its way is not dropped in silence
      Given a skein
      And another machine
      When I run `braid init --join 'doc_id = "${doc_id}" sync_server = "${sync_server}"'`
      Then the diagnostics contain "sync_server" and "cannot be read"

    @JOIN-2
    Scenario: A skein that was started by mistake does not stand in the way of joining
      Given a relay
      And alice has a skein
      And the strands:
        | id   |
        | br-a |
      And bob has a local skein
      And the file ".braid.toml" holds '${file:.braid.toml}author = "Robert"'
      When bob has joined
      Then the diagnostics lack "warning"
      And the file ".braid.toml" contains "${doc_id}" and "Robert"
      And the skein holds "br-a"

    @JOIN-2
    Scenario Outline: One that has been used by `braid <use>` does
      Given a relay
      And alice has a skein
      And bob has a local skein
      And I have run `braid <use>`
      When I run `braid init --join ${doc_id}`
      Then it is refused, saying "already exists"

      Examples:
        | use                   |
        | create T              |
        | sync --server ${link} |

    @JOIN-1
    Scenario: A new doc id is adopted from stdin
      Given a relay
      And alice has a skein
      And bob has joined
      And alice has run `braid rotate --revoke`
      And I am bob
      When I run `braid rotate --adopt -` with the input:
        """
        ${last_doc_id}
        """
      Then the file ".braid.toml" contains "${last_doc_id}"
