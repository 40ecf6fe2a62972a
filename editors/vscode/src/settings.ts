// The settings that are sent to the server, and the way to the Settings page.

import * as vscode from 'vscode';

export const SECTION = 'mlir-lens';

type Settings = Record<string, unknown>;

/** Only the settings that the user has set for `scope`: a default would win over mlir-lens.toml. */
export function getExplicitSettings(extension: vscode.Extension<unknown>, scope?: vscode.Uri): Settings {
  const configuration = vscode.workspace.getConfiguration(undefined, scope ?? null);
  const settings: Settings = {};
  for (const key of Object.keys(extension.packageJSON.contributes.configuration.properties)) {
    const values = configuration.inspect(key);
    if ((values?.workspaceFolderValue ?? values?.workspaceValue ?? values?.globalValue ?? null) !== null) {
      const [, name = '', member] = key.split('.');
      settings[name] = member ? { ...(settings[name] as Settings | undefined), [member]: configuration.get(key) } : configuration.get(key);
    }
  }
  return settings;
}

/** In a remote window, only the Remote tab lists a setting of the machine. */
export async function openMachineSetting(query: string): Promise<void> {
  await vscode.commands.executeCommand(vscode.env.remoteName ? 'workbench.action.openRemoteSettings' : 'workbench.action.openSettings', { query });
}
