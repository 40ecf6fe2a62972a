// Opens a .mlirbc file as read-only text, which the server reads through the user's toolchain.

import * as vscode from 'vscode';

import { getErrorMessage } from './messages';
import { bytecodeRequest } from './protocol';
import { BYTECODE_SCHEME, type Server } from './server';

export function registerBytecode(server: Server): vscode.Disposable {
  const texts: vscode.TextDocumentContentProvider = {
    async provideTextDocumentContent({ query }: vscode.Uri, token: vscode.CancellationToken): Promise<string> {
      try {
        return (await (await server.running()).sendRequest(bytecodeRequest, { uri: query }, token)).text;
      } catch (error) {
        // VS Code would show a failed assertion of its own in place of the reason.
        return getErrorMessage(error).replace(/^/gm, '// ');
      }
    },
  };
  // Only a custom editor can claim a binary file. This one hands over to a text editor.
  const editor: vscode.CustomReadonlyEditorProvider = {
    openCustomDocument: (uri: vscode.Uri) => ({ uri, dispose: () => undefined }),
    async resolveCustomEditor({ uri }: vscode.CustomDocument, panel: vscode.WebviewPanel): Promise<void> {
      // The time is in the URI, so that each opening reads again: the file or the toolchain may have changed.
      const fragment = String(Date.now());
      const asText = uri.with({ scheme: BYTECODE_SCHEME, path: `${uri.path}.mlir`, query: uri.toString(), fragment });
      const document = await vscode.workspace.openTextDocument(asText);
      const place = { viewColumn: panel.viewColumn, preview: false };
      setTimeout(() => void vscode.window.showTextDocument(document, place).then(() => panel.dispose()));
    },
  };
  return vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(BYTECODE_SCHEME, texts),
    vscode.window.registerCustomEditorProvider('mlir-lens.bytecode', editor),
  );
}
