// The preview's format and staleness in the status bar and on its tab, which stay in view when it scrolls.

import * as vscode from 'vscode';

export class PreviewIndicator implements vscode.FileDecorationProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChangeFileDecorations = this.changed.event;
  private readonly item = vscode.window.createStatusBarItem('mlir-lens.preview', vscode.StatusBarAlignment.Right, 101);
  private readonly registration = vscode.window.registerFileDecorationProvider(this);
  private staleLabel: string | undefined;

  constructor(private readonly uri: vscode.Uri) {
    this.item.name = 'MLIR Preview';
    this.item.tooltip = 'Choose what the preview shows';
    this.item.command = 'mlir-lens.chooseFormat';
  }

  show(formatLabel: string, staleLabel: string | undefined): void {
    this.item.text = `Preview: ${formatLabel} $(chevron-down)${staleLabel ? ` $(warning) ${staleLabel}` : ''}`;
    this.item.backgroundColor = staleLabel ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    this.item.show();
    if (staleLabel !== this.staleLabel) {
      this.staleLabel = staleLabel;
      this.changed.fire(this.uri);
    }
  }

  hide(): void {
    this.item.hide();
  }

  provideFileDecoration(uri: vscode.Uri): vscode.FileDecoration | undefined {
    const isStale = uri.scheme === this.uri.scheme && this.staleLabel;
    return isStale ? new vscode.FileDecoration('⚠', this.staleLabel, new vscode.ThemeColor('list.warningForeground')) : undefined;
  }

  dispose(): void {
    vscode.Disposable.from(this.item, this.registration, this.changed).dispose();
  }
}
