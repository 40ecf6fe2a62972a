/** VS Code makes a link of `[text](target)` in a notification, and `message` may quote a file. */
export function escapeLinks(message: string): string {
  return message.replaceAll('](', '] (');
}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
