@extended
Feature: A relay is reached through the proxy that the environment names

  Background:
    Given a relay

  Rule: A skein syncs through the proxy

    Background:
      Given alice has a skein
      And bob has joined
      And the variable BRAID_SYNC_URL is "ws://relay.invalid"

    @PROXY-1
    Scenario Outline: The first variable that is set counts
      Given a proxy
      And the variable <first> is "http://${proxy}"
      And the variable <later> is "http://127.0.0.1:1"
      When I run `braid create "From the cloud" --require-sync`
      And alice runs `braid list`
      Then the output contains "From the cloud"

      Examples:
        | first      | later       |
        | http_proxy | HTTP_PROXY  |
        | HTTP_PROXY | all_proxy   |
        | all_proxy  | ALL_PROXY   |
        | ALL_PROXY  | https_proxy |

    @PROXY-1 @PROXY-4
    Scenario: A relay with TLS has variables of its own, and a proxy may forbid it
      Given a proxy
      And the variable BRAID_SYNC_URL is "wss://relay.invalid"
      And the variable http_proxy is "http://127.0.0.1:1"
      And the variable https_proxy is ""
      And the variable HTTPS_PROXY is "http://${proxy}"
      When I run `braid sync`
      Then it fails, saying "relay.invalid:443", "${proxy}", "HTTPS_PROXY", "403", "NO_PROXY"

    @PROXY-1 @PROXY-2
    Scenario: A server's writes and claims pass a proxy that wants a password
      Given a proxy that wants the credentials "bob:p@ss/w:rd"
      And the variable HTTP_PROXY is "bob:p%40ss%2Fw%3Ard@${proxy}"
      And a server started as `braid mcp --extended`
      When I call braid_create with {"title": "T"}
      Then the result has {"sync": "confirmed"}
      When I call braid_claim
      Then the result has {"sync": "confirmed"}

    @PROXY-2 @PROXY-4
    Scenario Outline: A proxy that wants other credentials is named, and the password is not
      Given a proxy that wants the credentials "bob:right"
      And the variable HTTP_PROXY is "http://<credentials>${proxy}"
      When I run `braid sync`
      Then it fails, saying "${proxy}", "HTTP_PROXY", "407", "USER:PASSWORD"
      And the diagnostics lack "sesame"

      Examples:
        | credentials |
        |             |
        | bob:sesame@ |

    @PROXY-2 @PROXY-4
    Scenario: With the proxy down, a write is saved
      Given the variable ALL_PROXY is "http://bob:sesame@127.0.0.1:1"
      When I run `braid create T`
      Then the diagnostics contain "offline", "127.0.0.1:1", "ALL_PROXY"
      And the diagnostics lack "sesame"
      And the skein holds "${id}"

    @PROXY-2 @PROXY-5
    Scenario Outline: A value that cannot be used is not passed over
      Given a proxy
      And the variable HTTP_PROXY is "<value>"
      And the variable ALL_PROXY is "http://${proxy}"
      When I run `braid sync`
      Then it fails, saying "HTTP_PROXY"
      And the diagnostics lack "sesame"

      Examples:
        | value                          |
        | ftp://bob:sesame@${proxy}      |
        | http://bob:sesame/1@${proxy}   |
        | http://bob:sesame@127.0.0.1:no |

  Rule: Other connections

    @PROXY-3
    Scenario Outline: Loopback goes direct
      Given alice has a skein
      And the variable http_proxy is "<value>"
      When I run `braid create T --require-sync`
      Then the diagnostics are ""

      Examples:
        | value              |
        | http://127.0.0.1:1 |
        | ftp://nonsense     |
