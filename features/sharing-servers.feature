@sharing
Feature: How a node runs the servers that it shares

  Background:
    Given a relay
    And alice has the contacts bob and carol

  @RUN-5 @CONTACT-3
  Scenario: A contact works on a skein under their own name, without its doc id
    Given alice has a skein
    And the strands:
      | id     | title         |
      | br-one | Write a guide |
    And alice has run `braid capability add skein -- ${braid} mcp --author {person}`
    And alice has run `braid mcp discover ${cap:skein}`
    And alice has run `braid mcp pin ${cap:skein} braid_ready`
    And alice has run `braid share tools ${cap:skein} braid_ready braid_comment --access contacts --mode auto`
    And alice has run `braid share tools ${cap:skein} braid_close --mode auto`
    And alice's node is running
    Then bob is offered "braid_ready, braid_comment"
    When bob calls braid_ready
    Then the call is done, with {"strands": [{"id": "br-one", "title": "Write a guide"}]}
    When bob calls braid_comment with {"id": "br-one", "text": "I can help"}
    Then the call is done, with {"comment": {"author": "bob"}}
    When carol calls braid_comment with {"id": "br-one", "text": "So can I"}
    Then the call is done, with {"comment": {"author": "carol"}}
    When bob calls braid_comment with {"id": "br-one", "text": "I am alice", "author": "alice"}
    Then the call is failed
    When bob calls braid_close with {"ids": ["br-one"]}
    Then the call is not_offered
    When alice runs `braid contact remove bob`
    And bob calls braid_ready
    Then the call is not_offered
    And bob's files hold none of "${doc_id}"
    Given I am alice
    Then strand "br-one" has {"status": "open"}
    And the export contains "I can help", "So can I"
    And the export lacks "I am alice"

  @RUN-1
  Scenario Outline: Nobody sees another person's state
    Given a <kind> upstream with the tool "count"
    And alice has shared `count --access contacts --mode auto`
    And alice's node is running
    And bob has called count
    When carol calls count
    Then the call is done, with {"count": 1}
    When bob calls count
    Then the call is done, with {"count": 2}

    Examples:
      | kind  |
      | stdio |
      | HTTP  |

  @KEY-1
  Scenario: A new secret ends the process that has the old one
    Given a stdio upstream with the tool "count"
    And alice has set up the upstream as `--secret API_KEY ${upstream}`
    And alice has shared `count --access contacts --mode auto`
    And alice's node is running
    And bob has called count
    And I am alice
    When I run `braid mcp secret ${cap:count} API_KEY` with the input:
      """
      ${secret}-anew
      """
    And bob calls count
    Then the call is done, with {"count": 1}

  @RUN-1 @RUN-2 @KEY-1
  Scenario: A process gets the caller's name, its folder, its secrets and little else
    Given a stdio upstream with the tool "process"
    And the variable OWNERS_OWN is "not for servers"
    And the working directory is "tools"
    And alice has set up the upstream as `--secret API_KEY ${upstream} --as={person} 'two words'`
    And alice has shared `process --access contacts --mode auto`
    And the working directory is "elsewhere"
    And alice's node is running
    When bob calls process
    Then the call is done, with {"arguments": ["--as=bob", "two words"], "folder": "~/tools$", "variables": {"API_KEY": "[redacted]", "PATH": "(any)", "OWNERS_OWN": "(absent)", "BRAID_AUTHOR": "(absent)"}}

  @RUN-6 @KEY-2
  Scenario: A process gets the node's proxy and authorities, and a caller does not get the proxy's password
    Given a stdio upstream with the tool "process"
    And alice has shared `process --access contacts --mode auto`
    And the variable HTTPS_PROXY is "http://alice:${secret}@proxy.example:3128"
    And the variable no_proxy is "127.0.0.1"
    And the variable SSL_CERT_DIR is "/certs"
    And the variable NODE_EXTRA_CA_CERTS is "/certs/node.pem"
    And the variable REQUESTS_CA_BUNDLE is "/certs/python.pem"
    And alice's node is running
    When bob calls process
    Then the call is done, with {"variables": {"HTTPS_PROXY": "http://[redacted]@proxy.example:3128", "no_proxy": "127.0.0.1", "SSL_CERT_DIR": "/certs", "NODE_EXTRA_CA_CERTS": "/certs/node.pem", "REQUESTS_CA_BUNDLE": "/certs/python.pem"}}

  @RUN-3
  Scenario: An idle process is stopped, and started again when it is needed
    Given a stdio upstream with the tool "count"
    And alice has shared `count --access contacts --mode auto`
    And alice's node is running with `--idle-timeout 1`
    And bob has called count
    Then in time the upstream has no process
    When bob calls count
    Then the call is done, with {"count": 1}

  @RUN-3
  Scenario Outline: A process that ignores SIGTERM and the end of its input does not outlive the node
    Given a stdio upstream with the tools "echo, hang"
    And alice has set up the upstream as `<command>`
    And alice has shared `--all --access contacts --mode auto`
    And alice's node is running
    And bob has called hang, without waiting
    And the upstream is running a call
    And carol has called echo
    When alice's node is <fate>
    Then in time the upstream has no process

    Examples:
      | fate         | command                                         |
      | sent SIGTERM | ${upstream} stubborn                            |
      | killed       | ${upstream} stubborn                            |
      | killed       | -- sh -c "${upstream_command} stubborn; exit 0" |

  @RUN-4
  Scenario Outline: A server that misbehaves fails only that call
    Given a <kind> upstream with the tools "echo, <tool>"
    And alice has shared `--all --access contacts --mode auto`
    And alice's node is running with `--call-timeout 4`
    When bob calls <tool>
    Then the call is failed
    When carol calls echo
    Then the call is done
    When bob calls echo
    Then the call is done
    And the upstream has had 3 calls

    Examples:
      | kind  | tool  |
      | stdio | hang  |
      | stdio | crash |
      | stdio | flood |
      | HTTP  | hang  |
      | HTTP  | crash |
      | HTTP  | flood |

  @RUN-4 @RUN-1
  Scenario: One person's crash leaves another's call running
    Given a stdio upstream with the tools "hang, crash"
    And alice has shared `--all --access contacts --mode auto`
    And alice's node is running
    And bob has called hang, without waiting
    And the upstream is running a call
    When carol calls crash
    Then the call is failed
    When the upstream stops hanging
    Then in time for bob, `braid request list` has [{"status": "done"}]
