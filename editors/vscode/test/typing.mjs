// Types into a new file, in a session of its own that has VS Code's default suggestions.

import { writeFileSync } from 'node:fs';
import * as path from 'node:path';

import { soon, Workbench } from './workbench.mjs';

const SETTINGS = { 'editor.autoClosingBrackets': 'never', 'editor.quickSuggestions': undefined, 'editor.suggestOnTriggerCharacters': undefined };

/** Returns whether each check holds, by its name. */
export async function checkTyping(directory) {
  writeFileSync(path.join(directory, 'new.mlir'), '');
  const bench = await Workbench.start(directory, SETTINGS);
  const { page } = bench;
  const waitForStatus = (text) => soon(() => page.locator('.statusbar-item', { hasText: text }).isVisible());
  try {
    await bench.open('new.mlir');
    // The extension's own item appears once the server answers.
    await page.locator('[id$="mlir-lens.status"]').waitFor();
    const results = { 'a new file indents by 2': await waitForStatus('Spaces: 2') };
    await page.keyboard.insertText('func.func @f() {');
    await page.keyboard.press('Enter');
    for (const [index, [start, word]] of [['%c = arith.constant 0 : ', 'index'], ['', 'return']].entries()) {
      await page.keyboard.type(start, { delay: 50 });
      await page.keyboard.type(word, { delay: 900 });
      await page.locator('.suggest-widget.visible .monaco-list-row.focused', { hasText: word }).waitFor();
      await page.keyboard.press('Enter');
      results[`Enter after "${word}" starts a new line`] = await waitForStatus(`Ln ${index + 3},`);
    }
    return results;
  } finally {
    await bench.stop();
  }
}
