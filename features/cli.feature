Feature: Working from the command line

  Background:
    Given a skein with the strands:
      | id        | title       | priority | issue_type | status      | assignee | defer_until          | depends on | description | comment   |
      | br-a      | Fix gate    | 0        | bug        | in_progress | ann      |                      |            | It creaks   | Oil helps |
      | br-longer | Paint fence | 2        | feature    |             |          |                      | br-a, br-z |             |           |
      | br-z      | Mow         | 3        |            | deferred    |          | 2999-01-01T00:00:00Z |            |             |           |

  @core @CLI-1
  Scenario Outline: Bad usage exits 2
    When I run `braid <arguments>`
    Then it exits with 2
    And the output is ""
    And the diagnostics match "."

    Examples:
      | arguments                |
      | frobnicate               |
      | create                   |
      | close                    |
      | list --frobnicate        |
      | list --all --status open |

  @core @CLI-1
  Scenario: A refusal exits 1 and keeps stdout clean
    When I run `braid show br-none --json`
    Then it exits with 1
    And the output is ""
    And the diagnostics match "(?m)^error: no issue matching"

  @extended @CLI-2
  Scenario: A hint follows the error
    When I run `braid delete br-a`
    Then it is refused
    And the diagnostics match "(?ms)^error: .*^hint: .*force"

  @extended @CLI-3
  Scenario Outline: A closed pipe is quiet
    When I run `braid <command>` into a closed pipe
    Then the diagnostics avoid "(?im)^error|panic|pipe"

    Examples:
      | command          |
      | list             |
      | export           |
      | show br-a --json |
      | completions bash |

  @core @CMD-3
  Scenario: show prints fields, then comments
    When I run `braid show br-a`
    Then the output matches "(?m)^id: +br-a$", "(?m)^title: +Fix gate$", "(?m)^status: +in_progress$" and "(?ms)^assignee: +ann$.*Oil helps"
    And the output lacks "wakes:"
    When I run `braid show br-z`
    Then the output matches "(?m)^wakes: +2999-01-01"

  @extended @CMD-17
  Scenario: show prints all prose, then comments oldest first
    When I run `braid import -` with the input:
      """
      {"id": "br-n", "title": "T", "description": "Alpha", "design": "Beta", "acceptance_criteria": "Gamma", "notes": "Delta", "comments": [{"id": "c-a", "text": "Third", "created_at": "2020-01-01T08:00:00-05:00"}, {"id": "c-b", "text": "First", "created_at": "2020-01-01T20:00:00+09:00"}, {"id": "c-c", "text": "Second", "created_at": "2020-01-01T12:00:00Z"}]}
      """
    And I run `braid show br-n`
    Then the output matches "(?s)status:.*Alpha.*Beta.*Gamma.*Delta.*First.*Second.*Third"

  @core @CMD-4
  Scenario Outline: A listing is bare lines
    When I run `braid <command>`
    Then the output matches:
      """
      (?x)^ br-a      \ + P0 \ + bug     \ + in_progress \ + Fix\ gate \n
            br-longer \ + P2 \ + feature \ + open        \ + Paint\ fence \n
            br-z      \ + P3 \ + task    \ + deferred    \ + Mow \ + \[wakes\ 2999-01-01[^\]]*\] \n $
      """
    And the output is aligned on "P[0-4]", "bug|feature|task", "in_progress|open|deferred" and "Fix|Paint|Mow"

    Examples:
      | command    |
      | list       |
      | search br- |

  @core @CMD-3 @CMD-4
  Scenario Outline: JSON holds whole records
    When I run `braid <command> --json`
    Then the result at "<place>" has {"id": "br-a", "description": "It creaks", "comments": {"c-00000001": {"text": "Oil helps"}}}

    Examples:
      | command     | place |
      | show br-a   |       |
      | list        | /0    |
      | ready       | /0    |
      | search gate | /0    |

  @extended @CMD-4
  Scenario: A listing has no limit unless given one
    Given 60 strands like {"id": "br-#"}
    When I run `braid list --json`
    Then it lists 63 strands

  @core @CMD-5
  Scenario: blocked names the blockers
    When I run `braid blocked`
    Then the output matches "^br-longer .*Paint fence +\[blocked by br-a, br-z\]\n$"
    When I run `braid blocked --json`
    Then the result has [{"issue": {"id": "br-longer", "dependencies": "(any)"}, "blocked_by": ["(any)", "(any)"]}]

  @core @CMD-6
  Scenario: An empty string clears a field
    Given I have run `braid update br-a --design G --acceptance-criteria C --notes N --external-ref gh-1`
    When I run `braid update br-a -d "" --design "" --acceptance-criteria "" --notes "" --assignee "" --external-ref ""`
    Then the output is "br-a"
    And strand "br-a" has:
      """
      {"description": "(absent)", "design": "(absent)", "acceptance_criteria": "(absent)", "notes": "(absent)",
       "assignee": "(absent)", "external_ref": "(absent)"}
      """

  @core @CMD-7
  Scenario: Commands on several strands print one whole id a line
    When I run `braid close br-a long`
    Then the output is "br-a${U+000A}br-longer"
    When I run `braid reopen br-a long`
    Then the output is "br-a${U+000A}br-longer"
    When I run `braid defer br-a long`
    Then the output is "br-a${U+000A}br-longer"
    When I run `braid undefer br-a long`
    Then the output is "br-a${U+000A}br-longer"
    When I run `braid delete br-a long`
    Then the output is "br-a${U+000A}br-longer"

  @extended @CLI-4
  Scenario Outline: Every command has a JSON form
    When I run `braid <command> --json`
    Then the result has <result>

    Examples:
      | command                   | result                                                             |
      | create T                  | {"title": "T", "sync": "(absent)"}                                 |
      | update br-a -p 1          | {"priority": 1, "sync": "(absent)"}                                |
      | close br-a                | {"closed": [{"id": "br-a"}], "sync": "offline"}                    |
      | reopen br-a               | {"reopened": [{"id": "br-a"}], "sync": "offline"}                  |
      | defer br-a                | {"deferred": [{"id": "br-a"}], "sync": "offline"}                  |
      | undefer br-z              | {"undeferred": [{"id": "br-z"}], "sync": "offline"}                |
      | delete br-longer          | {"deleted": ["br-longer"], "dangling": [], "sync": "offline"}      |
      | comment br-a Hi           | {"issue_id": "br-a", "comment": {"text": "Hi"}, "sync": "offline"} |
      | dep add br-a br-z         | {"issue": {"id": "br-a"}, "key": "br-z:blocks", "sync": "offline"} |
      | dep remove br-longer br-z | {"id": "br-longer", "sync": "offline"}                             |
      | dep list br-a             | {"outgoing": [], "incoming": [{"id": "br-longer"}]}                |
      | dep cycles                | {"cycles": []}                                                     |
      | export                    | {"jsonl": "~Paint fence"}                                          |

  @extended @CLI-5
  Scenario Outline: A write that had to be confirmed exits 4, and is saved
    When I run `braid <command> --require-sync`
    Then it exits with 4
    And the output matches "."
    And the export contains "Saved"

    Examples:
      | command                   |
      | create Saved              |
      | comment br-a Saved        |
      | close br-a --reason Saved |

  @extended @CLI-5
  Scenario: A refusal still exits 1 when a write had to be confirmed
    When I run `braid close br-none --require-sync`
    Then it is refused

  @extended @CLI-6
  Scenario Outline: Control characters are written as escapes
    Given the strands:
      | id   | title                                  | labels     | notes                | comment    | depends on |
      | br-n | a${U+001B}[2Jb${U+009B}${U+000A}forged | l${U+0007} | n${U+0008}${U+000D}n | c${U+007F} | br-a       |
    When I run `braid <command>`
    Then the output contains "a\u001b[2Jb\u009b"
    And the output avoids "[\x00-\x08\x0b-\x1f\x7f-\x9f]" and "(?m)^forged"

    Examples:
      | command       |
      | list          |
      | blocked       |
      | show br-n     |
      | dep tree br-n |

  @extended @CLI-6
  Scenario: So they are in errors
    When I run `braid show x${U+001B}[2J`
    Then it is refused
    And the diagnostics lack "${U+001B}"

  @extended @CLI-7 @CMD-16
  Scenario Outline: Prose comes from flags or files
    Given the file "d" holds "D"
    And the file "g" holds "G"
    And the file "c" holds "C"
    And the file "n" holds "N"
    When I run `braid <command>`
    Then strand "${id}" has {"description": "D", "design": "G", "acceptance_criteria": "C", "notes": "N"}

    Examples:
      | command                                                                                      |
      | create T -d D --design G --acceptance-criteria C --notes N                                   |
      | create T --description-file d --design-file g --acceptance-criteria-file c --notes-file n    |
      | update br-a --description-file d --design-file g --acceptance-criteria-file c --notes-file n |
      | update br-a -d D --design G --acceptance-criteria C --append-notes-file n                    |

  @extended @CLI-7
  Scenario Outline: A dash is stdin, kept verbatim
    When I run `braid <command> -` with the input:
      """
      `ticks` and $HOME

        indented
      """
    Then the export contains '"`ticks` and $HOME\n\n  indented\n"'

    Examples:
      | command                     |
      | create T --description-file |
      | comment br-a --file         |

  @extended @CLI-7
  Scenario Outline: A file from Windows reads like any other
    Given the <file> "text" holds "<mark>é one${U+000D}${U+000A}two${U+000D}${U+000A}"
    When I run `braid update br-a --notes-file text`
    Then strand "br-a" has {"notes": "é one\ntwo\n"}

    Examples:
      | file          | mark      |
      | file          | ${U+FEFF} |
      | UTF-16LE file |           |
      | UTF-16BE file |           |

  @extended @CLI-7
  Scenario: A file that is missing is named
    When I run `braid create T --notes-file missing.md`
    Then it is refused, saying "missing.md"
