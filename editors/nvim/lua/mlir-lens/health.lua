-- `:checkhealth mlir-lens`

local M = {}

local function check_server()
  local program = vim.lsp.config.mlir_lens.cmd[1]
  if vim.fn.executable(program) == 0 then
    return vim.health.error(program .. ' is not on PATH', { 'Run `cargo install --locked --path server` in the checkout.' })
  end
  vim.health.ok(vim.trim(vim.system({ program, '--version' }, { text = true }):wait().stdout))
  vim.health.info(vim.trim(vim.system({ program, 'doctor' }, { text = true }):wait().stdout))
end

local function check_grammar()
  local grammar = require('mlir-lens.grammar')
  if grammar.loaded then
    vim.health.ok('The tree-sitter parser is loaded')
  elseif grammar.failure then
    vim.health.warn(grammar.failure, { 'The parser needs a C compiler named `cc`, and the whole checkout.' })
  else
    vim.health.info('The tree-sitter parser loads with the first MLIR file')
  end
end

function M.check()
  vim.health.start('Server')
  check_server()
  vim.health.start('Grammar')
  check_grammar()
end

return M
