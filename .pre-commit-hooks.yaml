# These run the mlir-lens on PATH. `language: rust` needs a package at the root, where there is only a workspace.
- id: mlir-lens-check
  name: mlir-lens check
  description: Report what is wrong with .mlir files
  entry: mlir-lens check
  language: system
  files: \.(mlir|ttir|ttgir|ttadapter|ttsharedir|glir)$
  # It uses every core by itself.
  require_serial: true
- id: mlir-lens-fmt
  name: mlir-lens fmt
  description: Format .mlir files, changing only white space
  entry: mlir-lens fmt
  language: system
  files: \.(mlir|ttir|ttgir|ttadapter|ttsharedir|glir)$
  types: [text]
