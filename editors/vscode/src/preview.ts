// The preview beside the source. It is a read-only editor, so it has the user's own theme, font and keys.

import * as path from 'node:path';
import * as vscode from 'vscode';

import { FORMATS, languageId, MAIN_FORMATS } from './formats';
import { PreviewIndicator } from './indicator';
import { Links } from './links';
import { escapeLinks } from './messages';
import { type Format, type Link, type Preview, type PreviewParams, previewRequest } from './protocol';
import type { Server } from './server';

const URI = vscode.Uri.parse('mlir-lens-preview:/MLIR Preview');
/** Long enough to let a burst of events pass, and too short to be seen. */
const SETTLE_MS = 25;
/** How long the code of an older version may stand without a stale mark. */
const RESPONSE_TIMEOUT_MS = 1000;
/** Keys of the workspace's state, which outlasts a reload. */
const COLUMN_KEY = 'preview.column';
const FORMATS_KEY = 'preview.formats';

function findPreviewGroup(): vscode.TabGroup | undefined {
  return vscode.window.tabGroups.all.find(({ tabs }) => tabs.some(({ input }) => input instanceof vscode.TabInputText && input.uri.scheme === URI.scheme));
}

function isPreview(document: vscode.TextDocument): boolean {
  return document.uri.scheme === URI.scheme;
}

/** `preview` with its blockers as comments, each linked to its source. */
function renderBlockers(preview: Preview): Preview {
  const leader = preview.language === 'llvm' || preview.language === 'spirv' ? ';' : '//';
  const [lines, sourceMap, lineOwners]: [string[], Link[], (number | null)[]] = [[], [], []];
  for (const { range, message } of preview.blockers ?? []) {
    const comments = `line ${range.start.line + 1}: ${message}`.split(/\r\n|[\r\n]/).map((line) => `${leader} ${line}`);
    lineOwners.push(...comments.map(() => sourceMap.length), null);
    sourceMap.push({ source: range, output: { start: lines.length, end: lines.length + comments.length } });
    lines.push(...comments, '');
  }
  return { ...preview, text: lines.join('\n'), sourceMap, lineOwners };
}

export class PreviewPane implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider, vscode.Disposable {
  private readonly textChanged = new vscode.EventEmitter<vscode.Uri>();
  private readonly headerChanged = new vscode.EventEmitter<void>();
  readonly onDidChange = this.textChanged.event;
  readonly onDidChangeCodeLenses = this.headerChanged.event;

  private source: vscode.TextEditor | undefined;
  private latest: Preview | undefined;
  /** The last answer that had code, while it is still of the same function and format. */
  private good: Preview | undefined;
  private shownText: string | undefined;
  private request: vscode.CancellationTokenSource | undefined;
  private timer: NodeJS.Timeout | undefined;
  /** Runs from the first request that has no answer, so that steady typing does not put it off. */
  private overdueTimer: NodeJS.Timeout | undefined;
  private isOverdue = false;
  private readonly indicator = new PreviewIndicator(URI);
  private readonly links = new Links();
  private readonly dimmed = vscode.window.createTextEditorDecorationType({ opacity: '0.45' });
  private readonly subscriptions: vscode.Disposable[];

  /** Where the preview was before a reload. VS Code does not restore the tab of a virtual document. */
  private readonly savedColumn: vscode.ViewColumn | undefined;

  constructor(
    private readonly server: Server,
    private readonly state: vscode.Memento,
  ) {
    this.savedColumn = state.get(COLUMN_KEY);
    this.subscriptions = [
      this.textChanged,
      this.headerChanged,
      this.links,
      this.indicator,
      this.dimmed,
      vscode.workspace.registerTextDocumentContentProvider(URI.scheme, this),
      vscode.languages.registerCodeLensProvider({ scheme: URI.scheme }, this),
      vscode.window.onDidChangeActiveTextEditor((editor) => this.follow(editor)),
      vscode.window.onDidChangeVisibleTextEditors(() => this.updateVisibility()),
      vscode.window.tabGroups.onDidChangeTabs(() => this.saveColumn()),
      vscode.window.tabGroups.onDidChangeTabGroups(() => this.saveColumn()),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => this.cursorMoved(textEditor)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => this.edited(document)),
      vscode.workspace.onDidChangeConfiguration(() => this.schedule()),
      server.onDidChangeState(() => this.schedule()),
    ];
  }

  private get output(): vscode.TextEditor | undefined {
    return vscode.window.visibleTextEditors.find((editor) => isPreview(editor.document));
  }

  /** The format that the user chose for the source document. Without one, the server takes the document's target. */
  private get format(): Format | undefined {
    return this.source && this.state.get<Record<string, Format>>(FORMATS_KEY)?.[this.source.document.uri.toString()];
  }

  /** Says why the code that is shown is not that of the source, if it is not. */
  private get staleLabel(): string | undefined {
    if (!this.good || (this.good === this.latest && !this.isOverdue)) {
      return undefined;
    }
    if (!this.server.client) {
      return 'stale: the server is not running';
    }
    const blocker = this.latest?.blockers?.[0];
    return this.isOverdue ? 'stale: waiting for the server' : `stale${blocker ? `: see line ${blocker.range.start.line + 1}` : ''}`;
  }

  async restore(): Promise<void> {
    if (this.savedColumn !== undefined) {
      await this.open({}, this.savedColumn);
    }
  }

  /** A code lens passes the function that it stands on. */
  async open(target?: Partial<PreviewParams>, defaultColumn = vscode.ViewColumn.Beside): Promise<void> {
    this.follow(vscode.window.activeTextEditor);
    if (target?.position && this.source) {
      const start = new vscode.Position(target.position.line, target.position.character);
      this.source.selection = new vscode.Selection(start, start);
    }
    if (target?.format && this.source) {
      await this.state.update(FORMATS_KEY, { ...this.state.get<object>(FORMATS_KEY), [this.source.document.uri.toString()]: target.format });
    }
    const viewColumn = findPreviewGroup()?.viewColumn ?? defaultColumn;
    await vscode.window.showTextDocument(URI, { viewColumn, preserveFocus: true, preview: false });
    await this.refresh();
  }

  async chooseFormat(format?: Format): Promise<void> {
    const choices = Object.entries(FORMATS).map(([id, { label }]) => ({ id: id as Format, label }));
    const chosen = format && format in FORMATS ? format : (await vscode.window.showQuickPick(choices))?.id;
    if (chosen) {
      await this.open({ format: chosen });
    }
  }

  async save(): Promise<void> {
    const source = this.source?.document.uri;
    // What is shown lacks its includes and callees, and would not compile.
    const preview = await this.ask({ standalone: true });
    if (!preview?.text || !source) {
      const cause = preview?.blockers?.[0]?.message ?? 'put the cursor in a function that lowers';
      void vscode.window.showInformationMessage(escapeLinks(`There is no output to save: ${cause}.`));
      return;
    }
    const name = `${path.posix.parse(source.path).name}.${preview.language === 'cpp' ? 'cpp' : FORMATS[preview.format].extension}`;
    // An untitled or a bytecode document has no folder to write to.
    const folder = vscode.workspace.fs.isWritableFileSystem(source.scheme) ? vscode.Uri.joinPath(source, '..') : vscode.workspace.workspaceFolders?.[0]?.uri;
    const chosen = await vscode.window.showSaveDialog({ defaultUri: folder && vscode.Uri.joinPath(folder, name) });
    if (chosen) {
      await vscode.workspace.fs.writeFile(chosen, Buffer.from(preview.text));
    }
  }

  provideTextDocumentContent(): string {
    const advice = this.server.client ? 'Put the cursor in a function of an MLIR file.' : 'The mlir-lens server is not running.';
    return this.good?.text ?? (this.latest && renderBlockers(this.latest).text) ?? `${advice}\n`;
  }

  provideCodeLenses(): vscode.CodeLens[] {
    const shown = this.latest?.format ?? this.format;
    const lens = (title: string, command = '', ...rest: unknown[]): vscode.CodeLens =>
      new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), { title, command, arguments: rest });
    const formats = [...new Set([...MAIN_FORMATS, ...(shown ? [shown] : [])])];
    const buttons = formats.map((format) => lens(`${format === shown ? '$(check) ' : ''}${FORMATS[format].label}`, 'mlir-lens.chooseFormat', format));
    return [...buttons, lens(this.summary())];
  }

  private summary(): string {
    if (this.staleLabel) {
      return `$(warning) ${this.staleLabel}`;
    }
    const engine = this.latest?.engine.replace('builtin', 'built-in').replace('+', ' and ');
    return this.latest ? `@${this.latest.function.replaceAll('$(', '\\$(')}, ${engine} engine` : 'no function';
  }

  private saveColumn(): void {
    const column = findPreviewGroup()?.viewColumn;
    if (column !== this.state.get(COLUMN_KEY)) {
      void this.state.update(COLUMN_KEY, column);
    }
  }

  private updateVisibility(): void {
    if (!this.output) {
      this.links.clear();
      this.indicator.hide();
    } else if (this.source) {
      this.schedule();
    } else {
      this.follow(vscode.window.visibleTextEditors.find(({ document }) => this.server.serves(document)));
    }
  }

  private follow(editor: vscode.TextEditor | undefined): void {
    if (editor && this.server.serves(editor.document)) {
      this.good = editor.document === this.source?.document ? this.good : undefined;
      this.source = editor;
      this.schedule();
    }
  }

  private cursorMoved(editor: vscode.TextEditor): void {
    if (editor === this.source) {
      this.schedule();
    } else if (editor === this.output && editor === vscode.window.activeTextEditor) {
      this.decorate();
    }
  }

  private edited(document: vscode.TextDocument): void {
    if (document === this.source?.document) {
      this.schedule();
    } else if (isPreview(document)) {
      this.decorate();
    }
  }

  private schedule(): void {
    clearTimeout(this.timer);
    this.timer = this.output && setTimeout(() => void this.refresh(), SETTLE_MS);
  }

  /** The preview of the function at the source's cursor. */
  private async ask(options: Partial<PreviewParams>, token?: vscode.CancellationToken): Promise<Preview | null> {
    const [client, source] = [this.server.client, this.source];
    if (!client || !source) {
      return null;
    }
    const place = client.code2ProtocolConverter.asTextDocumentPositionParams(source.document, source.selection.active);
    return client.sendRequest(previewRequest, { ...place, format: this.format, ...options }, token).catch(() => null);
  }

  private async refresh(): Promise<void> {
    if (!this.source) {
      return;
    }
    this.request?.cancel();
    const { token } = (this.request = new vscode.CancellationTokenSource());
    this.overdueTimer ??= setTimeout(() => this.markOverdue(), RESPONSE_TIMEOUT_MS);
    const answer = await this.ask({}, token);
    if (!token.isCancellationRequested) {
      await this.show(answer ?? undefined);
    }
  }

  private markOverdue(): void {
    this.isOverdue = true;
    this.links.preview = undefined;
    this.redraw();
  }

  private async show(answer: Preview | undefined): Promise<void> {
    clearTimeout(this.overdueTimer);
    [this.overdueTimer, this.isOverdue] = [undefined, false];
    // A broken header may hide the function, or change its name.
    const isSame = !answer || (answer.format === this.good?.format && (answer.function === this.good.function || answer.range.start.line === this.good.range.start.line));
    this.latest = answer;
    this.good = answer?.text === undefined ? (isSame ? this.good : undefined) : answer;
    this.links.preview = answer && !this.good ? renderBlockers(answer) : answer;
    this.redraw();
    const [document, language] = [this.output?.document, (this.good ?? answer)?.language];
    if (document && language && document.languageId !== languageId(language)) {
      await vscode.languages.setTextDocumentLanguage(document, languageId(language));
    }
  }

  private redraw(): void {
    const text = this.provideTextDocumentContent();
    if (text !== this.shownText) {
      this.shownText = text;
      this.textChanged.fire(URI);
    }
    this.headerChanged.fire();
    const format = (this.good ?? this.latest)?.format ?? this.format;
    if (this.output) {
      this.indicator.show(format ? FORMATS[format].label : 'no function', this.staleLabel);
    }
    this.decorate();
  }

  private decorate(): void {
    const [source, output] = [this.source, this.output];
    if (source && output) {
      output.setDecorations(this.dimmed, this.staleLabel ? [new vscode.Range(0, 0, output.document.lineCount, 0)] : []);
      this.links.show(source, output, vscode.window.activeTextEditor === output ? output : source);
    }
  }

  dispose(): void {
    clearTimeout(this.timer);
    clearTimeout(this.overdueTimer);
    this.subscriptions.forEach((subscription) => subscription.dispose());
  }
}
