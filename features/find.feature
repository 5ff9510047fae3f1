@extended
Feature: Ranked search, and duplicates

  Rule: find looks for words

    Background:
      Given a skein with the strands:
        | id       | title                   | description                                  | status | close_reason         | comment            | labels |
        | br-body  | Odd behaviour at night  | The login page is slow, and then it times out |       |                      |                    |        |
        | br-cafe  | Café menu               |                                              |        |                      |                    | lunch  |
        | br-ja    | ログイン画面が表示されない |                                              |        |                      |                    |        |
        | br-shut  | Old work                |                                              | closed | Replaced the gaskets |                    |        |
        | br-talk  | Chatter                 |                                              |        |                      | Kettles are leaking |       |
        | br-th    | เข้าสู่ระบบไม่ได้              |                                              |        |                      |                    |        |
        | br-title | Login times out         |                                              |        |                      |                    |        |
        | br-zh    | 用户登录失败后页面崩溃     |                                              |        |                      |                    |        |

    @FIND-1 @FIND-2
    Scenario Outline: Finding "<words>"
      When I run `braid find <words>`
      Then it lists "<ids>"
      Given a server started as `braid mcp --extended`
      When I call braid_find with {"text": "<words>"}
      Then it lists "<ids>"

      Examples:
        | words                  | ids               |
        | timing LOGINS          | br-title, br-body |
        | slow night login       | br-body, br-title |
        | gasket unheard         | br-shut           |
        | leaks                  | br-talk           |
        | cafes                  | br-cafe           |
        | lunch                  | br-cafe           |
        | 登录失败               | br-zh             |
        | 溃                     | br-zh             |
        | 录登                   |                   |
        | ログイン               | br-ja             |
        | ระบบ                   | br-th             |
        | ogin                   |                   |

    @FIND-2
    Scenario: It gives the best twenty, unless it is told otherwise
      Given 30 strands like {"id": "br-n#", "title": "A kettle"}
      When I run `braid find kettle`
      Then it lists 20 strands
      And the diagnostics contain "--limit"
      Given a server started as `braid mcp --extended`
      When I page through braid_find with {"text": "kettle"}
      Then the result has {"pages": [20, 11]}
      And it lists the same as `braid find kettle --limit 99`

    @FIND-3
    Scenario: A snippet shows why a strand was found
      Given I have run `braid update br-shut --notes "${300 x Filler words. }Then the boiler burst.${300 x  More filler.}"`
      When I run `braid find boilers --brief --json`
      Then the result has [{"id": "br-shut", "notes": "(absent)", "snippet": "~^.{1,40}the boiler burst.{1,140}$"}]
      When I run `braid find leak`
      Then the output contains "Kettles are leaking"
      And `braid find menu` has [{"snippet": "Café menu"}]

    @FIND-4
    Scenario Outline: The words are never syntax
      Given a server started as `braid mcp --extended`
      When I call braid_find with {"text": <text>}
      Then it lists "<ids>"

      Examples:
        | text                    | ids     |
        | "\\"menu"                | br-cafe |
        | "NOT menu"              | br-cafe |
        | "-menu OR"              | br-cafe |
        | "title:menu ^(NEAR/2"   | br-cafe |
        | "{body}: menu'; --"     | br-cafe |
        | "men*"                  |         |
        | "§menu"                 | br-cafe |
        | "\\"*()"                 |         |

    @FIND-4
    Scenario Outline: Words that cannot be meant are refused
      When I run `braid find "<words>"`
      Then it is refused, saying "<why>"

      Examples:
        | words         | why   |
        | ${U+0020}     | blank |
        | ${4097 x w}   | 4 KiB |

    @FIND-5
    Scenario: It follows edits and deletions
      Given I have run `braid update br-cafe --title "Bistro prices"`
      And I have run `braid delete br-talk`
      And I have run `braid claim br-title`
      When I run `braid find menu kettle`
      Then it lists ""
      When I run `braid find bistro`
      Then it lists "br-cafe"
      When I run `braid find login --assignee @me`
      Then it lists "br-title"

    @FIND-6
    Scenario: A search that finds nothing points to find
      When I run `braid search "out login"`
      Then it lists ""
      And the diagnostics contain "braid find"
      When I run `braid search login`
      Then the diagnostics lack "find"

  Rule: A likely duplicate is named

    Background:
      Given a skein with the strands:
        | id      | title                                   | status |
        | br-bug  | Crash when the config file is empty     |        |
        | br-old  | Fix the login timeout                   | closed |
        | br-step | Move the billing tables to the new cluster, part 1 | |
        | br-test | Add tests for the parser module         |        |

    @DUP-1
    Scenario Outline: "<title>" is filed already
      When I run `braid create "<title>"`
      Then the diagnostics contain "may be a duplicate of <id>"
      And strand "${id}" has {"title": "<title>"}

      Examples:
        | title                               | id     |
        | Crash when the config file is empty | br-bug |
        | An empty config file causes crashes | br-bug |
        | Login timeouts                      | br-old |

    @DUP-1
    Scenario: A plan and a tool warn too
      Given the file "plan.json" holds '{"strands": [{"key": "k", "title": "Login timeout"}]}'
      When I run `braid plan plan.json`
      Then the diagnostics contain "may be a duplicate of br-old"
      When I call braid_create with {"title": "Empty config file: crash"}
      Then the diagnostics contain "may be a duplicate of br-bug"

    @DUP-1
    Scenario: An old title is found among many that have its words
      Given 250 strands like {"id": "br-z#", "title": "Login timeout in region # of the west"}
      When I run `braid create "Timeout at login"`
      Then the diagnostics contain "may be a duplicate of br-old"

    @DUP-2
    Scenario Outline: <arguments> is new
      Given I have run `braid remember "Tests need a database"`
      When I run `braid create <arguments>`
      Then the diagnostics lack "duplicate"

      Examples:
        | arguments                                              |
        | "Add tests for the lexer module"                       |
        | "Move the billing tables to the new cluster, part 2"   |
        | "Document the config file"                             |
        | "Fix the login timeout" --deps discovered-from:br-old  |
        | "Tests need a database"                                |
