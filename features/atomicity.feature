Feature: All or nothing

  Background:
    Given a skein with the strands:
      | id        | status   |
      | br-open   |          |
      | br-other  |          |
      | br-closed | closed   |
      | br-parked | deferred |

  @core @ATOM-1
  Scenario Outline: One bad id spoils the whole call
    When I run `braid <verb> <good> <bad>`
    Then it is refused
    When I call braid_<verb> with {"ids": ["<good>", "<bad>"]}
    Then it is refused

    Examples:
      | verb    | good      | bad       |
      | close   | br-open   | br-none   |
      | reopen  | br-closed | br-none   |
      | defer   | br-open   | br-closed |
      | undefer | br-parked | br-open   |
      | delete  | br-open   | br-none   |

  @extended @ATOM-1
  Scenario Outline: One bad value spoils the whole update
    When I <update>
    Then it is refused

    Examples:
      | update                                                                  |
      | run `braid update br-open --title New --add-label x -p 9`               |
      | call braid_update with {"id": "br-open", "title": "New", "priority": 9} |

  @core @ATOM-2 @CMD-2
  Scenario Outline: A strand is born with its edges
    When I <create>
    Then strand "${id}" has:
      """
      {"dependencies": {"br-open:blocks": {"depends_on_id": "br-open", "type": "blocks"},
                        "br-other:discovered-from": {"depends_on_id": "br-other", "type": "discovered-from"}}}
      """
    And the blocked strands are "${id}"
    And strand "br-open" has {"dependencies": "(absent)"}

    Examples:
      | create                                                                                        |
      | run `braid create T --deps blocks:br-open,discovered-from:br-other`                           |
      | run `braid create T --deps blocks:br-open --deps discovered-from:br-other`                    |
      | call braid_create with {"title": "T", "deps": ["blocks:br-open", "discovered-from:br-other"]} |

  @core @ATOM-2
  Scenario Outline: A bad edge after a good one creates nothing
    When I run `braid create T --deps blocks:br-open,<edge>`
    Then it is refused
    When I call braid_create with {"title": "T", "deps": ["blocks:br-open", "<edge>"]}
    Then it is refused
    And the skein holds "br-closed, br-open, br-other, br-parked"

    Examples:
      | edge           |
      | blocks:br-none |
      | blocks:br-o    |
      | blocks:        |
      | br-other       |

  @extended @ATOM-3 @CMD-16 @TOOL-4
  Scenario Outline: A strand is born with its parent and blockers
    When I <create>
    Then strand "${id}" has {"dependencies": {"br-open:parent-child": "(any)", "br-other:blocks": "(any)"}}

    Examples:
      | create                                                                                 |
      | run `braid create T --parent br-open --blocked-by br-other`                            |
      | call braid_create with {"title": "T", "parent": "br-open", "blocked_by": ["br-other"]} |

  @extended @ATOM-3
  Scenario Outline: A missing parent or blocker creates nothing
    When I <create>
    Then it is refused, saying "no issue matching"

    Examples:
      | create                                                                                 |
      | run `braid create T --parent br-none --blocked-by br-open`                             |
      | run `braid create T --parent br-open --blocked-by br-none`                             |
      | call braid_create with {"title": "T", "parent": "br-none", "deps": ["blocks:br-open"]} |
      | call braid_create with {"title": "T", "blocked_by": ["br-open", "br-none"]}            |
