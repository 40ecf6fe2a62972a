// The server's extensions of LSP: see docs/protocol.md.

import { type Position, type Range, RequestType, type TextDocumentIdentifier } from 'vscode-languageclient';

export type Format = 'c' | 'emitc' | 'llvm' | 'llvm-dialect' | 'spirv' | 'spirv-dialect';

export interface PreviewParams {
  textDocument: TextDocumentIdentifier;
  position: Position;
  format?: Format;
  standalone?: boolean;
}

export interface Link {
  source: Range;
  output: { start: number; end: number };
}

export interface Preview {
  function: string;
  range: Range;
  format: Format;
  language: 'c' | 'cpp' | 'llvm' | 'spirv' | 'mlir';
  engine: string;
  version: number;
  text?: string;
  sourceMap?: Link[];
  lineOwners?: (number | null)[];
  blockers?: { range: Range; message: string }[];
}

export const previewRequest = new RequestType<PreviewParams, Preview | null, void>('mlir-lens/preview');

export interface ExploreParams {
  textDocument: TextDocumentIdentifier;
  line?: number;
  pipeline?: string;
  position?: Position;
  waitForTrust?: boolean;
}

export interface Stage {
  pass: string;
  text: string;
  opCounts: Record<string, number>;
  failure?: { message: string; position: Position | null };
}

export interface Run {
  start: Position;
  stages: Stage[];
}

export const exploreRequest = new RequestType<ExploreParams, { runs: Run[] } | null, void>('mlir-lens/explore');

export const bytecodeRequest = new RequestType<{ uri: string }, { text: string }, void>('mlir-lens/bytecode');

export interface Status {
  targets: ('c' | 'llvm' | 'spirv')[];
  toolchain: { name: string; path: string; reason: string } | null;
  awaitsTrust: string[];
}

export const statusRequest = new RequestType<{ textDocument: TextDocumentIdentifier }, Status, void>('mlir-lens/status');
