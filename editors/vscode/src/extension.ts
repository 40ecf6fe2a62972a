import * as vscode from 'vscode';

import { registerBytecode } from './bytecode';
import { Passes } from './passes';
import { PreviewPane } from './preview';
import type { ExploreParams, Format, PreviewParams } from './protocol';
import { Server } from './server';
import { registerStatus } from './status';

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const running = (server = new Server(context));
  const [preview, passes] = [new PreviewPane(running, context.workspaceState), new Passes(running)];
  context.subscriptions.push(
    running,
    preview,
    passes,
    registerBytecode(running),
    registerStatus(running),
    vscode.commands.registerCommand('mlir-lens.showPasses', (params: ExploreParams) => passes.show(params)),
    vscode.commands.registerCommand('mlir-lens.showPreview', (target?: Partial<PreviewParams>) => preview.open(target)),
    vscode.commands.registerCommand('mlir-lens.chooseFormat', (format?: Format) => preview.chooseFormat(format)),
    vscode.commands.registerCommand('mlir-lens.saveOutput', () => preview.save()),
    vscode.commands.registerCommand('mlir-lens.restart', () => running.restart()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => running.restart()),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration('mlir-lens.server') && running.restart()),
  );
  await running.restart();
  await preview.restore();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
