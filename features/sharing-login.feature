@sharing
Feature: Signing in to a server with OAuth

  Background:
    Given a relay
    And alice has the contact bob
    And an OAuth upstream with the tools "echo, leak"

  @LOGIN-1
  Scenario Outline: A server that asks for a sign-in is discovered after one
    Given alice has run `braid capability add server ${upstream}`
    When alice runs `braid mcp discover ${cap:server}`
    Then it fails, saying "braid mcp login"
    When <login>
    And alice runs `braid mcp discover ${cap:server}`
    Then <count> client has registered

    Examples:
      | login                                     | count |
      | alice signs in                            | 1     |
      | alice signs in with `--client-id its-own` | no    |

  @LOGIN-1
  Scenario: A redirect with the wrong state signs nobody in
    Given alice has run `braid capability add server ${upstream}`
    When alice signs in, after a forged redirect
    Then it may fail, saying "error"

  @LOGIN-4
  Scenario Outline: A server that does not advertise PKCE with S256 is refused
    Given the authorisation server's PKCE methods are <methods>
    And alice has run `braid capability add server ${upstream}`
    When alice signs in
    Then it fails, saying "PKCE"
    And no client has registered

    Examples:
      | methods   |
      | null      |
      | []        |
      | ["plain"] |

  @LOGIN-5
  Scenario Outline: An error is shown only if it is the issuer's own
    Given the authorisation server <promise> to name itself
    And alice has run `braid capability add server ${upstream}`
    When alice fails to sign in, with the error "ring_this_number" from <source> issuer
    Then the diagnostics <verb> "ring_this_number"

    Examples:
      | promise          | source  | verb    |
      | promises         | its     | contain |
      | promises         | another | lack    |
      | promises         | no      | lack    |
      | does not promise | another | lack    |
      | does not promise | no      | contain |

  @LOGIN-6
  Scenario Outline: A node stays signed in while its authorisation server is in trouble
    Given alice has shared `--all --access contacts --mode auto`
    And alice's node is running
    When the access token is cancelled
    And the token endpoint answers <status> with '<body>'
    And bob calls echo
    Then the call is failed
    When the token endpoint recovers
    And bob calls echo
    Then the call is done
    And the upstream has had 1 call

    Examples:
      | status | body                        |
      | 503    | Service Unavailable         |
      | 500    | {"error": "server_error"}   |
      | 401    | {"error": "invalid_client"} |
      | 200    | Back in five minutes        |

  @LOGIN-2 @KEY-2
  Scenario: One sign-in serves every tool, and its token is never shown
    Given alice has shared `--all --access contacts --mode auto`
    And alice's node is running
    And bob has called echo
    When the access token is cancelled
    And bob calls leak
    Then the call is done, with {"text": "it is [redacted]"}
    When the access token is cancelled
    And bob calls echo
    Then the call is done
    And at least 2 refresh tokens were sent, and none twice
    And the upstream has had 3 calls
    And bob's files hold none of "top-secret-"

  @LOGIN-2
  Scenario Outline: Eight processes find the token expired, and all stay signed in
    Given alice has shared `--all --access contacts --mode auto`
    And alice's node is running
    And bob has called echo
    And <start>
    When the access token <fate>
    And bob calls echo, without waiting
    And alice runs `braid mcp discover ${cap:leak}` 8 times at once
    Then the result has {"exits": {"0": 8}}
    And in time bob's request is done
    When the access token is cancelled
    And bob calls echo
    Then the call is done
    And at least 2 refresh tokens were sent, and none twice

    Examples:
      | start                                                | fate         |
      | bob has called leak                                  | is cancelled |
      | alice has signed in again, for a token of one second | runs out     |

  @LOGIN-2
  Scenario: A refresh token is not sent again when the answer to it was lost
    Given alice has set up the upstream
    When the access token is cancelled
    And the answer to the next refresh is lost
    And alice runs `braid mcp discover ${cap:server}`
    Then it fails
    When alice runs `braid mcp discover ${cap:server}`
    Then it fails, saying "braid mcp login"
    And no refresh token was sent twice

  @LOGIN-3 @LOGIN-2
  Scenario Outline: Without a sign-in, calls are not ready
    Given alice has shared `--all --access contacts --mode auto`
    And alice's node is running
    And bob has called echo
    When <loss>
    And bob calls echo
    Then the call is not_ready
    When bob calls leak
    Then the call is not_ready
    And for alice, `braid mcp check ${cap:leak}` has {"ready": false, "missing": [{"fix": "~braid mcp login"}]}
    When alice signs in
    And bob calls leak
    Then the call is done
    And the upstream has had 2 calls
    And no refresh token was sent twice

    Examples:
      | loss                                      |
      | alice runs `braid mcp logout ${cap:echo}` |
      | the sign-in is revoked                    |
