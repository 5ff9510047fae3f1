Feature: Finding the skein and its settings

  Rule: Each field comes from the first place that has it

    Background:
      Given a skein with the strands:
        | id       |
        | br-first |
      And the working directory is "~/second"
      And a skein
      And the strands:
        | id        |
        | br-second |

    @core @CONFIG-1
    Scenario: The nearest file at or above the working directory counts
      Given the working directory is "a/b"
      When I run `braid list`
      Then it lists "br-first"
      Given the file "a/.braid.toml" holds 'doc_id = "${other_doc_id}"'
      When I run `braid list`
      Then it lists "br-second"

    @core @CONFIG-1
    Scenario: A variable beats the file
      Given the variable BRAID_DOC_ID is "${doc_id}"
      When I run `braid list`
      Then it lists "br-first"

    @core @CONFIG-1 @CONFIG-2
    Scenario Outline: A marker names a project in the user's file
      Given the file "~/clone/.braid-project" holds:
        """
        shop
        """
      And the file "<folder>/braid/projects.toml" holds:
        """
        [projects.other]
        doc_id = "${other_doc_id}"

        [projects.shop]
        doc_id = "${doc_id}"
        """
      And the variable XDG_CONFIG_HOME is <variable>
      And the working directory is "~/clone/src"
      When I run `braid list`
      Then it lists "br-first"

      Examples:
        | folder    | variable      |
        | ~/.config | unset         |
        | ~/xdg     | "${home}/xdg" |

    @core @CONFIG-1
    Scenario: Fields are found one by one
      Given the file "~/second/.braid-project" holds "shop"
      And the file "~/.config/braid/projects.toml" holds:
        """
        [projects.shop]
        doc_id = "${doc_id}"
        author = "from-user-file"
        """
      And the file "~/second/.braid.toml" holds 'doc_id = "${other_doc_id}"'
      And the variable BRAID_AUTHOR is unset
      When I run `braid create T --deps related:br-second --json`
      Then the result has {"created_by": "from-user-file"}
      Given the file "~/second/.braid.toml" holds:
        """
        doc_id = "${other_doc_id}"
        author = "from-project"
        """
      When I run `braid create T --json`
      Then the result has {"created_by": "from-project"}
      Given the variable BRAID_AUTHOR is "from-variable"
      When I run `braid create T --json`
      Then the result has {"created_by": "from-variable"}

    @core @CONFIG-1
    Scenario: The sync server is found in the same way
      Given the variable BRAID_SYNC_URL is "${sync_server}/variable"
      When I run `braid secret`
      Then the output contains 'sync_server = "${sync_server}/variable"'
      Given the variable BRAID_SYNC_URL is unset
      When I run `braid secret`
      Then the output contains 'sync_server = "${sync_server}"'

    @core @MCP-1
    Scenario Outline: The server reads the same configuration
      Given a server started as `braid mcp <flags>`
      When I call braid_list
      Then it lists "<id>"

      Examples:
        | flags                | id        |
        |                      | br-second |
        | --project ${project} | br-first  |

    @core @MCP-1 @CONFIG-1 @CONFIG-2
    Scenario: The server takes a variable, then the nearest file above it, then the user's file
      Given the file "~/.config/braid/projects.toml" holds:
        """
        [projects.shop]
        doc_id = "${doc_id}"
        """
      And the file "~/clone/.braid-project" holds "shop"
      And the working directory is "~/clone/src"
      And a server started as `braid mcp`
      When I call braid_list
      Then it lists "br-first"
      Given the file "~/clone/.braid.toml" holds 'doc_id = "${other_doc_id}"'
      And the working directory is "."
      And a server started as `braid mcp --project ${home}/clone/src`
      When I call braid_list
      Then it lists "br-second"
      Given the variable BRAID_DOC_ID is "${doc_id}"
      And a server started as `braid mcp --project ${home}/clone/src`
      When I call braid_list
      Then it lists "br-first"

    @extended @CONFIG-8
    Scenario Outline: Any command can be pointed at a project
      When I run `braid <command>`
      Then the output contains "<output>"

      Examples:
        | command                                   | output    |
        | --project ${project} list                 | br-first  |
        | close br-first --project ${project}       | br-first  |
        | dep tree br-first --project ../../project | br-first  |
        | secret --project ${project}               | ${doc_id} |

    @extended @CONFIG-9
    Scenario: An empty variable counts as unset
      Given the variable BRAID_DOC_ID is ""
      And the variable BRAID_DATA_DIR is ""
      And the variable BRAID_SYNC_TIMEOUT is ""
      And the variable BRAID_AUTHOR is ""
      And the file "~/second/.braid.toml" holds:
        """
        doc_id = "${other_doc_id}"
        author = "from-project"
        """
      When I run `braid create T --parent br-second --json`
      Then the result has {"created_by": "from-project"}

    @extended @CONFIG-9
    Scenario: An unknown key is pointed out
      Given the file "~/second/.braid.toml" holds:
        """
        doc_id = "${other_doc_id}"
        sync_sever = "typo"
        """
      When I run `braid list`
      Then it lists "br-second"
      And the diagnostics contain "sync_sever"

    @extended @CONFIG-9 @MCP-2
    Scenario: The server's warning goes to stderr
      Given the file "~/second/.braid.toml" holds:
        """
        doc_id = "${other_doc_id}"
        sync_sever = "typo"
        """
      When I call braid_list
      And I close the server's input
      Then the diagnostics contain "sync_sever"

  Rule: What is not set has a fallback, or a clear error

    @core @CONFIG-3
    Scenario: The author falls back to git, and then to the OS user
      Given a skein
      And the variable BRAID_AUTHOR is unset
      And I have run `id -un`
      And I keep the output as user
      And the variable USER is "${user}"
      When I run `braid create T --json`
      Then the result has {"created_by": "${user}"}
      Given I have run `git config --global user.name "Gita Git"`
      When I run `braid create T --json`
      Then the result has {"created_by": "Gita Git"}

    Scenario Outline: With no skein, the error says how to get one
      When I run `braid <command>`
      Then it is refused, saying "braid init", ".braid.toml" and "BRAID_DOC_ID"
      And there is no file ".braid.toml"

      @core @CONFIG-4
      Examples:
        | command  |
        | list     |
        | create T |

      @extended @MCP-5
      Examples:
        | command |
        | mcp     |

    @core @CONFIG-5
    Scenario Outline: The timeout is whole or fractional seconds
      Given a skein
      And the variable BRAID_SYNC_TIMEOUT is "<seconds>"
      When I run `braid create T`
      Then the skein holds "${id}"

      Examples:
        | seconds |
        | 1       |
        | 0.25    |

    @extended @CONFIG-6 @TOOL-2
    Scenario: With no sync server a skein is local
      Given I have run `braid init --print-only`
      And the variable BRAID_DOC_ID is "${doc_id}"
      And the variable BRAID_SYNC_URL is unset
      And the variable BRAID_SYNC_TIMEOUT is unset
      When I run `braid config --json`
      Then the result has {"sync_server": "(absent)", "sync_timeout": {"value": "(any)"}}
      And the output matches '"value": ?"?5(\.0)?s?"?[,}\s]'
      Given the variable BRAID_DOC_ID is unset
      When I run `braid init`
      Then the file ".braid.toml" avoids "(?m)^sync_server"
      When I run `braid create T`
      Then the diagnostics are ""
      When I call braid_create with {"title": "T"}
      Then the result has {"sync": "offline"}
      When I read "braid://skein"
      Then the result has {"counts": {"total": 2}, "connection": {"online": false, "in_sync": null}}

    @extended @CONFIG-7
    Scenario: A linked worktree uses the main worktree's file
      Given I have run `git init --quiet`
      And I have run `git -c user.name=t -c user.email=t@example.com commit --allow-empty -m start`
      And I have run `git worktree add ${home}/linked`
      And a skein with the strands:
        | id   |
        | br-a |
      And the working directory is "~/linked/src"
      When I run `braid list`
      Then it lists "br-a"

  Rule: The store belongs to the user, not to a clone

    @extended @STORE-1 @CMD-17
    Scenario Outline: The store is a private folder among the user's data
      Given the variable <variable> is "${home}/<value>"
      And a skein
      When I run `braid config --json`
      Then the result has {"store": "~^${home}/<value>"}
      And I keep "/store" as store
      And the folder of "${store}" has mode 0700
      When I run `braid config`
      Then the output contains "${store}"

      Examples:
        | variable      | value |
        | HOME          |       |
        | XDG_DATA_HOME | data  |

      @STORE-2
      Examples:
        | variable       | value |
        | BRAID_DATA_DIR | moved |

    @extended @STORE-1
    Scenario: Clones share the store
      Given a skein
      And the file "~/clone/.braid.toml" holds "${file:.braid.toml}"
      And the working directory is "~/clone"
      When I run `braid create T`
      Then the skein holds "${id}"

    @extended @STORE-2
    Scenario: A store that cannot be written names the way out
      Given the file "~/not-a-folder" holds "x"
      And the variable BRAID_DATA_DIR is "${home}/not-a-folder/data"
      When I run `braid init`
      Then it is refused, saying "BRAID_DATA_DIR"
      And the diagnostics contains "braid setup HOST --write"
      And there is no file ".braid.toml"
      Given the variable CODEX_THREAD_ID is "1"
      When I run `braid init`
      Then it is refused, saying "braid setup codex --write"

    @extended @STORE-2
    Scenario: The cache variables do nothing
      Given a skein
      And the variable BRAID_CACHE_DIR is "${home}/cache"
      And the variable BRAID_NO_CACHE is "1"
      When I run `braid create T`
      Then the skein holds "${id}"
      And there is no file "~/cache"

    @extended @STORE-3
    Scenario Outline: A joined skein is never shown as empty
      Given a skein
      And another machine
      And I have run `braid init --join ${doc_id}`
      When I run `braid <command>`
      Then it is refused, saying "has not been fetched yet"

      Examples:
        | command  |
        | list     |
        | export   |
        | create T |
