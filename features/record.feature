Feature: The strand record

  Background:
    Given a skein

  @core @REC-1 @REC-3 @REC-5 @REC-7 @CMD-2
  Scenario Outline: A new strand has the defaults and nothing else
    When I <create>
    Then strand "${id}" is:
      """
      {"id": "~^br-[0-9a-z]{8}$", "title": "Fix the gate", "status": "open", "priority": 2,
       "issue_type": "task", "created_at": "(time)", "created_by": "tester", "updated_at": "(time)"}
      """

    Examples:
      | create                                           |
      | run `braid create "Fix the gate"`                |
      | run `braid create "Fix the gate" --json`         |
      | call braid_create with {"title": "Fix the gate"} |

  @core @REC-3 @REC-8 @CMD-2 @TOOL-1
  Scenario Outline: A new strand takes the given fields, with its labels sorted
    When I <create>
    Then the result has:
      """
      {"id": "~^br-gate-[0-9a-z]{8}$", "title": "T", "description": "D", "issue_type": "bug",
       "priority": 0, "labels": ["api", "ui"], "assignee": "ann"}
      """

    Examples:
      | create |
      | run `braid create T -d D -t bug -p 0 -l ui -l api -l ui --slug gate --assignee ann --json` |
      | run `braid create T --description D --type bug --priority 0 --label ui --label api --slug gate --assignee ann --json` |
      | call braid_create with {"title": "T", "description": "D", "type": "bug", "priority": 0, "labels": ["ui", "api", "ui"], "slug": "gate", "assignee": "ann"} |

  @core @REC-3
  Scenario: The same title twice makes two strands
    Given I have run `braid create Twin --slug twin`
    And I have run `braid create Twin --slug twin`
    When I run `braid list`
    Then it lists 2 strands

  @core @REC-4
  Scenario Outline: A slug is reduced to letters, digits and hyphens
    When I run `braid create T --slug "<given>"`
    Then the output matches "^br-<slug>-[0-9a-z]{8}\n$"

    Examples:
      | given        | slug         |
      | Fix The Gate | fix-the-gate |
      | a:b  / _c9   | a-b-c9       |
      | naïve plan   | na-ve-plan   |
      | ${48 x a}    | a{48}        |
      | ${49 x a}    | a{48}        |

  @core @REC-6
  Scenario Outline: Statuses and types are kept, known or not
    Given the strands:
      | id   |
      | br-a |
    When I <update>
    Then strand "br-a" has {"status": "<status>", "issue_type": "<type>"}

    Examples:
      | update                                                                     | status      | type     |
      | run `braid update br-a --status in_progress -t question`                   | in_progress | question |
      | run `braid update br-a --status review -t spike`                           | review      | spike    |
      | call braid_update with {"id": "br-a", "status": "review", "type": "spike"} | review      | spike    |

  @core @REC-7 @REC-9
  Scenario Outline: An edge is keyed by its target and type
    Given the strands:
      | id   |
      | br-a |
      | br-b |
    When I <add>
    Then strand "br-a" has:
      """
      {"dependencies": {"br-b:related":
        {"depends_on_id": "br-b", "type": "related", "created_at": "(time)", "created_by": "tester"}}}
      """

    Examples:
      | add                                                                         |
      | run `braid dep add br-a br-b --type related`                                |
      | call braid_dep_add with {"id": "br-a", "target": "br-b", "type": "related"} |

  @core @REC-10 @CMD-8
  Scenario: A comment is keyed by the id that the command prints
    Given the strands:
      | id   |
      | br-a |
    When I run `braid comment br-a "Seen on **main**"`
    Then the output matches "^c-[0-9a-z]{8}\n$"
    And strand "br-a" has:
      """
      {"comments": {"${id}": {"id": "${id}", "author": "tester", "created_at": "(time)", "text": "Seen on **main**"}}}
      """

  @extended @REC-2
  Scenario: Empty strings are left out
    When I run `braid create T -d "" --assignee ""`
    Then strand "${id}" has {"description": "(absent)", "assignee": "(absent)"}

  @core @EXPORT-1 @CMD-11
  Scenario: An export is sorted by id, with keys in the schema's order
    Given the file "in.jsonl" holds:
      """
      {"updated_at":"2020-01-02T00:00:00Z","created_by":"ann","created_at":"2020-01-01T00:00:00Z","issue_type":"task","priority":0,"status":"open","title":"B","id":"br-b"}
      {"comments":{"c-1":{"text":"Hi","created_at":"2020-01-03T00:00:00Z","author":"bo","id":"c-1"}},"dependencies":{"br-b:blocks":{"created_by":"bo","created_at":"2020-01-03T00:00:00Z","type":"blocks","depends_on_id":"br-b"}},"labels":["y","x"],"external_ref":"gh-1","close_reason":"Done","closed_at":"2020-01-04T00:00:00Z","updated_at":"2020-01-04T00:00:00Z","created_by":"ann","created_at":"2020-01-01T00:00:00Z","assignee":"bo","issue_type":"bug","priority":4,"status":"closed","notes":"N","acceptance_criteria":"C","design":"G","description":"D","title":"A","id":"br-a"}
      {"external_ref":"gh-2","defer_until":"2030-01-01T00:00:00Z","updated_at":"2020-01-02T00:00:00Z","created_by":"ann","created_at":"2020-01-01T00:00:00Z","issue_type":"task","priority":1,"status":"deferred","title":"C","id":"br-c"}
      """
    And I have run `braid import in.jsonl`
    When I run `braid export`
    Then the output is:
      """
      {"id":"br-a","title":"A","description":"D","design":"G","acceptance_criteria":"C","notes":"N","status":"closed","priority":4,"issue_type":"bug","assignee":"bo","created_at":"2020-01-01T00:00:00Z","created_by":"ann","updated_at":"2020-01-04T00:00:00Z","closed_at":"2020-01-04T00:00:00Z","close_reason":"Done","external_ref":"gh-1","labels":["x","y"],"dependencies":{"br-b:blocks":{"depends_on_id":"br-b","type":"blocks","created_at":"2020-01-03T00:00:00Z","created_by":"bo"}},"comments":{"c-1":{"id":"c-1","author":"bo","created_at":"2020-01-03T00:00:00Z","text":"Hi"}}}
      {"id":"br-b","title":"B","status":"open","priority":0,"issue_type":"task","created_at":"2020-01-01T00:00:00Z","created_by":"ann","updated_at":"2020-01-02T00:00:00Z"}
      {"id":"br-c","title":"C","status":"deferred","priority":1,"issue_type":"task","created_at":"2020-01-01T00:00:00Z","created_by":"ann","updated_at":"2020-01-02T00:00:00Z","defer_until":"2030-01-01T00:00:00Z","external_ref":"gh-2"}
      """
    When I call braid_export
    Then it returns the whole export

  @core @EXPORT-2
  Scenario: An export survives a trip through another skein
    Given the strands:
      | id   | depends on |
      | br-a | br-gone    |
      | br-b |            |
    And I have called braid_create with {"title": " Größe \"日本\" 🧵 ", "description": "one\r\n\n  two\n\n", "labels": ["é", "Z"], "deps": ["related:br-a"]}
    And I have called braid_update with {"id": "br-a", "notes": "no final newline", "design": "\n\tindented\n", "status": "review"}
    And I have run `braid comment br-a first`
    And I have run `braid comment br-a second`
    And I have run `braid defer br-a --until 7d`
    And I have run `braid close br-b --reason done`
    And I have run `braid export`
    And I save the output as "first.jsonl"
    And the working directory is "~/second"
    And a skein
    And I have run `braid import ${project}/first.jsonl`
    When I run `braid export`
    Then the output is "${file:first.jsonl}"
    And the output contains "no final newline" and "🧵"
