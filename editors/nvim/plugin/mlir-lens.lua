if vim.g.loaded_mlir_lens then
  return
end
vim.g.loaded_mlir_lens = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify_once('mlir-lens needs Neovim 0.11 or later.', vim.log.levels.ERROR)
  return
end

for _, extension in ipairs({ 'mlir', 'ttir', 'ttgir', 'ttadapter', 'ttsharedir', 'glir' }) do
  vim.filetype.add({ extension = { [extension] = 'mlir' } })
end
vim.lsp.enable('mlir_lens')

vim.api.nvim_create_user_command('MlirPreview', function(command)
  require('mlir-lens.preview').open(command.fargs[1])
end, {
  desc = 'Show the code of the function at the cursor, and keep it current',
  nargs = '?',
  complete = function(start)
    return vim.tbl_filter(function(format)
      return vim.startswith(format, start)
    end, require('mlir-lens.preview').formats)
  end,
})

vim.api.nvim_create_autocmd('SessionLoadPost', {
  group = vim.api.nvim_create_augroup('mlir-lens.session', {}),
  callback = vim.schedule_wrap(function()
    require('mlir-lens.preview').restore()
  end),
})
