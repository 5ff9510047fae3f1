@extended
Feature: The log of the whole skein

  Rule: Each change has a line

    Background:
      Given a skein with the strands:
        | id   | title | labels | description |
        | br-a | Alpha | api    | First words |
        | br-b | Beta  |        |             |

    @LOG-1
    Scenario Outline: <command>
      Given the variable BRAID_AGENT is "worker-1"
      And I have run `braid <command>`
      When I run `braid log --limit 1 --json`
      Then the result has {"changes": [{"time": "(time)", "author": "tester", "agent": "worker-1", "summary": "~<summary>"}]}

      Examples:
        | command                                 | summary                |
        | create Gamma                            | creat                  |
        | claim br-a                              | claim                  |
        | close br-a --reason "All done"          | closed.*All done       |
        | comment br-a "One${U+000A}two"          | One two                |
        | update br-a -p 0 --remove-label api     | priority.*api          |
        | update br-a -d "Other words"            | description            |
        | update br-a --append-notes "New notes"  | notes                  |
        | dep add br-a br-b                       | br-b                   |
        | defer br-a                              | deferred               |
        | delete br-b                             | deleted                |

    @LOG-1
    Scenario: The newest comes first, and leads to the history
      Given I have run `braid claim br-a`
      And I have run `braid release br-a`
      And I have run `braid update br-b --title Renamed`
      When I run `braid log --since 1h --json`
      Then the result has:
        """
        {"changes": [{"id": "br-b", "strand_title": "Renamed"}, {"id": "br-a", "summary": "~releas"}, {"id": "br-a", "summary": "~claim"}]}
        """
      And I keep "/changes/0/version" as version
      And `braid history br-b --version ${version}` has {"changes": [{"fields": {"title": {"after": "Renamed"}}}]}
      When I run `braid log --since 1h`
      Then the output matches "^[0-9T:-]+Z +tester .* br-b .*Renamed.*\n.* br-a .*\n.* br-a .*\n$"

    @LOG-1
    Scenario: A deleted strand keeps its changes
      Given I have run `braid comment br-b Doomed`
      And I have run `braid delete br-b`
      Then `braid log --since 1h` has {"changes": [{"id": "br-b", "strand_title": "(absent)"}, {"summary": "~Doomed"}]}

    @LOG-1 @CLI-6
    Scenario: A long change with odd characters stays on one short line
      Given I have run `braid comment br-a "${U+001B}[31m${2000 x word }"`
      When I run `braid log --limit 1`
      Then the output is under 400 bytes
      And the output lacks "${U+001B}"

    @LOG-3
    Scenario Outline: <flags>
      Given the variable CLAUDECODE is "1"
      And I have run `braid update br-a -p 0`
      And the variable BRAID_AGENT is "worker-1"
      And the variable BRAID_AUTHOR is "zoe"
      And I have run `braid update br-b -p 0`
      When I run `braid log --since 1h <flags> --json`
      Then it lists "<ids>"

      Examples:
        | flags             | ids        |
        |                   | br-b, br-a |
        | --by Tester       | br-a       |
        | --by @me          | br-b       |
        | --by worker-1     | br-b       |
        | --by claude-code  | br-a       |
        | --by worker       |            |
        | --label api       | br-a       |
        | --not-label api   | br-b       |

    @LOG-3
    Scenario: A quiet skein says when it last changed
      When I run `braid log --since 1h`
      Then the output is ""
      And the diagnostics contain "latest"

  Rule: An imported strand has the past that its record shows

    @LOG-2
    Scenario: Its creation, comments, closing and last update
      Given a skein
      And the file "in.jsonl" holds:
        """
        {"id": "br-a", "title": "T", "status": "closed", "created_by": "ann", "created_at": "2020-01-01T09:00:00+09:00", "closed_at": "2020-01-03T00:00:00Z", "close_reason": "Shipped", "updated_at": "2020-01-04T00:00:00Z", "comments": [{"author": "bob", "text": "Nearly", "created_at": "2020-01-02T00:00:00Z"}]}
        """
      And I have run `braid import in.jsonl`
      When I run `braid log --json`
      Then the result has:
        """
        {"changes": [
          {"time": "~^2020-01-04", "author": "unknown", "summary": "~updated"},
          {"time": "~^2020-01-03", "author": "unknown", "summary": "~Shipped"},
          {"time": "~^2020-01-02", "author": "bob", "summary": "~Nearly"},
          {"time": "2020-01-01T00:00:00.000000Z", "author": "ann", "version": "(absent)"}]}
        """
      And `braid log --since 2020-01-03` has {"changes": [{}, {}]}

    @LOG-5
    Scenario: A long log is cut short, or comes in pages
      Given a skein
      And 120 strands like {"id": "br-#", "created_at": "2020-01-01T00:00:00Z", "updated_at": "2020-01-01T00:00:00Z"}
      When I run `braid log --json`
      Then it lists 50 strands
      And the diagnostics contain "--limit"
      When I run `braid log --since 2020-01-01 --json`
      Then it lists 120 strands
      Given a server started as `braid mcp --extended`
      When I page through braid_log with {}
      Then the result has {"pages": [50, 50, 20]}
      And it lists the same as `braid log --limit 999 --json`
      When I call braid_log with {"cursor": "nonsense"}
      Then it is refused, saying "cursor"

  Rule: Other replicas' work is there too

    Background:
      Given a relay
      And alice has a skein
      And the strands:
        | id   | title |
        | br-a | Alpha |
      And bob has joined

    @LOG-4 @FIND-5 @MEMORY-5 @git-too
    Scenario: Their changes, words and memories arrive
      Given alice has run `braid claim br-a`
      And alice has run `braid comment br-a "The kettle leaks"`
      And alice has run `braid remember "Tests need a database"`
      When bob runs `braid log --by alice --since 1h --json`
      Then the result has {"changes": [{"summary": "~remember"}, {"summary": "~kettle"}, {"summary": "~claim"}]}
      When bob runs `braid find leaking kettles`
      Then it lists "br-a"
      When bob runs `braid prime`
      Then the output matches "alice.*Tests need a database"

    @LOG-4
    Scenario: Both sides of a conflict are there, once each
      Given alice is offline
      And bob is offline
      And alice has run `braid update br-a --title Left`
      And bob has run `braid update br-a --title Right`
      When alice and bob meet
      Then for alice, `braid log --since 1h` has {"changes": [{"author": "bob", "summary": "~Right"}, {"author": "alice", "summary": "~Left"}]}
      And for bob, `braid log --since 1h` has {"changes": [{"author": "bob"}, {"author": "alice"}]}
