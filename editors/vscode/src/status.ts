// The status bar's item: the targets and the toolchain of the active file.

import * as vscode from 'vscode';

import { FORMATS } from './formats';
import { type Status, statusRequest } from './protocol';
import type { Server } from './server';

function describe(item: vscode.StatusBarItem, { targets, toolchain, awaitsTrust }: Status): void {
  const names = targets.map((target) => FORMATS[target].label).join(', ');
  item.text = `${awaitsTrust.length > 0 ? '$(shield) ' : ''}${names || 'Any target'} · ${toolchain?.name ?? 'built-in'}`;
  item.tooltip = [
    names ? `All code must reach ${names}.` : "No target is set, so each function's hints decide.",
    toolchain ? `Toolchain: ${toolchain.path} (${toolchain.reason})` : 'No toolchain: only the core dialects are checked.',
    ...awaitsTrust.map((grant) => `Awaits trust: ${grant}`),
  ].join('\n');
}

export function registerStatus(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('mlir-lens.status', vscode.StatusBarAlignment.Right, 100);
  item.name = 'MLIR Lens';
  item.command = { title: 'Settings', command: 'workbench.action.openSettings', arguments: ['@ext:mlir-lens.mlir-lens'] };
  const refresh = async (): Promise<void> => {
    const document = vscode.window.activeTextEditor?.document;
    const client = document && server.serves(document) ? server.client : undefined;
    const textDocument = document && client?.code2ProtocolConverter.asTextDocumentIdentifier(document);
    const status = textDocument && (await client?.sendRequest(statusRequest, { textDocument }).catch(() => undefined));
    if (document !== vscode.window.activeTextEditor?.document) {
      return;
    }
    if (status) {
      describe(item, status);
      item.show();
    } else {
      item.hide();
    }
  };
  // The server publishes diagnostics anew when a setting, the toolchain or its trust changes.
  const events: vscode.Event<unknown>[] = [vscode.window.onDidChangeActiveTextEditor, vscode.languages.onDidChangeDiagnostics, server.onDidChangeState];
  return vscode.Disposable.from(item, ...events.map((event) => event(refresh)));
}
