-- Does what a user would, with only the plugin on the runtime path, and prints what it saw as JSON.
local seen = { extras = {} }

local function comes(condition)
  return (vim.wait(30000, condition, 10))
end

local function wait_for(what, condition)
  assert(comes(condition), 'timed out waiting for ' .. what)
end

local function errors()
  return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })
end

local function text_in(window)
  return table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true), '\n')
end

-- A script never returns to the main loop, which is what sends these two events.
local function go_to(pattern)
  assert(vim.fn.search(pattern) > 0, pattern)
  vim.api.nvim_exec_autocmds('CursorMoved', {})
end

local function replace(old, new)
  local cursor = vim.api.nvim_win_get_cursor(0)
  vim.cmd(('%%substitute/%s/%s/'):format(old, new))
  vim.api.nvim_win_set_cursor(0, cursor)
  vim.api.nvim_exec_autocmds('TextChanged', {})
end

local function main_job()
  replace('f64', 'f80')
  wait_for('a diagnostic', function()
    return #errors() > 0
  end)
  local found = errors()[1]
  seen.message = found.message
  seen.marked_text = vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})[1]

  -- The neighbour is still broken.
  go_to('@f\\zsirst')
  vim.lsp.buf.hover()
  wait_for('the hover window', function()
    return #vim.api.nvim_list_wins() > 1
  end)
  local window = vim.api.nvim_list_wins()[2]
  seen.hover = text_in(window)
  vim.api.nvim_win_close(window, true)

  replace('f80', 'f64')
  wait_for('the mending', function()
    return #errors() == 0
  end)
end

local function live_preview()
  local source = vim.api.nvim_get_current_win()
  vim.cmd('MlirPreview')
  local output = vim.api.nvim_list_wins()[2]
  local function shows(text)
    return comes(function()
      return text_in(output):find(text, 1, true) ~= nil
    end)
  end
  local function marks(window, text)
    return comes(function()
      local buffer = vim.api.nvim_win_get_buf(window)
      local mark = vim.api.nvim_buf_get_extmarks(buffer, vim.api.nvim_get_namespaces()['mlir-lens.links'], 0, -1, {})[1]
      return mark ~= nil and vim.fn.getbufoneline(buffer, mark[2] + 1):find(text, 1, true) ~= nil
    end)
  end
  local function is_stale()
    return vim.wo[output].winbar:find('stale') ~= nil
  end
  local function filetype()
    return vim.bo[vim.api.nvim_win_get_buf(output)].filetype
  end

  seen.extras['the preview opens as C'] = shows('* 57') and filetype() == 'c'
  replace('57x', '58x')
  seen.extras['it follows an edit'] = shows('* 58')
  go_to('memref.dealloc')
  seen.extras['a source line marks its output'] = marks(output, 'free(')
  vim.api.nvim_set_current_win(output)
  go_to('malloc')
  seen.extras['an output line marks its source'] = marks(source, 'memref.alloc')
  vim.api.nvim_set_current_win(source)
  replace('return %loaded', 'return %lost')
  seen.extras['broken source keeps the output, as stale'] = comes(is_stale) and shows('* 58')
  replace('%lost', '%loaded')
  seen.extras['mending freshens it'] = comes(function()
    return not is_stale()
  end)
  vim.cmd('MlirPreview llvm')
  seen.extras['it switches to LLVM IR'] = shows('define i32 @first') and filetype() == 'llvm'
  vim.cmd('MlirPreview c')
  go_to('call_opaque')
  seen.extras['it follows the cursor to another function'] = shows('neighbour')
  vim.api.nvim_win_close(output, true)
end

local function windows()
  local function is_open()
    return vim.fn.bufwinid('mlir-lens://preview') ~= -1
  end
  vim.cmd('MlirPreview')
  vim.cmd('tab split')
  vim.cmd('MlirPreview')
  seen.extras['the preview moves to the tab that asks for it'] = is_open()
  vim.cmd('quit')
  seen.extras['quitting the source closes the preview'] = vim.fn.tabpagenr('$') == 1 and vim.fn.winnr('$') == 1
end

local function lower()
  local tick = vim.b.changedtick
  go_to('@f\\zsirst')
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return action.title:match('^Lower.*first.*EmitC') ~= nil
    end,
  })
  wait_for('the edit of the code action', function()
    return vim.b.changedtick ~= tick
  end)
  vim.cmd('silent write')
end

---@param name string A file in the project
---@return vim.lsp.Client
local function open_file(name)
  vim.cmd.edit(vim.fn.fnameescape(vim.fs.joinpath(vim.fs.dirname(arg[1]), name)))
  wait_for('the server', function()
    return #vim.lsp.get_clients({ bufnr = 0 }) > 0
  end)
  return vim.lsp.get_clients({ bufnr = 0 })[1]
end

---@return integer
local function get_preview_window()
  return vim.fn.bufwinid('mlir-lens://preview')
end

---@param text string
---@return boolean
local function wait_for_preview_text(text)
  return comes(function()
    return get_preview_window() ~= -1 and text_in(get_preview_window()):find(text, 1, true) ~= nil
  end)
end

---@param text string
---@return boolean
local function wait_for_winbar(text)
  return comes(function()
    return vim.wo[get_preview_window()].winbar:find(text, 1, true) ~= nil
  end)
end

local function check_line_links()
  local source = vim.api.nvim_get_current_win()
  for _, case in ipairs(vim.json.decode(vim.env.LINK_CASES)) do
    open_file(case.file)
    go_to('func.func')
    vim.cmd.MlirPreview(case.format)
    assert(wait_for_winbar((' %s '):format(case.format)) and wait_for_preview_text(case.lines[1].text), case.format)
    vim.api.nvim_set_current_win(get_preview_window())
    local name, is_linked = ('every line of %s as %s links to its op'):format(case.file, case.format), true
    for number, line in ipairs(case.lines) do
      vim.api.nvim_win_set_cursor(0, { number, 0 })
      vim.api.nvim_exec_autocmds('CursorMoved', {})
      local mark = vim.api.nvim_buf_get_extmarks(vim.fn.winbufnr(source), vim.api.nvim_get_namespaces()['mlir-lens.links'], 0, -1, {})[1]
      if (mark and mark[2] + 1 or 0) ~= line.source_line or not vim.api.nvim_get_current_line():find(line.text, 1, true) then
        name, is_linked = ('%s, but line %d'):format(name, number), false
      end
    end
    seen.extras[name] = is_linked
    vim.api.nvim_set_current_win(source)
  end
end

local function check_preview_state()
  vim.cmd('MlirPreview spirv')
  local client = open_file('other.mlir')
  seen.extras['another file has its own target'] = wait_for_preview_text('int32_t other(')

  local session = vim.fn.tempname()
  vim.cmd.mksession(session)
  vim.api.nvim_win_close(get_preview_window(), true)
  vim.cmd.source(session)
  seen.extras['a session restores the preview'] = wait_for_preview_text('int32_t other(') and vim.fn.winnr('$') == 2

  local server_id = vim.iter(vim.api.nvim_get_proc_children(vim.fn.getpid())):find(function(id)
    return vim.api.nvim_get_proc(id).name == 'mlir-lens'
  end)
  vim.uv.kill(server_id, 'sigstop')
  replace('andi', 'muli')
  seen.extras['a server that hangs makes it stale'] = wait_for_winbar('stale: waiting for the server')
  vim.uv.kill(server_id, 'sigcont')
  wait_for('the late answer', function()
    return not vim.wo[get_preview_window()].winbar:find('stale')
  end)
  client:stop()
  replace('muli', 'addi')
  seen.extras['a stopped server makes it stale'] = wait_for_winbar('stale: the server is not running')
  vim.api.nvim_win_close(get_preview_window(), true)
  vim.cmd('bwipeout!')
end

---Runs the lens on the RUN: line of the file `name`, and waits for its end.
---@param name string
local function run_pass_lens(name)
  local client, is_done = open_file(name), false
  local lenses = client:request_sync('textDocument/codeLens', { textDocument = vim.lsp.util.make_text_document_params() }, 30000).result
  client:exec_cmd(lenses[#lenses].command, { bufnr = 0 }, function(failure)
    is_done = assert(not failure, vim.inspect(failure))
  end)
  wait_for('the command', function()
    return is_done
  end)
end

local function check_passes()
  local answers, messages = { vim.NIL, { title = 'Trust' } }, {}
  vim.lsp.handlers['window/showMessageRequest'] = function()
    return table.remove(answers, 1)
  end
  vim.lsp.handlers['window/showMessage'] = function(_, params)
    table.insert(messages, params.message)
  end
  run_pass_lens('passes.mlir')
  seen.extras['a dismissed question shows nothing'] = #answers == 1 and #messages == 0 and vim.bo.filetype == 'mlir'
  run_pass_lens('passes.mlir')
  seen.extras['it asks again, and Trust opens the diffs'] = #answers == 0 and text_in(0):find('canonicalize: %d+ → %d+ ops') ~= nil
  run_pass_lens('triton.mlir')
  seen.extras['a missing tool is named, and opens nothing'] = comes(function()
    return table.concat(messages):find('triton-opt', 1, true) ~= nil
  end) and vim.bo.filetype == 'mlir'
end

open_file(vim.fs.basename(arg[1]))
seen.extras['the grammar highlights'] = comes(function()
  local parser = require('mlir-lens.grammar').loaded and vim.treesitter.get_parser(0)
  return parser and parser:parse() and vim.treesitter.get_captures_at_pos(0, 1, 0)[1].capture == 'function.builtin'
end)
main_job()
live_preview()
windows()
lower()
check_passes()
open_file('new.mlir')
seen.extras['a new file indents by 2'] = vim.bo.expandtab and vim.fn.shiftwidth() == 2
check_line_links()
check_preview_state()
vim.cmd('silent checkhealth mlir-lens')
seen.extras['checkhealth finds all well'] = comes(function()
  return text_in(0):find('parser is loaded') ~= nil and not text_in(0):find('ERROR')
end)

io.stdout:write(vim.json.encode(seen))
