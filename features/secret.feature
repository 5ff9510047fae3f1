Feature: The doc id stays secret
  Every scenario of the suite fails if a doc id shows where it should not.
  These go looking for it.

  Background:
    Given a skein with the strands:
      | id   |
      | br-a |
      | br-b |

  @core @SECRET-1 @CMD-12
  Scenario: The secret command prints it, with a warning
    When I run `braid secret`
    Then the output matches '(?m)^doc_id = "${doc_id}"$' and '(?m)^sync_server = "${sync_server}"$'
    And the diagnostics contain "read/write"

  Scenario Outline: No other command prints it
    Given the variable BRAID_DOC_ID is "${doc_id}"
    When I run `braid <command>`
    Then the output lacks "${doc_id}"

    @core @SECRET-1
    Examples:
      | command     |
      | config      |
      | export      |
      | agents-info |
      | --help      |
      | init --help |

    @extended @SECRET-1
    Examples:
      | command          |
      | config --json    |
      | completions bash |

  Scenario Outline: A whole session never shows it
    Given a server started as `braid mcp --enable-destructive`, speaking <revision>
    And I have subscribed to "braid://skein"
    When I request resources/list
    And I request resources/templates/list
    And I read "braid://skein"
    And I read "braid://ready"
    And I read "braid://strand/br-a"
    And I call braid_create with {"title": "T"}
    Then I am notified, and "braid://skein" has {"counts": {"total": 3}}
    When I call braid_export
    Then the output lacks "${doc_id}"
    When I call braid_show with {"id": "br-none"}
    Then it is refused
    When I call braid_import with {"jsonl": "{"}
    Then it is refused
    When I read "braid://secret"
    Then it is a protocol error

    @core @SECRET-2
    Examples:
      | revision   |
      | 2025-11-25 |

    @extended @SECRET-2
    Examples:
      | revision   |
      | 2026-07-28 |

  @extended @SECRET-3
  Scenario Outline: Text that holds it is never stored
    Given the file "text" holds "see ${doc_id}."
    When I <act>
    Then it is refused, saying "doc id"

    Examples:
      | act                                                                       |
      | run `braid create "key ${doc_id}"`                                        |
      | run `braid create x${DOC_ID}x`                                            |
      | run `braid create T -l ${doc_id}`                                         |
      | run `braid create T --slug ${doc_id}`                                     |
      | run `braid create T --description-file text`                              |
      | run `braid update br-a --assignee ${doc_id}`                              |
      | run `braid update br-a --external-ref ${doc_id}`                          |
      | run `braid update br-a --status ${doc_id}`                                |
      | run `braid update br-a --append-notes ${doc_id}`                          |
      | run `braid close br-a --reason ${doc_id}`                                 |
      | run `braid comment br-a --file text`                                      |
      | run `braid dep add br-a br-b -t ${doc_id}`                                |
      | run `braid search ${doc_id}`                                              |
      | run `braid sync --server ${sync_server}/${doc_id}`                        |
      | call braid_create with {"title": "T", "design": "${DOC_ID}"}              |
      | call braid_create with {"title": "T", "type": "${doc_id}"}                |
      | call braid_create with {"title": "T", "deps": ["${doc_id}:br-a"]}         |
      | call braid_update with {"id": "br-a", "acceptance_criteria": "${doc_id}"} |
      | call braid_update with {"id": "br-a", "add_labels": ["ok", "${doc_id}"]}  |
      | call braid_comment with {"id": "br-a", "text": "${doc_id}"}               |
      | call braid_close with {"ids": ["br-a"], "reason": "${doc_id}"}            |

  @extended @SECRET-3
  Scenario Outline: An import that holds it is refused
    Given the file "in.jsonl" holds:
      """
      {"id": "br-fine", "title": "Fine"}
      {"title": "T", <fields>}
      """
    When I run `braid import in.jsonl`
    Then it is refused, saying "doc id"
    When I call braid_import with {"jsonl": "${file:in.jsonl}"}
    Then it is refused, saying "doc id"

    Examples:
      | fields                                                       |
      | "id": "${doc_id}"                                            |
      | "id": "br-n", "notes": "${DOC_ID}"                           |
      | "id": "br-n", "created_by": "${doc_id}"                      |
      | "id": "br-n", "comments": [{"id": "${doc_id}", "text": "x"}] |
      | "id": "br-n", "depends_on": ["${doc_id}"]                    |
      | "id": "br-n", "dropped": "${doc_id}"                         |

  @extended @SECRET-3
  Scenario: A JSON escape does not get it in
    Given the file "id" holds "${doc_id}"
    And I have run `cut -c 2- id`
    And I keep the output as rest
    When I run `braid import -` with the input:
      """
      {"id": "br-n", "title": "\u0062${rest}"}
      """
    Then it is refused, saying "doc id"

  @extended @SECRET-3
  Scenario: An author's name does not get it in
    Given the variable BRAID_AUTHOR is "${doc_id}"
    When I run `braid create T`
    Then it is refused, saying "doc id"
    When I run `braid close br-a`
    Then it is refused, saying "doc id"

  @extended @SECRET-4
  Scenario Outline: An error that would echo it does not
    When I <act>
    Then it <fails>

    Examples:
      | act                                                                      | fails                           |
      | run `braid show ${doc_id}`                                               | is refused                      |
      | run `braid show ${DOC_ID} --json`                                        | is refused                      |
      | run `braid defer br-a --until ${doc_id}`                                 | is refused                      |
      | run `braid import ${doc_id}.jsonl`                                       | is refused, saying "[redacted]" |
      | run `braid ${doc_id}`                                                    | exits with 2                    |
      | run `braid list --${doc_id}`                                             | exits with 2                    |
      | call braid_show with {"id": "${doc_id}"}                                 | is refused                      |
      | call braid_list with {"${doc_id}": 1}                                    | is refused                      |
      | call braid_list with {"limit": "${DOC_ID}"}                              | is refused                      |
      | call braid_list with {"cursor": "${doc_id}"}                             | is refused                      |
      | call ${doc_id}                                                           | is a protocol error             |
      | read "braid://strand/${doc_id}"                                          | is a protocol error             |
      | read "braid://${doc_id}"                                                 | is a protocol error             |
      | request ${doc_id}                                                        | is a protocol error             |
      | request tools/call with {"name": "braid_list", "arguments": "${doc_id}"} | is a protocol error             |

  @extended @SECRET-4
  Scenario: An error does not echo what only looks like it
    When I call braid_show with {"id": "braid1${58 x q}"}
    Then it is refused, saying "[redacted]"
    When I read "braid://strand/braid1${58 x q}"
    Then it is a protocol error
    And the reply has {"error": {"data": {"uri": "braid://strand/[redacted]"}}}

  @extended @SECRET-4
  Scenario: A result that would echo it does not
    Given the file "in.jsonl" holds '{"id": "br-n", "title": "T"}'
    And I have run `cp in.jsonl ${doc_id}.jsonl`
    When I run `braid import ${doc_id}.jsonl`
    Then the output is "imported 1 strands from [redacted].jsonl"

  @extended @SECRET-4 @CMD-13
  Scenario: The configuration shows a placeholder
    When I run `braid config`
    Then the output contains "[redacted]"

  @extended @SECRET-4
  Scenario Outline: A broken configuration file is not quoted with it
    Given the file ".braid.toml" holds '<text>'
    When I run `braid <command>`
    Then it is refused, saying ".braid.toml"

    Examples:
      | text                        | command |
      | doc_id = "${doc_id}         | list    |
      | doc_id = ${doc_id}          | config  |
      | doc_id = ["${doc_id}"]      | list    |
      | doc_id = "${doc_id}" author | mcp     |

  @extended @SECRET-5
  Scenario: Its format
    When I run `braid secret --json`
    Then the result has {"doc_id": "~^braid1[02-9ac-hj-np-z]{58}$"}

  @extended @SECRET-4 @SECRET-5
  Scenario Outline: A mistyped id is refused without being shown
    Given the working directory is "~/clone"
    When I run `braid init --join <id>`
    Then it is refused
    And there is no file "~/clone/.braid.toml"

    Examples:
      | id              |
      | ${doc_id}x      |
      | braid1${58 x q} |

  @extended @SECRET-6
  Scenario: An id from braid 0.5 gets directions
    Given the variable BRAID_DOC_ID is "4NMNnkMhL8jXrdJ9jamS58PAVdXu"
    When I run `braid list`
    Then it is refused, saying "braid 0.5", "braid export" and "braid import"
    And the diagnostics lack "4NMNnkMhL8jXrdJ9jamS58PAVdXu"
