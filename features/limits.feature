@extended
Feature: Limits on input

  Background:
    Given a skein with the strands:
      | id   |
      | br-a |
      | br-b |

  Scenario Outline: <what> may reach <limit> and no more
    Given the file "text" holds "${<most> x a}"
    When I <act>
    Then the export contains "${file:text}"
    Given the file "text" holds "${<most> x a}a"
    When I <act>
    Then it is refused, saying "<limit>"

    @LIMIT-1
    Examples:
      | what    | most | limit | act                                                            |
      | A title | 4096 | 4 KiB | run `braid create ${file:text}`                                |
      | A title | 4096 | 4 KiB | call braid_update with {"id": "br-a", "title": "${file:text}"} |

    @LIMIT-2
    Examples:
      | what         | most | limit     | act                                                                              |
      | A label      | 256  | 256 bytes | run `braid create T -l ${file:text}`                                             |
      | A label      | 256  | 256 bytes | call braid_update with {"id": "br-a", "add_labels": ["${file:text}"]}            |
      | A status     | 256  | 256 bytes | run `braid update br-a --status ${file:text}`                                    |
      | A type       | 256  | 256 bytes | call braid_create with {"title": "T", "type": "${file:text}"}                    |
      | An edge type | 256  | 256 bytes | call braid_dep_add with {"id": "br-a", "target": "br-b", "type": "${file:text}"} |

    @LIMIT-3
    Examples:
      | what          | most    | limit | act                                                             |
      | A description | 1048576 | 1 MiB | run `braid create T --description-file text`                    |
      | A design      | 1048576 | 1 MiB | call braid_update with {"id": "br-a", "design": "${file:text}"} |
      | A comment     | 1048576 | 1 MiB | run `braid comment br-a --file text`                            |
      | A comment     | 1048576 | 1 MiB | call braid_comment with {"id": "br-a", "text": "${file:text}"}  |

  Scenario Outline: An imported <what> may reach <limit> and no more
    Given the file "most.jsonl" holds '{<before>${<most> x a}<after>}'
    And the file "over.jsonl" holds '{<before>${<most> x a}a<after>}'
    When I run `braid import over.jsonl`
    Then it is refused, saying "<limit>" and "line 1"
    When I run `braid import most.jsonl`
    Then the export contains "${<most> x a}"

    @LIMIT-1
    Examples:
      | what  | most | limit | before                   | after |
      | title | 4096 | 4 KiB | "id": "br-n", "title": " | "     |

    @LIMIT-2
    Examples:
      | what   | most | limit     | before                                      | after |
      | id     | 256  | 256 bytes | "title": "T", "id": "                       | "     |
      | author | 256  | 256 bytes | "id": "br-n", "title": "T", "created_by": " | "     |
      | label  | 256  | 256 bytes | "id": "br-n", "title": "T", "labels": ["    | "]    |

    @LIMIT-3
    Examples:
      | what    | most    | limit | before                                                       | after |
      | note    | 1048576 | 1 MiB | "id": "br-n", "title": "T", "notes": "                       | "     |
      | comment | 1048576 | 1 MiB | "id": "br-n", "title": "T", "comments": [{"id": 1, "text": " | "}]   |

  @LIMIT-1
  Scenario: Limits count bytes, not characters
    When I run `braid create ${2048 x é}`
    Then it succeeds
    When I run `braid create ${2048 x é}a`
    Then it is refused, saying "4 KiB"

  @LIMIT-2
  Scenario: The author's name has a limit
    Given the variable BRAID_AUTHOR is "${256 x a}"
    When I run `braid create T`
    Then strand "${id}" has {"created_by": "${256 x a}"}
    Given the variable BRAID_AUTHOR is "${257 x a}"
    When I run `braid create T`
    Then it is refused, saying "256 bytes"

  @LIMIT-3
  Scenario: Appending cannot take notes past the limit
    Given I have called braid_update with {"id": "br-a", "notes": "${1048574 x a}"}
    When I call braid_update with {"id": "br-a", "append_notes": "bb"}
    Then it is refused, saying "1 MiB"
    When I call braid_update with {"id": "br-a", "append_notes": "b"}
    Then it succeeds

  @LIMIT-4
  Scenario: A line may reach 16 MiB and no more
    # The rest of each line is 34 bytes.
    Given the file "over.jsonl" holds:
      """
      {"id":"br-n","title":"T","pad":"${16777183 x a}"}
      """
    And the file "most.jsonl" holds:
      """
      {"id":"br-n","title":"T","pad":"${16777182 x a}"}
      """
    When I run `braid import over.jsonl`
    Then it is refused, saying "16 MiB" and "line 1"
    When I run `braid import most.jsonl`
    Then the skein holds "br-a, br-b, br-n"

  @LIMIT-5
  Scenario Outline: A line may nest 128 deep and no more
    Given the file "in.jsonl" holds '{"id": "br-n", "title": "T", "extra": ${128 x [}${128 x ]}}'
    When I <import>
    Then it is refused, saying "128" and "line 1"
    Given the file "in.jsonl" holds '{"id": "br-n", "title": "T", "extra": ${127 x [}${127 x ]}}'
    When I <import>
    Then the skein holds "br-a, br-b, br-n"

    Examples:
      | import                                               |
      | run `braid import in.jsonl`                          |
      | call braid_import with {"jsonl": "${file:in.jsonl}"} |

  @LIMIT-6
  Scenario: A call may name 1,000 ids and no more
    Given 1001 strands like {"id": "br-#"}
    When I run `braid close ${1001 x br-# }`
    Then it is refused, saying "1,000"
    When I call braid_delete with {"ids": [${1000 x "br-#",} "br-1001"]}
    Then it is refused, saying "1,000"
    When I call braid_delete with {"ids": [${999 x "br-#",} "br-1000"]}
    Then the skein holds "br-1001, br-a, br-b"

  @LIMIT-7
  Scenario: A message or a plan may not hold millions of values
    Given the file "plan.json" holds '{"strands": [${1000000 x 0,}0]}'
    When I run `braid plan plan.json`
    Then it is refused, saying "1,000,000 values"
    When I call braid_list with {"labels": [${1000000 x 0,}0]}
    Then it is a protocol error
    And the reply has {"error": {"message": "~1,000,000 values"}}
    When I call braid_comment with {"id": "br-a", "text": "${1000001 x ,}"}
    Then it succeeds
