// opencode has no hooks that run a command, so this plugin runs `braid prime --hook opencode` for it.
import { execFile } from "node:child_process";

/** @param {{ directory: string }} project */
export const BraidPlugin = async ({ directory }) => {
  /**
   * Each session's briefing. It is kept until compaction, since a prompt that changes cannot be cached.
   * @type {Map<string, Promise<string>>}
   */
  const briefings = new Map();

  /** @returns {Promise<string>} The briefing, or nothing if braid cannot be run. */
  const brief = () =>
    new Promise((resolve) => {
      const options = { cwd: directory, timeout: 15000 };
      const braid = execFile("braid", ["prime", "--hook", "opencode"], options, (error, text) => {
        resolve(error ? "" : text);
      });
      braid.stdin?.end();
    });

  return {
    /** @type {(input: { sessionID?: string }, output: { system: string[] }) => Promise<void>} */
    "experimental.chat.system.transform": async ({ sessionID = "" }, { system }) => {
      const briefing = briefings.get(sessionID) ?? brief();
      briefings.set(sessionID, briefing);
      const text = await briefing;
      if (text) system.push(text);
    },
    /** @type {(input: { event: { type: string, properties: { sessionID: string } } }) => Promise<void>} */
    event: async ({ event }) => {
      if (event.type === "session.compacted") briefings.delete(event.properties.sessionID);
    },
  };
};
