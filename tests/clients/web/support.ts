// What the browser tests share: people with their own folders, a relay, and a watched page.
// Run one file with: BRAID=PATH_TO_BRAID node dist/web/board.js

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { chromium, type Locator, type Page } from "playwright-core";

/** Only a test that has failed waits this long. */
const PATIENCE_MS = 20_000;

export const BRAID = process.env.BRAID ?? assert.fail("BRAID must name the binary");
const folders = (process.env.PATH ?? "").split(delimiter);
const executablePath = folders.map((folder) => join(folder, "chromium")).find((path) => existsSync(path));
const browser = await chromium.launch({ executablePath: executablePath ?? assert.fail("no chromium is on PATH") });
after(() => browser.close());

/** The open page of the test that is running. Tests of one file run one at a time. */
export let page: Page;
let root: string;
let cleanups: (() => unknown)[];
let faults: string[];
let origins: Set<string>;
let excuses: RegExp[];

/** A test that also fails on a console error, a CSP violation, an alert, or a request to another origin. */
export function scenario(name: string, body: () => Promise<void>): void {
  test(name, async () => {
    [root, cleanups, faults, origins, excuses] = [mkdtempSync(join(tmpdir(), "braid-web-")), [], [], new Set(), []];
    const context = await browser.newContext({ viewport: { width: 1440, height: 900 } });
    context.setDefaultTimeout(PATIENCE_MS);
    const fault = (text: string) => excuses.some((excuse) => excuse.test(text)) || faults.push(text);
    context.on("console", (line) => line.type() === "error" && fault(`${line.text()} ${line.location().url}`));
    context.on("weberror", (error) => fault(String(error.error())));
    context.on("request", (request) => origins.has(new URL(request.url()).origin) || fault(`left: ${request.url()}`));
    context.on("dialog", (dialog) => {
      if (dialog.type() !== "confirm") fault(`dialog: ${dialog.message()}`);
      return dialog.accept();
    });
    await context.addInitScript(() => {
      addEventListener("securitypolicyviolation", (event) => console.error(`CSP: ${event.violatedDirective}`));
    });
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
      rmSync(root, { recursive: true, maxRetries: 5 });
    }
  });
}

export const atEnd = (cleanup: () => unknown) => cleanups.push(cleanup);
export const excuse = (fault: RegExp) => excuses.push(fault);

/** Repeats `read` until it gives `expected`. */
export async function becomes<T>(read: () => T | Promise<T>, expected: T): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await setTimeout(25)) {
    try {
      return assert.deepEqual(await read(), expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export class Person {
  readonly folder: string;
  private readonly options;

  constructor(readonly name: string) {
    const home = join(root, name);
    this.folder = join(home, "demo");
    mkdirSync(this.folder, { recursive: true });
    this.options = { cwd: this.folder, env: { PATH: process.env.PATH, HOME: home, BRAID_AUTHOR: name } };
  }

  run(args: string[], env = {}): Promise<{ failed: boolean; stdout: string; stderr: string }> {
    const options = { ...this.options, env: { ...this.options.env, ...env } };
    return new Promise((resolve) => {
      execFile(BRAID, args, options, (error, stdout, stderr) => resolve({ failed: !!error, stdout, stderr }));
    });
  }

  /** The stdout of a command that must succeed. */
  ok(...args: string[]): Promise<string> {
    return this.as(this.name, ...args);
  }

  async as(author: string, ...args: string[]): Promise<string> {
    const { failed, stdout, stderr } = await this.run(args, { BRAID_AUTHOR: author });
    assert.ok(!failed, `braid ${args.join(" ")}: ${stderr}`);
    return stdout.trimEnd();
  }

  async json(...args: string[]) {
    return JSON.parse(await this.ok(...args, "--json"));
  }

  /** Waits until the JSON of a command has these values. */
  has(command: string[], values: Record<string, unknown>): Promise<void> {
    return becomes(async () => {
      const all = await this.json(...command);
      return Object.fromEntries(Object.keys(values).map((key) => [key, all[key]]));
    }, values);
  }

  write(name: string, text: string): string {
    writeFileSync(join(this.folder, name), text);
    return name;
  }

  /** Imports strands. A title is also the id, unless one is given. */
  import(strands: { title: string; [field: string]: unknown }[]): Promise<string> {
    const usual = { status: "open", priority: 2, issue_type: "task", created_at: "2026-01-01T00:00:00Z" };
    const lines = strands.map((strand) => `${JSON.stringify({ id: strand.title, ...usual, ...strand })}\n`);
    return this.ok("import", this.write("seed.jsonl", lines.join("")));
  }

  /** Starts a server, and gives the part of its output that says it is ready. */
  async start(ready: RegExp, ...args: string[]): Promise<{ said: string; stop: () => Promise<unknown> }> {
    const child = spawn(BRAID, args, { ...this.options, stdio: ["ignore", "pipe", "inherit"] });
    const ended = once(child, "exit");
    const stop = () => (child.kill() ? ended : Promise.resolve());
    atEnd(stop);
    for await (const line of createInterface(child.stdout)) {
      const said = line.match(ready)?.[0];
      if (said) return { said, stop };
    }
    assert.fail(`braid ${args.join(" ")} ended early`);
  }

  /** Starts `braid ui`, opens the URL that it prints, and goes on to `path`. */
  async browse(path?: string) {
    const ui = await this.start(/(?<=^listening on ).+/, "ui", "--no-browser");
    origins.add(new URL(ui.said).origin);
    await page.goto(ui.said);
    if (path) await visit(path);
    return ui;
  }
}

export async function withSkein(...flags: string[]): Promise<Person> {
  const ada = new Person("ada");
  await ada.ok("init", ...flags);
  return ada;
}

export function startRelay(address = "127.0.0.1:0") {
  return new Person("relay").start(/ws:\S+/, "relay", "--listen", address, "--database", "relay.db");
}

export const visit = (path: string) => page.goto(new URL(path, page.url()).href);
export const about = (kind: string, id: string) => `/${kind}?${new URLSearchParams({ id })}`;

type Scope = Page | Locator;
const starting = (name: string) => new RegExp(`^${name}`, "i");

export const button = (name: string, scope: Scope = page) => scope.getByRole("button", { name, exact: true });
export const link = (name: string | RegExp, scope: Scope = page) => scope.getByRole("link", { name });
export const field = (name: string, scope: Scope = page) => scope.getByRole("textbox", { name: starting(name) });
export const menu = (name: string, scope: Scope = page) => scope.getByRole("combobox", { name: starting(name) });
export const heading = (name: string) => page.getByRole("heading", { name: starting(name) });
export const panel = (name: string) => page.locator("section", { has: heading(name) });
export const lane = (name: string) => page.getByRole("region", { name: starting(name) });
export const fold = (name: string) => page.locator("summary", { hasText: name });
export const go = (name: string) => link(name, page.getByRole("navigation")).click();
export const sees = (text: string | RegExp, scope: Scope = page) => scope.getByText(text).first().waitFor();

export async function fill(values: Record<string, string>, scope: Scope = page): Promise<void> {
  for (const [name, value] of Object.entries(values)) await field(name, scope).fill(value);
}

/** The ids of the strands that are linked from `scope`, in order. */
export function strands(scope: Locator = page.getByRole("main")): Promise<string[]> {
  const hrefs = scope.locator('a[href^="/strand?"]').evaluateAll((all) => all.map((a) => a.getAttribute("href")));
  return hrefs.then((all) => all.map((href) => new URL(href ?? "", page.url()).searchParams.get("id") ?? ""));
}

/** Presses a button whose form braid must accept, and waits until the page says that it is done. */
export async function submit(control: Locator): Promise<void> {
  await page.getByRole("status").evaluate((toasts) => toasts.replaceChildren());
  const [answer] = await Promise.all([page.waitForResponse((r) => r.request().method() === "POST"), control.click()]);
  if (!answer.ok()) assert.fail(await answer.text());
  await sees(/\S/, page.getByRole("status"));
}

/** Presses a button whose form braid must refuse, for this reason. */
export async function refused(control: Locator, reason: RegExp): Promise<void> {
  excuse(/status of (404|422)/);
  await control.click();
  await sees(reason, page.getByRole("alert"));
}

/** Makes a change behind the page's back, and waits until the page has caught up. */
export async function meanwhile(change: () => Promise<unknown>): Promise<void> {
  const version = () => page.locator("body").getAttribute("data-version");
  const before = await version();
  await change();
  await becomes(async () => (await version()) !== before, true);
}

export const hasFocus = (control: Locator) => control.evaluate((element) => element === document.activeElement);
