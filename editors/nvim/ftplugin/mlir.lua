vim.bo.commentstring = '// %s'
vim.bo.comments = '://'
vim.bo.expandtab = true
vim.bo.shiftwidth = 2
vim.bo.softtabstop = 2
vim.b.undo_ftplugin = (vim.b.undo_ftplugin or '') .. '\nsetlocal commentstring< comments< expandtab< shiftwidth< softtabstop<'

require('mlir-lens.grammar').highlight(vim.api.nvim_get_current_buf())
