// What the browser tests share: people with their own folders, a relay, and a page that is watched for faults.
// Run one file with: BRAID=PATH_TO_BRAID BRAID_BROWSER=firefox node dist/web/board.js

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { type Browser, type BrowserContext, chromium, firefox, type Locator, type Page } from "playwright-core";

/** Only a test that has failed waits this long. */
const TIMEOUT_MS = 20_000;
const POLL_INTERVAL_MS = 25;

export const BRAID = process.env.BRAID ?? assert.fail("BRAID must name the binary");

/** Finds the first of these programs that is on `PATH`. */
function findProgram(...names: string[]): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  return candidates.find((path) => existsSync(path)) ?? assert.fail(`no ${names[0]} is on PATH`);
}

function launchBrowser(): Promise<Browser> {
  if (process.env.BRAID_BROWSER !== "firefox") return chromium.launch({ executablePath: findProgram("chromium") });
  // This channel drives an ordinary Firefox, over WebDriver BiDi. Playwright 1.65 and later send it a command that
  // Firefox ESR 153 lacks, which is why package.json has an earlier one.
  return firefox.launch({ channel: "moz-firefox", executablePath: findProgram("firefox-esr", "firefox") });
}

export const PHONE = { width: 390, height: 800 };

const browser = await launchBrowser();
after(() => browser.close());

// The state of the test that is running. The tests of one file run one at a time, and `scenario` resets it for each.
export let page: Page;
let testFolder: string;
let cleanups: (() => unknown)[];
let faults: string[];
let allowedOrigins: Set<string>;
let allowedFaults: RegExp[];
/** Each question that a page has asked, and whether the next is to be answered with yes. */
export let questions: { asked: string[]; answer: boolean };

function recordFault(text: string): void {
  const isAllowed = allowedFaults.some((pattern) => pattern.test(text));
  if (!isAllowed) faults.push(text);
}

/** Records each fault that a page shows, and answers every dialog. */
async function watchForFaults(context: BrowserContext): Promise<void> {
  context.on("console", (message) => {
    if (message.type() === "error") recordFault(`${message.text()} ${message.location().url}`);
  });
  context.on("weberror", (error) => recordFault(String(error.error())));
  context.on("request", (request) => {
    const { origin } = new URL(request.url());
    if (!allowedOrigins.has(origin)) recordFault(`left: ${request.url()}`);
  });
  context.on("dialog", (dialog) => {
    if (dialog.type() !== "confirm") recordFault(`dialog: ${dialog.message()}`);
    questions.asked.push(dialog.message());
    return questions.answer ? dialog.accept() : dialog.dismiss();
  });
  await context.addInitScript(() => {
    addEventListener("securitypolicyviolation", (event) => console.error(`CSP: ${event.violatedDirective}`));
  });
}

/**
 * Declares a test that has a fresh folder and page. It also fails on any fault: a console error, an uncaught error,
 * a violation of the content security policy, a dialog other than a confirmation, or a request to another origin.
 */
export function scenario(name: string, body: () => Promise<void>): void {
  test(name, async () => {
    testFolder = mkdtempSync(join(tmpdir(), "braid-web-"));
    cleanups = [];
    faults = [];
    allowedOrigins = new Set();
    // Chromium logs the status with which braid asks a question.
    allowedFaults = [/status of 409/];
    questions = { asked: [], answer: true };

    const context = await browser.newContext({ viewport: { width: 1440, height: 900 } });
    context.setDefaultTimeout(TIMEOUT_MS);
    await watchForFaults(context);
    page = await context.newPage();
    try {
      await body();
      assert.deepEqual(faults, []);
    } catch (error) {
      console.error(`${name}, at ${page.url()}`, faults, await page.locator("body").ariaSnapshot());
      throw error;
    } finally {
      await context.close();
      for (const cleanup of cleanups.reverse()) await cleanup();
      rmSync(testFolder, { recursive: true, maxRetries: 5 });
    }
  });
}

/** Runs `cleanup` when the current test ends. */
export function atEnd(cleanup: () => unknown): void {
  cleanups.push(cleanup);
}

/** From now on, a fault that matches `pattern` does not fail the current test. */
export function allowFault(pattern: RegExp): void {
  allowedFaults.push(pattern);
}

/** Repeats `read` until it returns `expected`, and fails if that takes too long. */
export async function becomes<T>(read: () => T | Promise<T>, expected: T): Promise<void> {
  const deadline = Date.now() + TIMEOUT_MS;
  while (true) {
    try {
      assert.deepEqual(await read(), expected);
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await setTimeout(POLL_INTERVAL_MS);
  }
}

/** Someone who runs braid, with their own home and project folder. */
export class Person {
  readonly folder: string;
  /** What this person's servers have written to stderr. */
  serverLog = "";
  private readonly options;

  constructor(readonly name: string) {
    const home = join(testFolder, name);
    this.folder = join(home, "demo");
    mkdirSync(this.folder, { recursive: true });
    this.options = { cwd: this.folder, env: { PATH: process.env.PATH, HOME: home, BRAID_AUTHOR: name } };
  }

  /** Runs a braid command that may fail, with `env` added to its environment. */
  run(args: string[], env = {}): Promise<{ failed: boolean; stdout: string; stderr: string }> {
    const options = { ...this.options, env: { ...this.options.env, ...env } };
    return new Promise((resolve) => {
      execFile(BRAID, args, options, (error, stdout, stderr) => resolve({ failed: !!error, stdout, stderr }));
    });
  }

  /** Runs a braid command that must succeed, and returns its stdout. */
  ok(...args: string[]): Promise<string> {
    return this.as(this.name, ...args);
  }

  /** Like `ok`, but under another author's name. */
  async as(author: string, ...args: string[]): Promise<string> {
    const { failed, stdout, stderr } = await this.run(args, { BRAID_AUTHOR: author });
    assert.ok(!failed, `braid ${args.join(" ")}: ${stderr}`);
    return stdout.trimEnd();
  }

  /** Like `ok`, but adds `--json` and parses the output. */
  async json(...args: string[]) {
    return JSON.parse(await this.ok(...args, "--json"));
  }

  /** Waits until the JSON of a command has these values. Its other keys are ignored. */
  has(command: string[], values: Record<string, unknown>): Promise<void> {
    return becomes(async () => {
      const output = await this.json(...command);
      const entries = Object.keys(values).map((key) => [key, output[key]]);
      return Object.fromEntries(entries);
    }, values);
  }

  /** Writes a file in the project folder, and returns its name. */
  write(name: string, text: string): string {
    writeFileSync(join(this.folder, name), text);
    return name;
  }

  /** Imports strands. A title is also the id, unless one is given. */
  import(strands: { title: string; [field: string]: unknown }[]): Promise<string> {
    const defaults = { status: "open", priority: 2, issue_type: "task", created_at: "2026-01-01T00:00:00Z" };
    const lines = strands.map((strand) => `${JSON.stringify({ id: strand.title, ...defaults, ...strand })}\n`);
    const file = this.write("seed.jsonl", lines.join(""));
    return this.ok("import", file);
  }

  /** Starts a server, and waits for a line that matches `ready`. `announced` is the text that matched. */
  async start(ready: RegExp, ...args: string[]): Promise<{ announced: string; stop: () => Promise<unknown> }> {
    const child = spawn(BRAID, args, { ...this.options, stdio: ["ignore", "pipe", "pipe"] });
    child.stderr.on("data", (text) => {
      this.serverLog += text;
    });
    const ended = once(child, "exit");
    const stop = async () => {
      const wasRunning = child.kill();
      if (wasRunning) await ended;
    };
    atEnd(stop);
    for await (const line of createInterface(child.stdout)) {
      const announced = line.match(ready)?.[0];
      if (announced) return { announced, stop };
    }
    assert.fail(`braid ${args.join(" ")} ended early: ${this.serverLog}`);
  }

  startUi(...flags: string[]) {
    return this.start(/(?<=^listening on ).+/, "ui", "--no-browser", ...flags);
  }

  /** Starts `braid ui`, opens the URL that it prints, and goes on to `path`. */
  async browse(path?: string) {
    const ui = await this.startUi();
    allowedOrigins.add(new URL(ui.announced).origin);
    await page.goto(ui.announced);
    if (path) await visit(path);
    return ui;
  }
}

/** An edge for the `dependencies` of a strand that is to be imported. */
export const edge = (target: string, type = "blocks") => ({ depends_on_id: target, type });

/** Returns Ada, who has run `braid init` with these flags. */
export async function withSkein(...flags: string[]): Promise<Person> {
  const ada = new Person("ada");
  await ada.ok("init", ...flags);
  return ada;
}

/** Makes a skein with the strands `roof` and `walls`, gives `roof` these fields, and opens one of its pages. */
export async function withRoof(kind: "strand" | "edit", fields = {}) {
  const ada = await withSkein();
  await ada.import([{ title: "roof", ...fields }, { title: "walls" }]);
  await ada.browse(pathTo(kind, "roof"));
  const roofHas = (values: Record<string, unknown>) => ada.has(["show", "roof"], values);
  return { ada, roofHas };
}

/** Starts a relay. The result's `announced` is its URL. */
export function startRelay(address = "127.0.0.1:0", database = "relay.db") {
  return new Person("relay").start(/ws:\S+/, "relay", "--listen", address, "--database", database);
}

export const visit = (path: string) => page.goto(new URL(path, page.url()).href);
/** The path of a page that shows one thing, such as `/strand?id=roof`. */
export const pathTo = (kind: string, id: string) => `/${kind}?${new URLSearchParams({ id })}`;

// Ways to find things on the page. A name that goes through `startsWith` is a pattern, and its case is ignored.

type Scope = Page | Locator;
const startsWith = (name: string) => new RegExp(`^${name}`, "i");

export const button = (name: string, scope: Scope = page) => scope.getByRole("button", { name, exact: true });
export const link = (name: string | RegExp, scope: Scope = page) => scope.getByRole("link", { name });
export const field = (name: string, scope: Scope = page) => scope.getByRole("textbox", { name: startsWith(name) });
export const menu = (name: string, scope: Scope = page) => scope.getByRole("combobox", { name: startsWith(name) });
export const checkbox = (name: string) => page.getByRole("checkbox", { name: new RegExp(`^${name}\\b`) });
export const heading = (name: string) => page.getByRole("heading", { name: startsWith(name) });
export const panel = (name: string) => page.locator("section", { has: heading(name) });
/** One column of the board. */
export const lane = (name: string) => page.getByRole("region", { name: startsWith(name) });
/** The line that opens a collapsed section when it is clicked. */
export const fold = (name: string) => page.locator("summary", { hasText: name });

/** Follows a link in the navigation bar. */
export const navigate = (name: string) => link(name, page.getByRole("navigation")).click();
/** Waits until `text` is visible. */
export const sees = (text: string | RegExp, scope: Scope = page) => scope.getByText(text).first().waitFor();

/** Fills in text fields. Each key is the start of a field's name. */
export async function fill(values: Record<string, string>, scope: Scope = page): Promise<void> {
  for (const [name, value] of Object.entries(values)) await field(name, scope).fill(value);
}

/** The ids of the strands that are linked from `scope`, in order. */
export async function linkedStrands(scope: Locator = page.getByRole("main")): Promise<string[]> {
  const links = scope.locator('a[href^="/strand?"]');
  const hrefs = await links.evaluateAll((anchors) => anchors.map((anchor) => anchor.getAttribute("href")));
  const urls = hrefs.map((href) => new URL(href ?? "", page.url()));
  return urls.map((url) => url.searchParams.get("id") ?? "");
}

/** Presses a button, and returns all that the page then says of its form. */
async function press(control: Locator): Promise<{ text: string; isError: boolean }> {
  const messages = page.locator(".toast, .refusal");
  // Clear the earlier messages, so that any text that appears is about this form.
  await messages.evaluateAll((elements) => {
    for (const element of elements) element.remove();
  });
  await control.click();
  await messages.first().waitFor();
  const text = (await messages.allInnerTexts()).join("\n");
  return { text, isError: text.startsWith("Error:") };
}

/** Presses a button whose form braid must accept, and returns what the page says. */
export async function submit(control: Locator): Promise<string> {
  const { text, isError } = await press(control);
  assert.ok(!isError, text);
  return text;
}

/** Presses a button whose form braid must refuse for this reason, and returns what the page says. */
export async function refused(control: Locator, reason: RegExp): Promise<string> {
  allowFault(/status of (401|404|422)/);
  const { text, isError } = await press(control);
  assert.ok(isError, text);
  assert.match(text, reason);
  return text;
}

/** What a test has done to the page's requests. */
type Network = { polls: "open" | "held"; posts: "open" | "held" | "reply lost" };

/**
 * Changes how the open page's requests fare, until it is left.
 *
 * With its polls held, a page stays as it is, as for the moment before an update arrives. A post that is held is sent,
 * and its reply waits.
 */
export async function setNetwork(changes: Partial<Network>): Promise<void> {
  await page.evaluate((changes) => {
    const controlled = window as unknown as { network?: Network };
    if (controlled.network) return void Object.assign(controlled.network, changes);
    const network: Network = { polls: "open", posts: "open", ...changes };
    controlled.network = network;

    const realFetch = window.fetch;
    window.fetch = async (url, options) => {
      const kind = options?.method === "POST" ? "posts" : "polls";
      const response = await realFetch(url, options);
      while (network[kind] === "held" && (kind === "posts" || url === "/version")) {
        await new Promise((resolve) => window.setTimeout(resolve, 10));
      }
      if (network[kind] === "reply lost") throw new TypeError("the reply was lost");
      return response;
    };
  }, changes);
}

/** Keeps the open page as it is, and then makes a change that it does not show. */
export async function behindThePagesBack(change: () => Promise<unknown>): Promise<void> {
  await setNetwork({ polls: "held" });
  await change();
}

/** Has the pages that are opened from now on run no script. */
export async function withoutScripts(): Promise<void> {
  await page.route("**/app.js", (route) => route.fulfill({ contentType: "text/javascript", body: "" }));
}

/** Presses the browser's Back button, and waits for a page that has `expected`. */
export async function goBackTo(expected: Locator): Promise<void> {
  await page.evaluate(() => void window.setTimeout(() => history.back()));
  await expected.waitFor();
  await page.waitForFunction(() => document.readyState === "complete");
}

/** Where something is drawn. */
export async function boxOf(locator: Locator) {
  return (await locator.boundingBox()) ?? assert.fail(`${locator} is not drawn`);
}

/** Makes a change from outside the browser, and waits until the page has caught up. */
export async function meanwhile(change: () => Promise<unknown>): Promise<void> {
  const version = () => page.locator("body").getAttribute("data-version");
  const before = await version();
  await change();
  await becomes(async () => (await version()) !== before, true);
}

export const hasFocus = (control: Locator) => control.evaluate((element) => element === document.activeElement);
