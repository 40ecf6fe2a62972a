// The IR after each pass of a pipeline, as one page of diffs.

import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { LSPErrorCodes, ResponseError } from 'vscode-languageclient';

import { escapeLinks, getErrorMessage } from './messages';
import { type ExploreParams, exploreRequest, type Run, type Stage } from './protocol';
import type { Server } from './server';

const SCHEME = 'mlir-lens-pass';
/** How many pages keep their IR in memory. */
const MAX_PAGE_COUNT = 8;
const EXPIRED_NOTE = '// This IR is gone. Run the pipeline again to see it.\n';

function opCount({ opCounts }: Stage): number {
  return Object.values(opCounts).reduce((sum, count) => sum + count, 0);
}

function label(before: Stage, after: Stage): string {
  const change = after.failure ? 'fails' : `${opCount(before)} → ${opCount(after)} ops`;
  return `${after.pass.replaceAll('/', '∕')} · ${change}`;
}

export class Passes implements vscode.TextDocumentContentProvider, vscode.Disposable {
  /** The texts of each page by URI query, oldest first. The queries are random, since a tab outlives a reload. */
  private pages: Map<string, string>[] = [];
  private readonly subscriptions = [
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
    vscode.workspace.onDidOpenTextDocument((document) => {
      if (document.uri.scheme === SCHEME && document.languageId !== 'mlir') {
        void vscode.languages.setTextDocumentLanguage(document, 'mlir');
      }
    }),
  ];

  constructor(private readonly server: Server) {}

  async show(params: ExploreParams): Promise<void> {
    const progress = { location: vscode.ProgressLocation.Notification, title: 'Running the pipeline', cancellable: true };
    try {
      const client = await this.server.running();
      const explored = await vscode.window.withProgress(progress, (_, token) => client.sendRequest(exploreRequest, { ...params, waitForTrust: true }, token));
      await this.openDiffs(explored?.runs ?? []);
    } catch (error) {
      // The user has cancelled it, or declined to trust it.
      if (!(error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled)) {
        void vscode.window.showWarningMessage(escapeLinks(`No passes to show: ${getErrorMessage(error)}`));
      }
    }
  }

  private async openDiffs(runs: Run[]): Promise<void> {
    const texts = new Map<string, string>();
    const storeText = (name: string, text: string): vscode.Uri => {
      const query = randomUUID();
      texts.set(query, text);
      return vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, query });
    };
    const diffs = runs.flatMap(({ start, stages }) =>
      stages.slice(1).map((after, index) => {
        const before = stages[index] ?? after;
        const name = `${runs.length > 1 ? `line ${start.line + 1}/` : ''}${index + 1}. ${label(before, after)}`;
        const [old, changed] = [storeText(name, before.text), storeText(name, after.text)];
        return [changed, old, changed];
      }),
    );
    const failed = runs.flatMap(({ stages }) => stages).find((stage) => stage.failure);
    if (diffs.length === 0) {
      throw new Error(failed?.failure?.message ?? 'the pipeline ran no pass');
    }
    this.pages = [...this.pages, texts].slice(-MAX_PAGE_COUNT);
    await vscode.commands.executeCommand('vscode.changes', 'IR after each pass', diffs);
    if (failed?.failure) {
      const { message, position } = failed.failure;
      void vscode.window.showErrorMessage(escapeLinks(`${failed.pass} fails${position ? ` on line ${position.line + 1}` : ''}: ${message}`));
    }
  }

  provideTextDocumentContent({ query }: vscode.Uri): string {
    return this.pages.find((texts) => texts.has(query))?.get(query) ?? EXPIRED_NOTE;
  }

  dispose(): void {
    this.subscriptions.forEach((subscription) => subscription.dispose());
  }
}
