// Running the language server.

import * as vscode from 'vscode';
import { type ClientCapabilities, DidChangeConfigurationNotification, LanguageClient, type StaticFeature } from 'vscode-languageclient/node';

import { findExecutable, PATH_SETTING } from './executable';
import { escapeLinks, getErrorMessage } from './messages';
import { getExplicitSettings, openMachineSetting, SECTION } from './settings';

export const BYTECODE_SCHEME = 'mlir-lens-bytecode';
const DOCUMENTS = ['file', 'untitled', 'vscode-notebook-cell', BYTECODE_SCHEME].map((scheme) => ({ scheme, language: 'mlir' }));

const ownCommands: StaticFeature = {
  fillClientCapabilities(capabilities: ClientCapabilities): void {
    capabilities.experimental = { mlirLens: { showPreview: true, showPasses: true } };
  },
  initialize: () => undefined,
  getState: () => ({ kind: 'static' }),
  clear: () => undefined,
};

export class Server implements vscode.Disposable {
  private languageClient: LanguageClient | undefined;
  private readonly log = vscode.window.createOutputChannel('MLIR Lens', { log: true });
  private readonly stateChanged = new vscode.EventEmitter<void>();
  /** The server has started, stopped or crashed. */
  readonly onDidChangeState = this.stateChanged.event;
  private restarting: Promise<void> = Promise.resolve();

  constructor(private readonly context: vscode.ExtensionContext) {}

  /** Undefined unless the server is running. */
  get client(): LanguageClient | undefined {
    return this.languageClient?.isRunning() ? this.languageClient : undefined;
  }

  serves(document: vscode.TextDocument): boolean {
    return vscode.languages.match(DOCUMENTS, document) > 0;
  }

  /** Waits, since a tab that VS Code restores asks before the server has started. */
  async running(): Promise<LanguageClient> {
    await this.restarting;
    if (!this.client) {
      throw new Error('The mlir-lens server is not running.');
    }
    return this.client;
  }

  restart(): Promise<void> {
    this.restarting = this.restarting.then(() => this.stop()).then(() => this.start());
    return this.restarting;
  }

  async stop(): Promise<void> {
    const client = this.languageClient;
    this.languageClient = undefined;
    await client?.dispose().catch(() => undefined);
  }

  private async start(): Promise<void> {
    let command: string;
    try {
      command = findExecutable(this.context);
    } catch (error) {
      void this.explain(getErrorMessage(error));
      return;
    }
    const getPathSetting = (): unknown => vscode.workspace.getConfiguration().get(PATH_SETTING);
    const pathSetting = getPathSetting();
    const getSettings = (scope?: string): unknown => getExplicitSettings(this.context.extension, scope ? vscode.Uri.parse(scope) : undefined);
    const client: LanguageClient = new LanguageClient('mlir-lens', 'MLIR Lens', { command, args: ['lsp'] }, {
      documentSelector: DOCUMENTS,
      initializationOptions: { untrustedWorkspace: !vscode.workspace.isTrusted },
      // The push reaches the server before the first document. The server then pulls the settings of each folder.
      synchronize: { configurationSection: SECTION },
      middleware: {
        workspace: {
          configuration: ({ items }) => items.map(({ scopeUri }) => getSettings(scopeUri)),
          didChangeConfiguration: async (sections) => {
            // The server's own registration has no sections, and would report every change to any setting.
            // After a change of the path, this client is about to be stopped.
            if (sections && getPathSetting() === pathSetting) {
              await client.sendNotification(DidChangeConfigurationNotification.type, { settings: { [SECTION]: getSettings() } });
            }
          },
        },
      },
      outputChannel: this.log,
    });
    client.registerFeature(ownCommands);
    client.onDidChangeState(() => this.stateChanged.fire());
    // The client shows why it could not start.
    this.languageClient = await client.start().then(() => client, () => undefined);
    this.stateChanged.fire();
  }

  private async explain(problem: string): Promise<void> {
    const choice = await vscode.window.showErrorMessage(escapeLinks(problem), 'Open Settings', 'Try Again');
    if (choice === 'Open Settings') {
      await openMachineSetting(PATH_SETTING);
    } else if (choice) {
      await this.restart();
    }
  }

  dispose(): void {
    this.stateChanged.dispose();
    this.log.dispose();
  }
}
