@extended
Feature: Importing files as they are found

  Background:
    Given a skein

  @FILE-1 @CLI-7
  Scenario: Lines that are no issue are passed over
    When I run `braid import - --json` with the input:
      """
      {"_schema": "beads/1"}

      {"_type": "setting", "key": "k", "value": "v"}
      {"_type": "issue", "id": "br-a", "title": "T"}
      ${3 x  }
      """
    Then the result has {"imported": 1, "ignored": 2, "skipped": 0}
    And the skein holds "br-a"

  @FILE-1 @IMPORT-2
  Scenario: Lines that are passed over still count towards a line number
    When I run `braid import -` with the input:
      """
      {"_schema": "beads/1"}

      {"id": "br-a"}
      """
    Then it is refused, saying "line 3"

  @FILE-2
  Scenario Outline: An edge that cannot be stored as it is gives a warning
    Given the file "in.jsonl" holds '{"id": "br-a", "title": "T", "dependencies": [{"depends_on_id": "<target>", "type": "blocks"}]}'
    When I call braid_import with {"jsonl": "${file:in.jsonl}"}
    Then the diagnostics contain "<named>"
    And strand "br-a" has {"dependencies": <edges>}
    And the ready strands are "br-a"

    Examples:
      | target           | named    | edges                                                              |
      | external:shop:x1 | external | {"external/shop/x1:blocks": {"depends_on_id": "external/shop/x1"}} |
      | br-a             | br-a     | "(absent)"                                                         |

  @FILE-3 @REC-2
  Scenario: Nulls and blanks are absent
    When I run `braid import -` with the input:
      """
      {"id": "br-a", "title": "T", "description": "", "notes": null, "status": "", "priority": null, "issue_type": "", "assignee": "", "created_by": "", "closed_at": "", "defer_until": null, "external_ref": null, "labels": null, "dependencies": [], "comments": null}
      {"id": "br-b", "title": "T"}
      """
    Then strand "br-a" is:
      """
      {"id": "br-a", "title": "T", "status": "open", "priority": 2, "issue_type": "task",
       "created_at": "(any)", "created_by": "unknown", "updated_at": "(any)"}
      """
    And strand "br-b" has {"status": "open"}

  @FILE-4
  Scenario: Other names for fields are understood
    When I run `braid import - --json` with the input:
      """
      {"id": "br-a", "title": "T", "status": "closed", "tags": ["b", "a"], "type": "bug", "closed_reason": "Done", "depends_on": ["br-b"], "dependencies": [{"depends_on_id": "br-c", "type": "parent_child"}]}
      """
    Then the result at "/dropped_fields" is {}
    And strand "br-a" has:
      """
      {"labels": ["a", "b"], "issue_type": "bug", "close_reason": "Done",
       "dependencies": {"br-b:blocks": {"type": "blocks"}, "br-c:parent-child": {"type": "parent-child"}}}
      """

  @FILE-5
  Scenario: Numbered comments get ids that do not change
    Given the file "in.jsonl" holds:
      """
      {"id": "br-a", "title": "T", "comments": [{"id": 1, "author": "bo", "text": "Same"}, {"id": 2, "author": "bo", "text": "Same"}]}
      """
    When I run `braid import in.jsonl`
    Then the export matches '("c-[0-9a-z]{8}":\{[^}]*"Same"\},?){2}'
    When I call braid_import with {"jsonl": "${file:in.jsonl}"}
    Then the result has {"unchanged": 1}
    And nothing has changed

  @FILE-6
  Scenario Outline: A loose time becomes RFC 3339
    When I run `braid import -` with the input:
      """
      {"id": "br-a", "title": "T", "created_at": "<given>"}
      """
    And I run `braid show br-a --json`
    Then the time at "/created_at" lies between "<instant>" and "<instant>"

    Examples:
      | given                     | instant                |
      | 2021-03-04 05:06:07Z      | 2021-03-04T05:06:07Z   |
      | 2021-03-04 05:06:07+02:00 | 2021-03-04T03:06:07Z   |
      | 2021-03-04T05:06:07.5     | 2021-03-04T05:06:07.5Z |
      | 2021-03-04 05:06:07       | 2021-03-04T05:06:07Z   |

  @FILE-6
  Scenario: A time with no zone is UTC wherever the machine is
    Given the variable TZ is "JST-9"
    When I run `braid import -` with the input:
      """
      {"id": "br-a", "title": "T", "created_at": "2021-03-04 05:06:07"}
      """
    Then strand "br-a" has {"created_at": "~^2021-03-04T05:06:07([.]0+)?Z$"}

  @FILE-7
  Scenario: Of two lines with one id, the later wins
    Given the file "in.jsonl" holds:
      """
      {"id": "br-x", "title": "T"}
      {"id": "br-a", "title": "Earlier line", "notes": "N", "updated_at": "2022-01-01T00:00:00Z"}
      {"id": "br-y", "title": "T"}
      {"id": "br-a", "title": "Later line", "updated_at": "2021-01-01T00:00:00Z"}
      """
    When I call braid_import with {"jsonl": "${file:in.jsonl}"}
    Then the result has {"imported": 3, "new": 3}
    And the diagnostics match "\b2\b" and "\b4\b"
    And strand "br-a" has {"title": "Later line", "notes": "(absent)"}

  @FILE-8
  Scenario: Dropped fields are counted by name
    When I run `braid import - --json` with the input:
      """
      {"id": "br-a", "title": "T", "estimate": 30, "owner": "bo", "sender": ""}
      {"id": "br-b", "title": "T", "estimate": 15, "owner": null}
      """
    Then the result at "/dropped_fields" is {"estimate": 2, "owner": 1}
    And the export lacks "estimate" and "owner"

  @FILE-9
  Scenario Outline: A file from Windows reads like any other
    Given the <file> "in.jsonl" holds:
      """
      <mark>{"id": "br-a", "title": "Größe 🧵"}${U+000D}
      ${U+000D}
      {"id": "br-b", "title": "T"}${U+000D}
      """
    When I <import>
    Then the skein holds "br-a, br-b"
    And strand "br-a" has {"title": "Größe 🧵"}

    Examples:
      | file          | mark      | import                                               |
      | file          | ${U+FEFF} | run `braid import in.jsonl`                          |
      | file          | ${U+FEFF} | call braid_import with {"jsonl": "${file:in.jsonl}"} |
      | UTF-16LE file |           | run `braid import in.jsonl`                          |
      | UTF-16BE file |           | run `braid import in.jsonl`                          |

  @FILE-10
  Scenario: A merge conflict is named as one
    When I run `braid import -` with the input:
      """
      {"id": "br-a", "title": "T"}
      ${7 x <} HEAD
      {"id": "br-b", "title": "Ours"}
      ${7 x =}
      {"id": "br-b", "title": "Theirs"}
      ${7 x >} topic
      """
    Then it is refused, saying "conflict" and "line 2"

  @FILE-10
  Scenario: Lines that end in a lone carriage return are named as such
    Given the file "in.jsonl" holds '{"id": "br-a", "title": "T"}${U+000D}{"id": "br-b", "title": "T"}'
    When I run `braid import in.jsonl`
    Then it is refused, saying "carriage return"

  @FILE-10
  Scenario Outline: A JSON array among the lines is named as one
    Given the file "in.json" holds '{"id": "br-b", "title": "T"}${U+000A}[<break>{"id": "br-a", "title": "T"}<break>]'
    When I run `braid import in.json`
    Then it is refused, saying "array"

    Examples:
      | break     |
      |           |
      | ${U+000A} |
