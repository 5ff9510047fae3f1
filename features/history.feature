@extended
Feature: History and restoring

  Rule: Nothing that was written is gone

    Background:
      Given a skein
      And I have run `braid create First --notes "Hard-won findings" --label old`
      And I keep the output as it
      And the variable BRAID_AUTHOR is "zoe"
      And I have run `braid update ${it} --notes Oops --title Second --assignee yan`
      And I have run `braid history ${it} --json`
      And I keep "/changes/0/version" as first
      And I keep "/changes/1/version" as second

    @HISTORY-1 @HISTORY-2
    Scenario: Each change has its author, and the values on both sides
      When I run `braid history ${it} --json`
      Then the result has:
        """
        {"id": "${it}", "changes": [
          {"author": "tester", "time": "(time)", "event": "created",
           "fields": {"title": {"before": null, "after": "First"}}},
          {"author": "zoe", "time": "(time)", "event": "(absent)",
           "fields": {"notes": {"before": "Hard-won findings", "after": "Oops"},
                      "title": {"before": "First", "after": "Second"},
                      "assignee": {"before": null, "after": "yan"}, "priority": "(absent)"}}]}
        """
      When I run `braid history ${it}`
      Then the output contains "${first}" and "${second}" and "zoe" and "Hard-won findings" and "Oops"

    @HISTORY-2 @CLAIM-8 @CLAIM-9
    Scenario: A claim's life is on record
      Given the variable BRAID_AUTHOR is "yan"
      And I have run `braid claim ${it}`
      And I have run `braid claim ${it} --renew`
      And I have run `braid claim ${it} --renew --lease 1h`
      And the variable BRAID_AUTHOR is "zoe"
      And I have run `braid claim ${it} --steal`
      And I have run `braid release ${it}`
      When I run `braid history ${it} --json`
      Then the result at "/changes" has:
        """
        [{}, {}, {"event": "claimed", "author": "yan"}, {"event": "renewed"}, {"event": "renewed"},
         {"event": "stolen", "author": "zoe", "fields": {"assignee": {"before": "yan", "after": "zoe"}}},
         {"event": "released", "fields": {"status": {"before": "in_progress", "after": "open"}}}]
        """

    @HISTORY-2 @HISTORY-4 @RESTORE-3
    Scenario: A deleted strand can be read about, and not brought back
      Given I have run `braid delete ${it}`
      When I run `braid history ${it} --json`
      Then the result has {"changes": [{"event": "created"}, {}, {"event": "deleted", "author": "zoe"}]}
      And the output contains "Hard-won findings"
      When I run `braid restore ${it} --to ${first}`
      Then it is refused, saying "deleted"

    @HISTORY-5
    Scenario: The tool pages backwards
      Given I have run `braid update ${it} --title Third`
      And a server started as `braid mcp --extended`
      When I call braid_history with {"id": "${it}", "limit": 2}
      Then the result has {"changes": [{"version": "${second}"}, {"fields": {"title": {"after": "Third"}}}]}
      And I keep "/next_cursor" as older
      When I call braid_history with {"id": "${it}", "limit": 2, "cursor": "${older}"}
      Then the result has {"changes": [{"version": "${first}"}], "next_cursor": "(absent)"}

    @HISTORY-5
    Scenario: The tool gives a long value only to one who asks for its version
      Given I have run `braid update ${it} --notes ${noise:60000}`
      And a server started as `braid mcp --extended`
      When I call braid_history with {"id": "${it}"}
      Then the output is under 40000 bytes
      And I keep "/changes/2/version" as long
      When I call braid_history with {"id": "${it}", "version": "${long}"}
      Then the result has {"changes": [{"fields": {"notes": {"after": "${noise:60000}"}}}]}

    @RESTORE-1
    Scenario: A strand is put back as it was, but keeps its comments
      Given I have run `braid create Other`
      And I have run `braid dep add ${it} ${id}`
      And I have run `braid update ${it} --remove-label old --add-label new -p 0 -d Added`
      And I have run `braid comment ${it} Sorry`
      And I have run `braid close ${it} --reason Done`
      When I run `braid restore ${it} --to ${first} --json`
      Then the result has:
        """
        {"id": "${it}", "title": "First", "notes": "Hard-won findings", "labels": ["old"], "priority": 2,
         "status": "open", "closed_at": "(absent)", "close_reason": "(absent)", "assignee": "(absent)",
         "description": "(absent)", "dependencies": "(absent)", "comments": "(any)", "created_by": "tester"}
        """

    @RESTORE-1 @RESTORE-2
    Scenario: Overwritten notes come back alone, and that can be undone in turn
      When I run `braid restore ${it} --to ${first} --field notes`
      Then strand "${it}" has {"notes": "Hard-won findings", "title": "Second", "assignee": "yan"}
      When I run `braid history ${it} --json`
      Then the result has {"changes": [{}, {}, {"author": "zoe", "fields": {"notes": {"before": "Oops"}}}]}
      When I run `braid restore ${it} --to ${second}`
      Then strand "${it}" has {"notes": "Oops"}

    @RESTORE-2 @RESTORE-3 @EXT-2
    Scenario: Restoring twice is restoring once
      Given a server started as `braid mcp --extended`
      When I call braid_restore with {"id": "${it}", "to": "${first}", "fields": ["notes", "title"]}
      Then the result has {"title": "First", "notes": "Hard-won findings", "assignee": "yan"}
      When I call braid_restore with {"id": "${it}", "to": "${first}", "fields": ["notes", "title"]}
      Then nothing has changed

    @RESTORE-3
    Scenario: An unknown version or field is refused
      When I run `braid restore ${it} --to yesteryear`
      Then it is refused
      When I run `braid restore ${it} --to ${first} --field notes --field colour`
      Then it is refused or is a usage error
      And the diagnostics contain "colour"

  Rule: Nor is what lost a merge

    @HISTORY-3 @RESTORE-1
    Scenario: Both of two concurrent titles can be had again, on any replica
      Given a relay
      And alice has a skein
      And the strands:
        | id   |
        | br-a |
      And bob has joined
      And bob is offline
      And alice has run `braid update br-a --title Apples`
      And bob has run `braid update br-a --title Bananas`
      When alice and bob meet
      And alice runs `braid history br-a --json`
      Then the result at "/changes" has:
        """
        [{}, {"author": "alice", "fields": {"title": {"after": "Apples"}}},
             {"author": "bob", "fields": {"title": {"after": "Bananas"}}}]
        """
      And I keep "/changes/1/version" as apples
      And I keep "/changes/2/version" as bananas
      When bob runs `braid restore br-a --to ${apples}`
      Then strand "br-a" has {"title": "Apples"}
      When alice runs `braid restore br-a --to ${bananas}`
      And alice and bob meet
      Then strand "br-a" has {"title": "Bananas"}
