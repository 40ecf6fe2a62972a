-- The split that shows the code of the function at the cursor, and keeps it current.

local links = require('mlir-lens.links')

local M = {}

M.formats = { 'c', 'emitc', 'llvm', 'llvm-dialect', 'spirv', 'spirv-dialect' }

---The answer to `mlir-lens/preview`.
---@class mlir_lens.Preview
---@field function string
---@field range lsp.Range
---@field format string
---@field language string
---@field engine string
---@field text? string
---@field sourceMap? mlir_lens.Link[]
---@field lineOwners? (integer|vim.NIL)[]
---@field blockers? { range: lsp.Range, message: string }[]

---@class mlir_lens.Pane
---@field source integer The window that it follows
---@field document? integer The buffer that the answers are about
---@field window integer
---@field buffer integer
---@field latest? mlir_lens.Preview
---@field good? mlir_lens.Preview The last answer with code, while it is of the same function and format
---@field linked? mlir_lens.Preview What is shown, unless that is stale
---@field turn integer Counts requests, so that only the newest is shown
---@field answered_turn integer The request that was answered last
---@field server_problem? string Why there is no answer to the newest request

---@type mlir_lens.Pane?
local pane = nil
local namespace = vim.api.nvim_create_namespace('mlir-lens.stale')
vim.api.nvim_set_hl(0, 'MlirLensStale', { link = 'Comment', default = true })

---Long enough to let a burst of events pass, and too short to be seen.
local SETTLE_MS = 25
---How long the code of an older version may stand without a stale mark.
local RESPONSE_TIMEOUT_MS = 1000
local BUFFER_NAME = 'mlir-lens://preview'

---`answer` with its blockers as text, each linked to its source.
---@param answer mlir_lens.Preview
---@return mlir_lens.Preview
local function render_blockers(answer)
  local lines, source_map, line_owners = {}, {}, {}
  for index, blocker in ipairs(answer.blockers) do
    local start = #lines
    for line in vim.gsplit(('line %d: %s'):format(blocker.range.start.line + 1, blocker.message), '\r?\n') do
      table.insert(lines, line)
      line_owners[#lines] = index - 1
    end
    table.insert(source_map, { source = blocker.range, output = { start = start, ['end'] = #lines } })
    table.insert(lines, '')
  end
  return vim.tbl_extend('force', answer, { text = table.concat(lines, '\n'), sourceMap = source_map, lineOwners = line_owners })
end

---@param self mlir_lens.Pane
---@return string
local function header(self)
  local shown = self.good or self.latest
  local title = shown and (' @%s · %s · %s'):format(shown['function'], shown.format, shown.engine) or ' ' .. (self.server_problem or 'no function')
  local blocker = self.latest and self.latest.blockers and self.latest.blockers[1]
  local where = self.server_problem and ': ' .. self.server_problem or blocker and (': see line %d'):format(blocker.range.start.line + 1) or ''
  -- A `%` would start an expression.
  local escaped = vim.fn.strtrans(title):gsub('%%', '%%%%')
  return escaped .. (self.good and self.good ~= self.latest and ' %#WarningMsg#stale' .. where or '')
end

---The source window may have gone on to another buffer, whose lines have no links.
---@param self mlir_lens.Pane
local function show_links(self)
  if vim.fn.winbufnr(self.source) == self.document then
    links.show(self.linked, self.source, self.window)
  end
end

---@param self mlir_lens.Pane
---@param answer? mlir_lens.Preview
local function show(self, answer)
  local good = self.good
  -- A broken header may hide the function, or change its name.
  local is_same = not answer
    or good and answer.format == good.format
      and (answer['function'] == good['function'] or answer.range.start.line == good.range.start.line)
  self.latest = answer
  self.good = answer and answer.text and answer or is_same and good or nil

  local shown = self.good or answer and render_blockers(answer)
  self.linked = (not self.good or self.good == answer) and shown or nil
  local lines = vim.split(shown and shown.text or 'Put the cursor in a function of an MLIR file.', '\r?\n', { trimempty = true })
  if not vim.deep_equal(lines, vim.api.nvim_buf_get_lines(self.buffer, 0, -1, true)) then
    vim.bo[self.buffer].modifiable = true
    vim.api.nvim_buf_set_lines(self.buffer, 0, -1, true, lines)
    vim.bo[self.buffer].modifiable = false
  end
  local language = self.good and self.good.language or 'text'
  if vim.bo[self.buffer].filetype ~= language then
    vim.treesitter.stop(self.buffer)
    vim.bo[self.buffer].filetype = language
  end
  vim.api.nvim_buf_clear_namespace(self.buffer, namespace, 0, -1)
  if self.good and self.good ~= answer then
    vim.hl.range(self.buffer, namespace, 'MlirLensStale', { 0, 0 }, { #lines - 1, -1 })
  end
  vim.wo[self.window][0].winbar = header(self)
  show_links(self)
end

---@param self mlir_lens.Pane
local function refresh(self)
  self.turn = self.turn + 1
  local turn = self.turn
  local function is_open()
    return pane == self and vim.iter({ self.source, self.window }):all(vim.api.nvim_win_is_valid)
  end
  local function is_newest()
    return is_open() and self.turn == turn
  end
  ---@param answer? mlir_lens.Preview
  ---@param server_problem? string
  local function update(answer, server_problem)
    local buffer = vim.api.nvim_win_get_buf(self.source)
    self.good = self.document == buffer and self.good or nil
    self.document, self.server_problem = buffer, server_problem
    show(self, answer)
  end
  vim.defer_fn(function()
    local buffer = is_newest() and vim.api.nvim_win_get_buf(self.source)
    if not buffer or vim.bo[buffer].filetype ~= 'mlir' then
      return
    end
    local client = vim.lsp.get_clients({ bufnr = buffer, name = 'mlir_lens' })[1]
    if not client then
      self.answered_turn = turn
      return update(nil, 'the server is not running: see :checkhealth mlir-lens')
    end
    local params = vim.lsp.util.make_position_params(self.source, client.offset_encoding)
    client:request('mlir-lens/preview', vim.tbl_extend('error', params, { format = vim.b[buffer].mlir_lens_format }), function(failure, answer)
      self.answered_turn = math.max(self.answered_turn, turn)
      if is_newest() and not failure then
        update(answer)
      end
    end, buffer)
    vim.defer_fn(function()
      if is_open() and self.answered_turn < turn then
        update(nil, 'waiting for the server')
      end
    end, RESPONSE_TIMEOUT_MS)
  end, SETTLE_MS)
end

---The windows beside the preview that show an MLIR file.
---@param self mlir_lens.Pane
---@return integer[]
local function sources(self)
  local tab = vim.api.nvim_win_is_valid(self.window) and vim.api.nvim_win_get_tabpage(self.window)
  return vim.tbl_filter(function(window)
    local buffer = vim.api.nvim_win_get_buf(window)
    return buffer ~= self.buffer and vim.bo[buffer].filetype == 'mlir'
  end, tab and vim.api.nvim_tabpage_list_wins(tab) or {})
end

---@param self mlir_lens.Pane
local function follow_cursor(self)
  local window = vim.api.nvim_get_current_win()
  if window == self.window then
    show_links(self)
  elseif vim.list_contains(sources(self), window) then
    self.source = window
    refresh(self)
  end
end

---@param self mlir_lens.Pane
local function close(self)
  -- The last window stays open, and must then take another buffer.
  for _, window in ipairs(vim.fn.win_findbuf(self.buffer)) do
    vim.wo[window].winfixbuf = false
  end
  vim.api.nvim_buf_delete(self.buffer, { force = true })
end

---Before `window` closes, or after: the preview goes on to another source, or closes too.
---@param self mlir_lens.Pane
---@param window integer?
local function lose(self, window)
  if pane ~= self or (window ~= self.source and window ~= self.window) then
    return
  end
  local other = vim.iter(sources(self)):find(function(source)
    return source ~= window
  end)
  if other then
    self.source = other
    refresh(self)
  else
    close(self)
  end
end

---@return mlir_lens.Pane
local function create()
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden = 'wipe'
  vim.bo[buffer].modifiable = false
  vim.api.nvim_buf_set_name(buffer, BUFFER_NAME)
  vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = buffer })
  local source = vim.api.nvim_get_current_win()
  local window = vim.api.nvim_open_win(buffer, false, { split = 'right' })
  local self = { source = source, buffer = buffer, window = window, turn = 0, answered_turn = 0 }
  vim.wo[self.window].winfixbuf = true
  vim.wo[self.window][0].winbar = ' waiting for the server: see :checkhealth mlir-lens'

  local group = vim.api.nvim_create_augroup('mlir-lens.preview', {})
  local function on(events, callback, only_in)
    -- Nested, so that closing the preview from one of these fires its BufWipeout.
    vim.api.nvim_create_autocmd(events, { group = group, buffer = only_in, nested = true, callback = callback })
  end
  on({ 'CursorMoved', 'CursorMovedI', 'TextChanged', 'TextChangedI', 'BufEnter' }, function()
    follow_cursor(self)
  end)
  on({ 'LspAttach', 'LspDetach' }, function()
    refresh(self)
  end)
  on('BufLeave', function(event)
    links.clear(event.buf)
  end)
  -- With the preview gone first, `:quit` in the only file leaves Neovim.
  on('QuitPre', function()
    if vim.api.nvim_get_current_win() == self.source then
      lose(self, self.source)
    end
  end)
  on('WinClosed', vim.schedule_wrap(function(event)
    lose(self, tonumber(event.match))
  end))
  on('BufWipeout', function()
    pane = nil
    vim.api.nvim_del_augroup_by_id(group)
    vim.iter(vim.api.nvim_list_bufs()):each(links.clear)
  end, buffer)
  return self
end

---@param format? string One of `M.formats`. By default, the one chosen last for the buffer, or else its target.
function M.open(format)
  local is_beside = pane and vim.list_contains(vim.api.nvim_tabpage_list_wins(0), pane.window)
  if format and not vim.list_contains(M.formats, format) then
    return vim.notify(('Unknown target "%s": use %s.'):format(format, table.concat(M.formats, ', ')), vim.log.levels.ERROR)
  elseif not is_beside and vim.bo.filetype ~= 'mlir' then
    return vim.notify('Open an MLIR file first.', vim.log.levels.ERROR)
  elseif pane and not is_beside then
    close(pane)
  end
  pane = pane or create()
  if format then
    vim.b[vim.api.nvim_win_get_buf(pane.source)].mlir_lens_format = format
  end
  refresh(pane)
end

---A session restores the preview's window with an empty buffer. This puts a live preview in its place.
function M.restore()
  local placeholder = vim.iter(vim.api.nvim_list_bufs()):find(function(buffer)
    return vim.api.nvim_buf_get_name(buffer) == BUFFER_NAME and not (pane and pane.buffer == buffer)
  end)
  if not placeholder then
    return
  end
  local restored = { buffer = placeholder, window = vim.fn.win_findbuf(placeholder)[1] or -1 }
  local source = sources(restored)[1]
  close(restored)
  if source then
    vim.api.nvim_win_call(source, M.open)
  end
end

return M
