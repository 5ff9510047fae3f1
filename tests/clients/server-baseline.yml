# The checks of the MCP conformance suite that `braid mcp --http` is known to fail.
# One that starts to pass fails the test until it is taken off this list.
server:
  # Asks for prompts, which braid neither has nor advertises.
  - caching:sep-2549-prompts-list-caching-hints
  # These call tools that only the suite's own example server has.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  - server-stateless:sep-2575-http-server-no-independent-requests-on-stream
  - server-stateless:sep-2575-server-no-log-without-loglevel
