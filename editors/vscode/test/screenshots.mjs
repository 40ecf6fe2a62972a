// Takes the pictures in docs/images. It needs what drive.mjs does, and mlir-lens on PATH.

import * as path from 'node:path';

import { Workbench } from './workbench.mjs';

const root = path.join(import.meta.dirname, '../../..');
for (const [name, theme] of Object.entries({ dark: 'Dark Modern', light: 'Light Modern' })) {
  const settings = { 'workbench.colorTheme': theme, 'workbench.activityBar.location': 'hidden', 'breadcrumbs.enabled': false, 'editor.fontSize': 13 };
  const bench = await Workbench.start(path.join(root, 'examples'), settings, { viewport: { width: 1600, height: 500 }, deviceScaleFactor: 1.5 });
  try {
    await bench.open('squares.mlir');
    await bench.page.keyboard.press('Control+b');
    await bench.group(0).locator('.codelens-decoration a').first().click();
    await bench.goTo(7, 1);
    await bench.marks(bench.group(1), bench.group(1).locator('.view-line', { hasText: 'malloc' }));
    await bench.group(1).locator('.codelens-decoration', { hasText: 'engine' }).waitFor();
    await bench.page.mouse.move(0, 0);
    await bench.page.waitForTimeout(2000);
    await bench.page.screenshot({ path: path.join(root, `docs/images/preview-${name}.png`) });
  } finally {
    await bench.stop();
  }
}
