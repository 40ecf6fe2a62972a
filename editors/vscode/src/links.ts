// Marks the source and the output lines that belong together.

import * as vscode from 'vscode';

import type { Link, Preview } from './protocol';

function sourceRange({ source: { start, end } }: Link): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

/** The last of the ranges that start latest is the innermost op. */
function innermost(links: Link[]): vscode.Range | undefined {
  return links.map(sourceRange).reduce<vscode.Range | undefined>((inner, range) => (inner && !inner.contains(range) ? inner : range), undefined);
}

export class Links implements vscode.Disposable {
  preview: Preview | undefined;
  private readonly mark = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor('editor.selectionHighlightBackground'),
    overviewRulerColor: new vscode.ThemeColor('editorOverviewRuler.selectionHighlightForeground'),
  });

  /** Follows the cursor of `leader`, which is one of the two editors. */
  show(source: vscode.TextEditor, output: vscode.TextEditor, leader: vscode.TextEditor): void {
    const line = leader.selection.active.line;
    const { sourceMap = [], lineOwners = [] } = this.preview ?? {};
    const owner = sourceMap[lineOwners[line] ?? -1];
    const op = leader === output ? owner && sourceRange(owner) : innermost(sourceMap.filter(({ source: { start, end } }) => start.line <= line && line <= end.line));
    const isOfOp = (link: Link | undefined): boolean => !!link && !!op?.isEqual(sourceRange(link));
    const owned = lineOwners.flatMap((index, number) => (isOfOp(sourceMap[index ?? -1]) ? [new vscode.Range(number, 0, number, 0)] : []));
    // An op that no line stands for marks the lines that it is folded into.
    const lines = owned.length > 0 ? owned : sourceMap.filter(isOfOp).map(({ output: { start, end } }) => new vscode.Range(start, 0, end - 1, 0));
    const head = op ? [new vscode.Range(op.start, op.start)] : [];
    source.setDecorations(this.mark, head);
    output.setDecorations(this.mark, lines);
    const [follower, target] = leader === output ? [source, head[0]] : [output, lines[0]];
    if (target) {
      follower.revealRange(target, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    }
  }

  clear(): void {
    this.preview = undefined;
    vscode.window.visibleTextEditors.forEach((editor) => editor.setDecorations(this.mark, []));
  }

  dispose(): void {
    this.mark.dispose();
  }
}
