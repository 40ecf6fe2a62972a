// Finding the server's executable.

import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import * as path from 'node:path';
import * as vscode from 'vscode';

export const PATH_SETTING = 'mlir-lens.server.path';
const SUFFIX = process.platform === 'win32' ? '.exe' : '';
const PROGRAM = `mlir-lens${SUFFIX}`;

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** A relative entry of PATH is left out, since it would mean the workspace. */
function findOnPath(name: string): string | undefined {
  const directories = [...(process.env.PATH ?? '').split(path.delimiter), path.join(homedir(), '.cargo', 'bin')];
  return directories.filter((directory) => path.isAbsolute(directory)).map((directory) => path.join(directory, name)).find(isExecutable);
}

function getVariable(name: string, argument: string | undefined): string | undefined {
  switch (name) {
    case 'env':
      return argument && process.env[argument];
    case 'userHome':
      return homedir();
    case 'workspaceFolder':
      return vscode.workspace.workspaceFolders?.find((folder) => !argument || folder.name === argument)?.uri.fsPath;
    case 'pathSeparator':
    case '/':
      return path.sep;
    default:
      return undefined;
  }
}

function expandVariables(setting: string): string {
  return setting.replace(/^~(?=[/\\]|$)|\$\{([^:}]*)(?::([^}]*))?\}/g, (variable, name?: string, argument?: string) => {
    const value = getVariable(name ?? 'userHome', argument);
    if (value === undefined) {
      throw new Error(`${PATH_SETTING} uses ${variable}, which has no value.`);
    }
    return value;
  });
}

function resolveSetting(setting: string): string {
  const expanded = expandVariables(setting);
  const resolved = path.resolve(getVariable('workspaceFolder', undefined) ?? homedir(), expanded);
  const isBareName = path.basename(expanded) === expanded;
  const candidates = [resolved, resolved + SUFFIX, path.join(resolved, PROGRAM), path.join(resolved, 'bin', PROGRAM)];
  const found = isBareName ? (findOnPath(expanded) ?? findOnPath(expanded + SUFFIX)) : candidates.find(isExecutable);
  if (found) {
    return found;
  }
  if (isBareName) {
    throw new Error(`${PATH_SETTING} names ${expanded}, which is not on PATH.`);
  }
  const cause = !existsSync(resolved) ? 'does not exist' : statSync(resolved).isDirectory() ? `is a directory with no executable ${PROGRAM}` : 'is not executable';
  throw new Error(`${PATH_SETTING} names ${resolved}, which ${cause}.`);
}

/** Throws an error that tells the user why there is none. */
export function findExecutable(context: vscode.ExtensionContext): string {
  const setting = vscode.workspace.getConfiguration().get<string>(PATH_SETTING);
  if (setting) {
    return resolveSetting(setting);
  }
  const bundled = context.asAbsolutePath(path.join('server', PROGRAM));
  const found = existsSync(bundled) ? bundled : findOnPath(PROGRAM);
  if (!found) {
    throw new Error(`mlir-lens is not installed. Run "cargo install --locked --path server" in its checkout, or name the program in ${PATH_SETTING}.`);
  }
  return found;
}
