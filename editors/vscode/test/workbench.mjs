// A code-server of our own on loopback, with dist/mlir-lens.vsix installed, in a headless Chromium.

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import * as path from 'node:path';
import process from 'node:process';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';

const PATIENCE_MS = 30_000;
const MARK = '.view-overlays [class*="TextEditorDecorationType"]';
const QUIET = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'chat.disableAIFeatures': true,
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'telemetry.telemetryLevel': 'off',
  'workbench.editor.useModal': 'off',
  'git.enabled': false,
  'files.autoSave': 'off',
  'editor.minimap.enabled': false,
  'editor.quickSuggestions': { other: false },
  'editor.suggestOnTriggerCharacters': false,
};

const which = (program) => execFileSync('which', [program], { encoding: 'utf8' }).trim();

/** All at once, since the editor replaces its elements whenever it draws. */
const boxes = (locator) => locator.evaluateAll((all) => all.map((it) => ({ ...it.getBoundingClientRect().toJSON(), text: it.textContent })));

/** The first result that is truthy, or else the last. */
export async function soon(look) {
  for (const start = Date.now(); ; await sleep(100)) {
    const result = await look();
    if (result || Date.now() - start > PATIENCE_MS) {
      return result;
    }
  }
}

async function listen(server) {
  for await (const line of createInterface({ input: server.stdout })) {
    const address = /listening on (http:\S+)/.exec(line)?.[1];
    if (address) {
      return address;
    }
  }
  throw new Error('code-server did not start');
}

export class Workbench {
  static async start(folder, settings, view = { viewport: { width: 1500, height: 800 } }) {
    const bench = new Workbench();
    bench.home = mkdtempSync(path.join(tmpdir(), 'mlir-lens-vscode-'));
    mkdirSync(path.join(bench.home, 'User'));
    writeFileSync(path.join(bench.home, 'User/settings.json'), JSON.stringify({ ...QUIET, ...settings }));
    const places = ['--user-data-dir', bench.home, '--extensions-dir', path.join(bench.home, 'extensions'), '--config', path.join(bench.home, 'config.yaml')];
    // It needs the Node.js that came with it. VSCODE_CLI keeps a login shell from replacing PATH.
    // With an empty gallery, it asks no marketplace.
    const env = { ...process.env, PATH: `${path.dirname(which('code-server'))}:${process.env.PATH}`, EXTENSIONS_GALLERY: '{}', VSCODE_CLI: '1' };
    execFileSync('code-server', [...places, '--install-extension', path.join(import.meta.dirname, '../dist/mlir-lens.vsix')], { env });
    const flags = ['--auth=none', '--bind-addr=127.0.0.1:0', '--disable-telemetry', '--disable-update-check', '--disable-workspace-trust', '--disable-proxy'];
    bench.server = spawn('code-server', [...places, ...flags], { env, detached: true, stdio: ['ignore', 'pipe', 'inherit'] });
    try {
      const address = await listen(bench.server);
      bench.server.stdout.resume();
      bench.browser = await chromium.launch({ executablePath: which('chromium'), args: ['--disable-gpu', '--disable-quic'] });
      bench.page = await bench.browser.newPage(view);
      bench.page.setDefaultTimeout(PATIENCE_MS);
      await bench.page.route((url) => url.protocol.startsWith('http') && url.hostname !== '127.0.0.1', (route) => route.abort());
      await bench.page.goto(`${address}?folder=${encodeURIComponent(folder)}`);
    } catch (error) {
      await bench.stop();
      throw error;
    }
    return bench;
  }

  async stop() {
    await this.browser?.close();
    process.kill(-this.server.pid);
    await once(this.server, 'exit');
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }

  group(index) {
    return this.page.locator('.editor-group-container').nth(index);
  }

  async open(name) {
    await this.page.locator('.explorer-item', { hasText: name }).dblclick();
    await this.page.locator('.tab.active', { hasText: name }).first().waitFor();
  }

  /** The text must fit one lens alone: the page does not hold lenses in the order of their lines. */
  clickLens(group, text) {
    return group.locator('.codelens-decoration a', { hasText: text }).click();
  }

  /** Both count from 1. */
  async goTo(line, column) {
    await this.page.keyboard.press('Control+g');
    await this.page.locator('.quick-input-box input').fill(`:${line}:${column}`);
    await this.page.locator('.quick-input-list', { hasText: new RegExp(`line ${line}\\b`) }).waitFor();
    await this.page.keyboard.press('Enter');
    await this.page.locator('.quick-input-widget').waitFor({ state: 'hidden' });
  }

  async replace(line, column, length, text) {
    await this.goTo(line, column);
    for (let count = 0; count < length; count++) {
      await this.page.keyboard.press('Shift+ArrowRight');
    }
    await this.page.keyboard.insertText(text);
  }

  async hoverAt(line, column, expected) {
    await this.goTo(line, column);
    await this.page.keyboard.press('Control+k');
    await this.page.keyboard.press('Control+i');
    const text = await this.page.locator('.monaco-hover:visible', { hasText: expected }).first().innerText();
    await this.page.keyboard.press('Escape');
    return text;
  }

  /** The tokens of a line that have an error's squiggle under them. */
  underlined(group, line) {
    return soon(async () => {
      const [[squiggle], tokens] = [await boxes(group.locator('.squiggly-error')), await boxes(line.locator('span > span'))];
      const within = tokens.filter(({ left, right }) => squiggle && left >= squiggle.left - 2 && right <= squiggle.right + 2);
      return within.map(({ text }) => text).join('');
    });
  }

  async runCommand(title) {
    await this.page.keyboard.press('F1');
    await this.page.locator('.quick-input-box input').fill(`>${title}`);
    await this.page.locator('.quick-input-list .monaco-list-row', { hasText: title }).first().click();
  }

  /** The number of each marked line, from 1. */
  async getMarkedLines(group) {
    const [numbers, marks] = await Promise.all([boxes(group.locator('.line-numbers')), boxes(group.locator(MARK))]);
    return numbers.filter(({ top }) => marks.some((mark) => mark.top === top)).map(({ text }) => Number(text));
  }

  /** Clicks the line with this number, from 1, and returns whether it has `text`. A lens that appears moves the lines. */
  clickLine(group, number, text) {
    return soon(async () => {
      const gutter = (await boxes(group.locator('.line-numbers'))).find((it) => it.text === String(number));
      if (!gutter) {
        return false;
      }
      await this.page.mouse.click(gutter.right + 60, gutter.top + gutter.height / 2);
      const [active, ...lines] = [...(await boxes(group.locator('.active-line-number'))), ...(await boxes(group.locator('.view-line')))];
      return active?.text === String(number) && lines.some((line) => line.top === active.top && line.text.replaceAll('\u00a0', ' ').includes(text));
    });
  }

  /** Sends `signal` to the language server that this code-server has started. */
  signalLanguageServer(signal) {
    const processId = execFileSync('pgrep', ['--oldest', '--exact', '--pgroup', String(this.server.pid), 'mlir-lens'], { encoding: 'utf8' });
    process.kill(Number(processId), signal);
  }

  /** Whether the extension comes to mark a line. */
  marks(group, line) {
    return soon(async () => {
      const [[expected], marks] = [await boxes(line), await boxes(group.locator(MARK))];
      return marks.some(({ top }) => top === expected?.top);
    });
  }
}
