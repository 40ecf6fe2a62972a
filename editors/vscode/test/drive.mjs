// Does what a user would in code-server, with the packaged extension, and prints what it saw as JSON.
// Arguments: the file to edit, in a directory that tests/src/editors/mod.rs has filled.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import * as path from 'node:path';
import process from 'node:process';

import { checkTyping } from './typing.mjs';
import { soon, Workbench } from './workbench.mjs';

/** VS Code shows at most three notifications in a shorter time. */
const TOAST_INTERVAL_MS = 1000;

const source = process.argv[2];
writeFileSync(path.join(path.dirname(source), 'junk.mlirbc'), 'junk');
writeFileSync(path.join(path.dirname(source), 'notes.md'), '```mlir\n%sum = arith.addi\n```\n');
mkdirSync(path.join(path.dirname(source), '.vscode'));
const writeSettings = (settings) => writeFileSync(path.join(path.dirname(source), '.vscode/settings.json'), JSON.stringify(settings));
writeSettings({});
const seen = { extras: {} };
const bench = await Workbench.start(path.dirname(source), { 'editor.autoClosingBrackets': 'never', 'editor.stickyScroll.enabled': false, 'editor.fontSize': 11, 'editor.lineHeight': 13 }, { viewport: { width: 1500, height: 1400 } });
const { page } = bench;
const [editor, preview] = [bench.group(0), bench.group(1)];

/** Whether it comes to be there. */
const comes = (locator, state = 'visible') => locator.first().waitFor({ state }).then(() => true, () => false);
const line = (group, text) => group.locator('.view-line', { hasText: text });
const getStatus = (text) => page.locator('.statusbar-item', { hasText: text });
const getNotification = (text) => page.locator('.notification-toast', { hasText: text });

async function mainJob() {
  await bench.replace(12, 47, 3, 'f80');
  seen.marked_text = await bench.underlined(editor, line(editor, 'f80'));
  seen.message = await bench.hoverAt(12, 48, 'EmitC');
  seen.hover = await bench.hoverAt(2, 14, 'first');
  await bench.replace(12, 47, 3, 'f64');
  await editor.locator('.squiggly-error').waitFor({ state: 'detached' });
}

async function livePreview() {
  await bench.clickLens(editor, 'LLVM: 1 blocker');
  seen.extras['a lens opens the preview as C'] = await comes(line(preview, 'void neighbour('));
  await bench.clickLens(editor, 'LLVM ✓');
  seen.extras['another lens shows its own function'] = await comes(line(preview, '* 57'));
  await bench.replace(8, 10, 7, '%value');
  seen.extras['it follows an edit'] = await comes(line(preview, 'return value'));
  await bench.goTo(7, 5);
  seen.extras['a source line marks its output'] = await bench.marks(preview, line(preview, 'free('));
  await line(preview, 'malloc').click();
  seen.extras['an output line marks its source'] = await bench.marks(editor, line(editor, 'memref.alloc'));
  await line(editor, 'return %value').click();
  await bench.replace(8, 10, 6, '%lost');
  const stale = preview.locator('.codelens-decoration', { hasText: 'stale' });
  seen.extras['broken source keeps the output, as stale'] = (await comes(stale)) && (await comes(line(preview, 'return value')));
  await bench.replace(8, 10, 5, '%loaded');
  seen.extras['mending freshens it'] = await comes(stale, 'detached');
  await bench.clickLens(preview, 'LLVM IR');
  seen.extras['it switches to LLVM IR'] = await comes(line(preview, 'define i32 @first'));
  await bench.clickLens(preview, /^\s*C$/);
  await line(editor, 'call_opaque').click();
  seen.extras['it follows the cursor to another function'] = await comes(line(preview, 'neighbour'));
}

async function saveOutput() {
  await bench.goTo(2, 14);
  await bench.runCommand('MLIR: Save Output As');
  await page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
  const saved = source.replace(/mlir$/, 'c');
  const text = await soon(() => existsSync(saved) && readFileSync(saved, 'utf8'));
  seen.extras['the saved output has its includes'] = /#include <stdlib.h>.*first\(/s.test(text);
  await line(editor, 'call_opaque').click();
}

async function lower() {
  await bench.goTo(2, 14);
  const action = page.locator('.action-widget .monaco-list-row', { hasText: '@first to EmitC' });
  // The light bulb's own request, shortly after a cursor move, cancels one that is under way.
  await soon(async () => {
    await page.keyboard.press('Control+.');
    return action.waitFor({ timeout: 5000 }).then(() => true, () => false);
  });
  // The menu takes no click before the mouse has moved over it.
  await action.hover({ force: true });
  await action.click();
  await line(editor, '"malloc"').waitFor();
  await page.keyboard.press('Control+s');
  await editor.locator('.tab.dirty').waitFor({ state: 'detached' });
}

async function toolchain() {
  seen.extras['the status bar names the toolchain'] = await comes(page.locator('.statusbar-item', { hasText: 'Any target · mlir-opt' }));
  await bench.open('model.mlirbc');
  seen.extras['bytecode opens as text'] = await comes(line(editor, 'func.func @first'));
  await bench.open('junk.mlirbc');
  seen.extras['unreadable bytecode says why'] = await comes(line(editor, /not.*bytecode/));
}

async function checkPasses() {
  const passTab = page.locator('.tab', { hasText: 'IR after each pass' });
  const question = getNotification('may the workspace');
  await bench.open('passes.mlir');
  await bench.clickLens(editor, 'after each pass');
  await question.hover();
  await question.locator('.codicon-notifications-clear').click();
  await question.waitFor({ state: 'detached' });
  await page.waitForTimeout(TOAST_INTERVAL_MS);
  await bench.clickLens(editor, 'after each pass');
  await question.getByRole('button', { name: 'Trust' }).click();
  seen.extras['it asks again, and Trust opens the diffs'] = await comes(page.locator('.multiDiffEntry', { hasText: /canonicalize · \d+ → \d+ ops/i }));
  seen.extras['neither answer shows an error'] = (await page.locator('.notification-toast .codicon-error').count()) + (await getNotification('No passes').count()) === 0;
  await bench.runCommand('View: Keep Editor');
  await bench.open('triton.mlir');
  await page.waitForTimeout(TOAST_INTERVAL_MS);
  await bench.clickLens(editor, 'after each pass');
  seen.extras['a missing tool is named, and opens no tab'] = (await comes(getNotification('triton-opt'))) && (await passTab.count()) === 1;

  await bench.open('other.mlir');
  await line(preview, 'int32_t other(').waitFor();
  await bench.runCommand('Developer: Reload Window');
  await page.waitForEvent('load');
  seen.extras['a reload restores the preview'] = await comes(line(preview, 'int32_t other('));
  await bench.clickLens(editor, 'after each pass');
  await line(editor.locator('.multiDiffEntry'), '@other').first().waitFor();
  await passTab.and(page.locator(':not(.active)')).click();
  seen.extras['a tab from before the reload says that its IR is gone'] = await comes(line(editor.locator('.multiDiffEntry'), /IR\sis\sgone/));
}

const FORMAT_LABELS = { c: 'C', emitc: 'EmitC', llvm: 'LLVM IR', 'llvm-dialect': 'LLVM dialect', spirv: 'SPIR-V', 'spirv-dialect': 'SPIR-V dialect' };

/** The number of the first line that does not mark its op, if there is one. */
async function findWrongLink(lines) {
  for (const [index, { text, source_line: sourceLine }] of lines.entries()) {
    const isMarked = async () => {
      const [inSource, inPreview] = [await bench.getMarkedLines(editor), await bench.getMarkedLines(preview)];
      return sourceLine === 0 ? inSource.length === 0 : inSource.join() === String(sourceLine) && inPreview.includes(index + 1);
    };
    if (!(await bench.clickLine(preview, index + 1, text)) || !(await soon(isMarked))) {
      return index + 1;
    }
  }
}

async function checkLineLinks() {
  await bench.open('squares_spirv.mlir');
  seen.extras['default settings do not override mlir-lens.toml'] = await comes(getStatus('SPIR-V · mlir-opt'));
  for (const { file, format, lines } of JSON.parse(process.env.LINK_CASES)) {
    await bench.open(file);
    await getStatus('Preview:').click();
    await page.locator('.quick-input-list').getByText(FORMAT_LABELS[format], { exact: true }).click();
    await line(preview, lines[0].text).first().waitFor();
    await preview.locator('.codelens-decoration a:has(.codicon-check)', { hasText: FORMAT_LABELS[format] }).waitFor();
    const wrongLine = await findWrongLink(lines);
    await editor.locator('.tab.active').click();
    seen.extras[`every line of ${file} as ${format} links to its op${wrongLine ? `, but line ${wrongLine}` : ''}`] = !wrongLine;
  }
  await bench.open('other.mlir');
  seen.extras['another file has its own target'] = await comes(line(preview, 'int32_t other('));
}

async function checkStaleMark() {
  await preview.locator('.view-lines').hover();
  await soon(async () => {
    await page.mouse.wheel(0, 200);
    return (await line(preview, 'int32_t other(').count()) === 0;
  });
  await bench.replace(4, 10, 5, '%lost');
  seen.extras['the stale mark and the format stay in view'] = await comes(getStatus(/Preview: C.*stale: see line 4/));
  seen.extras['the tab is marked as stale'] = await comes(preview.locator('.tab [class*="monaco-decoration-itemBadge"]'));
  await bench.replace(4, 10, 5, '%same');
  await getStatus('stale').waitFor({ state: 'detached' });
  bench.signalLanguageServer('SIGSTOP');
  await bench.replace(3, 17, 4, 'muli');
  seen.extras['a server that hangs makes it stale'] = await comes(getStatus('stale: waiting for the server'));
  bench.signalLanguageServer('SIGCONT');
}

async function checkServerPath() {
  writeSettings({ 'mlir-lens.server.path': '${env:HOME}' });
  const problem = getNotification(`${process.env.HOME}, which is a directory`);
  seen.extras['a directory without the server says so'] = await comes(problem);
  seen.extras['a stopped server makes it stale'] = await comes(getStatus('stale: the server is not running'));
  await problem.getByRole('button', { name: 'Open Settings' }).click();
  seen.extras['Open Settings finds the setting'] = await comes(page.locator('.setting-item-contents[data-key="mlir-lens.server.path"]'));
  await page.locator('.settings-editor .suggest-input-container').click();
  await page.keyboard.press('Control+a');
  await page.keyboard.insertText('@ext:mlir-lens.mlir-lens');
  const hasCheckbox = await comes(page.locator('.setting-item-contents[data-key="mlir-lens.c.cpp"] .setting-value-checkbox'));
  seen.extras['the Settings page has controls, and no JSON links'] = hasCheckbox && (await page.locator('.edit-in-settings-button:visible').count()) === 0;
  await page.locator('.settings-editor').locator('xpath=ancestor::*[contains(@class, "editor-group-container")]').locator('.tab.active .codicon-close').click();
  writeSettings({ 'mlir-lens.server.path': '${env:SERVER_DIRECTORY}', 'mlir-lens.target': 'llvm' });
  await bench.open('other.mlir');
  seen.extras['a directory from a variable works, as does a set target'] = await comes(getStatus('LLVM IR · mlir-opt'));
  seen.extras['the restarts show no error'] = (await getNotification('failed').count()) === 0;
}

async function markdown() {
  await bench.open('notes.md');
  // Without a grammar, the whole line is one token.
  seen.extras['a Markdown fence is highlighted'] = await comes(editor.locator('.view-line span > span', { hasText: /^arith\.addi$/ }));
}

try {
  await bench.open(path.basename(source));
  await editor.locator('.codelens-decoration').first().waitFor();
  await mainJob();
  await livePreview();
  await saveOutput();
  await lower();
  await toolchain();
  await checkPasses();
  await checkLineLinks();
  await checkStaleMark();
  await checkServerPath();
  await markdown();
} catch (error) {
  await page.screenshot({ path: path.join(import.meta.dirname, '../dist/failure.png') });
  process.stderr.write(JSON.stringify(seen.extras));
  throw error;
} finally {
  await bench.stop();
}
Object.assign(seen.extras, await checkTyping(path.dirname(source)));
process.stdout.write(JSON.stringify(seen));
