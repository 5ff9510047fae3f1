@extended
Feature: MCP over Streamable HTTP

  Background:
    Given a skein with the strands:
      | id      | depends on |
      | br-gate | br-key     |
      | br-key  |            |
    And the variable BRAID_MCP_TOKEN is "open-sesame"

  Rule: It is the same server

    @HTTP-1 @HTTP-2
    Scenario Outline: The flags mean what they mean on stdio
      Given an HTTP server started as `braid mcp --http 127.0.0.1:0 <flags>`, speaking <revision>
      Then the output matches "\Alistening on http://127\.0\.0\.1:[1-9]\d*/mcp\n\z"
      And it offers what `braid mcp <flags>` does

      Examples:
        | revision   | flags                           |
        | 2025-11-25 |                                 |
        | 2025-11-25 | --read-only --extended          |
        | 2026-07-28 | --read-only                     |
        | 2026-07-28 | --enable-destructive --extended |

    @HTTP-2 @TIER-2
    Scenario Outline: A call outside the tier is refused
      Given an HTTP server started as `braid mcp --http 127.0.0.1:0 <flags>`, speaking <revision>
      When over HTTP I call <call>
      Then it is refused, saying "<flag>"

      Examples:
        | revision   | flags       | call                                   | flag                 |
        | 2025-11-25 | --read-only | braid_close with {"ids": ["br-key"]}   | --read-only          |
        | 2026-07-28 | --read-only | braid_close with {"ids": ["br-key"]}   | --read-only          |
        | 2026-07-28 |             | braid_delete with {"ids": ["br-gate"]} | --enable-destructive |
        | 2025-11-25 |             | braid_claim with {}                    | --extended           |

    @HTTP-1 @HTTP-2
    Scenario Outline: A subscriber hears of its own writes and of others', until the server is stopped
      Given an HTTP server started as `braid mcp --http 127.0.0.1:0 --extended`, speaking <revision>
      And over HTTP I have subscribed to "braid://ready"
      When <close>
      Then over HTTP I am notified of "braid://ready"
      When over HTTP I read "braid://ready"
      Then it lists "br-gate"
      When over HTTP I call braid_claim with {}
      Then strand "br-gate" has {"assignee": "tester"}
      When the HTTP server is sent SIGTERM
      Then it succeeds

      Examples:
        | revision   | close                                                 |
        | 2025-11-25 | over HTTP I call braid_close with {"ids": ["br-key"]} |
        | 2025-11-25 | I run `braid close br-key`                            |
        | 2026-07-28 | over HTTP I call braid_close with {"ids": ["br-key"]} |
        | 2026-07-28 | I run `braid close br-key`                            |

    @HTTP-2 @SECRET-4
    Scenario Outline: The doc id is not echoed, by a tool or by the transport
      Given an HTTP server started as `braid mcp --http 127.0.0.1:0`, speaking <revision>
      When over HTTP I call braid_show with {"id": "${doc_id}"}
      Then it is refused
      When over HTTP I read "braid://strand/${DOC_ID}"
      Then it is a protocol error
      When over HTTP I call ${doc_id} with {}
      Then it is a protocol error
      Given my requests have the header MCP-Protocol-Version "${doc_id}"
      When over HTTP I call braid_ready with {}
      Then it is a protocol error
      When the HTTP server is sent SIGTERM
      Then it succeeds

      Examples:
        | revision   |
        | 2025-11-25 |
        | 2026-07-28 |

    @MCP-8
    Scenario: A batch gets one array of replies
      Given an HTTP server started as `braid mcp --http 127.0.0.1:0`, speaking 2025-03-26
      When over HTTP I post:
        """
        [{"jsonrpc":"2.0","id":901,"method":"tools/call","params":{"name":"braid_close","arguments":{"ids":["br-key"]}}},
         {"jsonrpc":"2.0","method":"notifications/roots/list_changed"},
         7,
         {"jsonrpc":"2.0","id":902,"method":"tools/call","params":{"name":"braid_show","arguments":{"id":"${doc_id}"}}}]
        """
      Then the reply has:
        """
        {"status": 200, "body": [
          {"id": null, "error": {"code": -32600}},
          {"id": 901, "result": {"isError": false}},
          {"id": 902, "result": {"isError": true}}
        ]}
        """
      And strand "br-key" has {"status": "closed"}
      When over HTTP I post '[{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}]'
      Then the reply is {"status": 202, "body": null}

    @MCP-7 @MCP-8
    Scenario Outline: What is neither a message nor a batch is refused
      Given an HTTP server started as `braid mcp --http 127.0.0.1:0`, speaking <revision>
      When over HTTP I post '<text>'
      Then the reply has {"status": 400, "body": {"error": {"code": <code>}}}

      Examples:
        | revision   | text                                         | code   |
        | 2025-03-26 | [not json                                    | -32700 |
        | 2025-03-26 | []                                           | -32600 |
        | 2025-11-25 | [{"jsonrpc":"2.0","id":900,"method":"ping"}] | -32600 |

    @HTTP-2 @MCP-5
    Scenario: Text that was cut inside a character is still taken
      Given an HTTP server started as `braid mcp --http 127.0.0.1:0`, speaking 2025-11-25
      When over HTTP I post '{"jsonrpc":"2.0","id":900,"method":"tools/call","params":{"name":"braid_update","arguments":{"id":"br-key","title":"cut \ud83d"}}}'
      Then strand "br-key" has {"title": "cut ${U+FFFD}"}

  Rule: Only its own clients get in

    @HTTP-3 @HTTP-5 @MCP-8
    Scenario Outline: A batch is checked like any other request
      Given an HTTP server started as `braid mcp --http 127.0.0.1:0`, speaking 2025-03-26
      And my requests <header>
      When over HTTP I post '[{"jsonrpc":"2.0","id":900,"method":"tools/call","params":{"name":"braid_close","arguments":{"ids":["br-key"]}}}]'
      Then the reply has {"status": <status>}
      And strand "br-key" has {"status": "open"}

      Examples:
        | header                                         | status |
        | lack the header Authorization                  | 401    |
        | have the header Origin "https://other.example" | 403    |
        | have the header Mcp-Session-Id "unknown"       | 404    |

    @HTTP-3 @HTTP-5
    Scenario Outline: Every request is checked, even in an open session
      Given an HTTP server started as `braid mcp --http 127.0.0.1:0`, speaking <revision>
      And my requests <header>
      When over HTTP I call braid_close with {"ids": ["br-key"]}
      Then it is a protocol error
      And the reply has {"status": <status>}

      Examples:
        | revision   | header                                                  | status |
        | 2025-11-25 | lack the header Authorization                           | 401    |
        | 2026-07-28 | lack the header Authorization                           | 401    |
        | 2025-11-25 | have the header Authorization "Bearer open-sesam"       | 401    |
        | 2026-07-28 | have the header Authorization "Bearer open-sesame2"     | 401    |
        | 2026-07-28 | have the header Authorization "Bearer"                  | 401    |
        | 2025-11-25 | have the header Origin "https://other.example"          | 403    |
        | 2026-07-28 | have the header Origin "http://localhost.other.example" | 403    |
        | 2026-07-28 | have the header Origin "null"                           | 403    |
        | 2025-11-25 | have the header Host "other.example"                    | 403    |
        | 2026-07-28 | have the header Host "other.example:${port}"            | 403    |

    @HTTP-5
    Scenario: Its own origin is welcome, and so is a proxy that it was told of
      Given an HTTP server started as `braid mcp --http 127.0.0.1:0 --allow-host proxy.example`, speaking 2026-07-28
      And my requests have the header Origin "http://127.0.0.1:${port}"
      When over HTTP I call braid_ready with {}
      Given my requests have the header Host "proxy.example"
      And my requests have the header Origin "https://proxy.example"
      When over HTTP I call braid_ready with {}
      Then it lists "br-key"
      Given my requests have the header Host "other.example"
      When over HTTP I call braid_ready with {}
      Then it is a protocol error
      And the reply has {"status": 403}

    @HTTP-4
    Scenario Outline: It does not start unguarded
      Given the variable BRAID_MCP_TOKEN is <token>
      When I run `braid mcp --http <arguments>`
      Then it is refused, saying "<fragment>"

      Examples:
        | token | arguments           | fragment        |
        | unset | 127.0.0.1:0         | BRAID_MCP_TOKEN |
        | ""    | 127.0.0.1:0         | BRAID_MCP_TOKEN |
        | unset | 0.0.0.0:0 --no-auth | loopback        |

    @HTTP-4 @HTTP-5
    Scenario: On loopback it can do without a token, and still turns web pages away
      Given the variable BRAID_MCP_TOKEN is unset
      And an HTTP server started as `braid mcp --http 127.0.0.1:0 --no-auth`, speaking 2025-11-25
      When over HTTP I call braid_ready with {}
      Then it lists "br-key"
      Given my requests have the header Origin "https://other.example"
      When over HTTP I call braid_close with {"ids": ["br-key"]}
      Then it is a protocol error
      And the reply has {"status": 403}
