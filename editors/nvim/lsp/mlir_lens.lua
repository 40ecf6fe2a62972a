---@type vim.lsp.Config
return {
  cmd = { 'mlir-lens', 'lsp' },
  filetypes = { 'mlir' },
  root_markers = { 'mlir-lens.toml', '.git' },
  capabilities = {
    -- Neovim refuses an edit of an older version, but does not announce it.
    workspace = { workspaceEdit = { documentChanges = true } },
    experimental = { mlirLens = { showPreview = true } },
  },
  handlers = {
    -- The server rewrites the file of a pipeline's diffs at each run, and its buffer may be loaded already.
    ['window/showDocument'] = function(failure, params, context)
      local result = vim.lsp.handlers['window/showDocument'](failure, params, context)
      vim.cmd(('checktime %d'):format(vim.uri_to_bufnr(params.uri)))
      return result
    end,
  },
  commands = {
    ['mlir-lens.showPreview'] = function(command)
      local target = command.arguments[1]
      vim.api.nvim_win_set_cursor(0, { target.position.line + 1, 0 })
      require('mlir-lens.preview').open(target.format)
    end,
  },
}
