Feature: An MCP session

  Background:
    Given a skein with the strands:
      | id   |
      | br-a |

  Scenario Outline: The server answers initialize
    When I start `braid mcp`, speaking <revision>
    Then the result has {"protocolVersion": "<revision>", "capabilities": {"tools": {}, "resources": {"subscribe": true}}}
    When I call braid_show with {"id": "br-a"}
    Then the result has {"id": "br-a"}

    @core @MCP-2
    Examples:
      | revision   |
      | 2025-11-25 |

    @extended @MCP-4
    Examples:
      | revision   |
      | 2025-06-18 |

  @extended @MCP-4
  Scenario: The server answers discover, and tags its results
    When I start `braid mcp`, speaking 2026-07-28
    Then the result has {"capabilities": {"tools": {}, "resources": {"subscribe": true}}}
    And the result at "/supportedVersions" includes "2026-07-28"
    When I request tools/list
    Then the result has {"resultType": "complete", "ttlMs": "(any)", "cacheScope": "(any)"}
    When I call braid_create with {"title": "T"}
    Then the reply has {"result": {"resultType": "complete", "structuredContent": {"title": "T", "sync": "offline"}}}
    When I read "braid://ready"
    Then the reply has {"result": {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}}
    And the result has {"count": 2}

  @core @MCP-3
  Scenario: The author is the server's
    Given the variable BRAID_AUTHOR is "desktop"
    When I call braid_create with {"title": "T"}
    Then the result has {"created_by": "desktop"}
    When I call braid_comment with {"id": "br-a", "text": "Hi"}
    Then the result has {"comment": {"author": "desktop"}}
    And no tool takes the argument author

  @core @MCP-3 @CONFIG-3
  Scenario: With no variable, the server's author falls back as a command's does
    Given the variable BRAID_AUTHOR is unset
    And I have run `git config --global user.name "Gita Git"`
    When I call braid_create with {"title": "T"}
    Then the result has {"created_by": "Gita Git"}
    Given the file ".braid.toml" holds:
      """
      doc_id = "${doc_id}"
      author = "from-project"
      """
    And a server started as `braid mcp`
    When I read "braid://skein"
    Then the result has {"author": "from-project"}

  @extended @MCP-5
  Scenario Outline: The server exits when its input closes
    Given a server started as `braid mcp`, speaking <revision>
    And I have subscribed to "braid://ready"
    And I have called braid_close with {"ids": ["br-a"]}
    When I close the server's input
    Then it succeeds
    And strand "br-a" has {"status": "closed"}

    Examples:
      | revision   |
      | 2025-11-25 |
      | 2026-07-28 |

  @extended @MCP-5
  Scenario: A host may leave without a word
    When I run `braid mcp`
    Then the output is ""

  @extended @MCP-5
  Scenario: The server outlives bad input
    When I send the line "not json"
    And I send the line "[1, 2]"
    And I send the line "${100000 x [}"
    And I call braid_list
    Then it lists "br-a"

  @extended @MCP-7
  Scenario Outline: A line that is no message gets an error, under its id if it has one
    Given a server started as `braid mcp`, speaking <revision>
    When I get an answer to the line '<line>'
    Then the reply has {"id": <id>, "error": {"code": <code>}}
    When I call braid_list
    Then it lists "br-a"

    Examples:
      | revision   | line                                                                           | id          | code   |
      | 2025-06-18 | not json                                                                       | null        | -32700 |
      | 2025-11-25 | {"jsonrpc":"2.0","id":900,"method":"pi                                         | "(absent)"  | -32700 |
      | 2026-07-28 | [{}, oops]                                                                     | "(absent)"  | -32700 |
      | 2025-11-25 | {"jsonrpc":"1.0","id":900,"method":"ping"}                                     | 900         | -32600 |
      | 2025-11-25 | {"jsonrpc":"2.0","id":"no-method"}                                             | "no-method" | -32600 |
      | 2025-11-25 | {"jsonrpc":"2.0","id":null,"method":"ping"}                                    | "(absent)"  | -32600 |
      | 2025-11-25 | {"jsonrpc":"2.0","method":"ping","params":{"a":${200 x [}${200 x ]}},"id":900} | 900         | -32600 |

  @extended @MCP-9
  Scenario Outline: A known method with faulty parameters is not called unknown
    Given a server started as `braid mcp`, speaking <revision>
    When I request <method>
    Then it is a protocol error
    And the reply has {"error": {"code": <code>}}

    Examples:
      | revision   | method              | code   |
      | 2025-11-25 | tools/call          | -32602 |
      | 2025-11-25 | resources/read      | -32602 |
      | 2025-11-25 | resources/subscribe | -32602 |
      | 2025-11-25 | tools/sharpen       | -32601 |
      | 2026-07-28 | resources/read      | -32602 |
      | 2026-07-28 | resources/subscribe | -32601 |

  @extended @MCP-7
  Scenario: A blank line and a faulty notification get no answer
    When I send the line " "
    And I send the line '{"jsonrpc":"2.0","method":"notifications/cancelled","params":7}'
    And I get an answer to the line '{"jsonrpc":"2.0","id":900,"method":"ping"}'
    Then the reply has {"id": 900, "result": {}}

  @extended @MCP-8
  Scenario: A batch gets one array of replies, and a faulty member fails alone
    Given a server started as `braid mcp`, speaking 2025-03-26
    When I send the line '[{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}]'
    And I get an answer to the line:
      """
      [{"jsonrpc":"2.0","id":901,"method":"tools/call","params":{"name":"braid_close","arguments":{"ids":["br-a"]}}},
       {"jsonrpc":"2.0","method":"notifications/roots/list_changed"},
       7,
       {"jsonrpc":"2.0","id":902,"method":"no/such"},
       {"jsonrpc":"2.0","id":903,"method":"initialize","params":
         {"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"n","version":"1"}}},
       {"jsonrpc":"2.0","id":904,"method":"tools/call","params":{"name":"braid_show","arguments":{"id":"${doc_id}"}}}]
      """
    Then the reply has:
      """
      [{"id": null, "error": {"code": -32600}},
       {"id": 901, "result": {"isError": false}},
       {"id": 902, "error": {"code": -32601}},
       {"id": 903, "error": {"code": -32600}},
       {"id": 904, "result": {"isError": true}}]
      """
    And strand "br-a" has {"status": "closed"}

  @extended @MCP-8
  Scenario: A batch does not wait for a request that was cancelled
    Given I have run `braid close br-a`
    And a server started as `braid mcp --extended`, speaking 2025-03-26
    When I get an answer to the line:
      """
      [{"jsonrpc":"2.0","id":901,"method":"tools/call","params":{"name":"braid_wait","arguments":{}}},
       {"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":901}},
       {"jsonrpc":"2.0","id":902,"method":"ping"}]
      """
    Then the reply has [{"id": 902}]

  @extended @MCP-8
  Scenario Outline: Any other array is refused whole
    Given a server started as `braid mcp`, speaking <revision>
    When I get an answer to the line '[<members>]'
    Then the reply has {"error": {"code": -32600}}

    Examples:
      | revision   | members                                    |
      | 2025-03-26 |                                            |
      | 2025-03-26 | ${1000 x 1,}1                              |
      | 2024-11-05 | {"jsonrpc":"2.0","id":900,"method":"ping"} |
      | 2025-06-18 | {"jsonrpc":"2.0","id":900,"method":"ping"} |
      | 2026-07-28 | {"jsonrpc":"2.0","id":900,"method":"ping"} |

  @extended @MCP-5
  Scenario: Text that was cut inside a character is still taken
    When I send the line '{"jsonrpc":"2.0","id":900,"method":"tools/call","params":{"name":"braid_update","arguments":{"id":"br-a","title":"\ud83d\ude00 \\ud83d \ud83d"}}}'
    And I call braid_show with {"id": "br-a"}
    Then the result has {"title": "😀 \\ud83d ${U+FFFD}"}

  @extended @MCP-6
  Scenario Outline: Results and errors have the form that every host reads
    Given a server started as `braid mcp`, speaking <revision>
    When I call braid_show with {"id": "br-a"}
    Then the reply has {"result": {"content": [{"type": "text"}]}}
    And the text block repeats the result
    When I call braid_show with {"id": "br-none"}
    Then it is refused
    And the reply has {"result": {"isError": true, "content": [{"type": "text"}], "structuredContent": "(absent)"}}
    When I call braid_frobnicate
    Then it is a protocol error
    And the reply has {"error": {"code": -32602}}

    Examples:
      | revision   |
      | 2025-11-25 |
      | 2026-07-28 |

  @extended @SCHEMA-1 @SCHEMA-2 @SCHEMA-3 @SCHEMA-4
  Scenario Outline: The tool list is portable and small
    When I start `braid mcp --enable-destructive`, speaking <revision>
    Then every tool is portable
    When I start `braid mcp`, speaking <revision>
    Then the tool list, less output schemas, is under 12000 characters
    When I request tools/list
    Then the result has {"nextCursor": "(absent)"}

    Examples:
      | revision   |
      | 2025-11-25 |
      | 2026-07-28 |

  @extended @SCHEMA-4
  Scenario: The tool list is stable
    Then a second server lists the same tools in the same order
