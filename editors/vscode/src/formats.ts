import type { Format, Preview } from './protocol';

export const FORMATS: Record<Format, { label: string; extension: string }> = {
  c: { label: 'C', extension: 'c' },
  emitc: { label: 'EmitC', extension: 'emitc.mlir' },
  llvm: { label: 'LLVM IR', extension: 'll' },
  'llvm-dialect': { label: 'LLVM dialect', extension: 'llvm.mlir' },
  spirv: { label: 'SPIR-V', extension: 'spvasm' },
  'spirv-dialect': { label: 'SPIR-V dialect', extension: 'spirv.mlir' },
};

/** The ones that have a button above the preview. */
export const MAIN_FORMATS: Format[] = ['c', 'emitc', 'llvm', 'spirv'];

export function languageId(language: Preview['language']): string {
  return language === 'llvm' || language === 'spirv' ? `mlir-lens-${language}` : language;
}
