-- Compiles the checkout's grammar into the cache once, and highlights with it.

local M = {}

local LANGUAGE = 'mlir_lens'
local here = assert(vim.uv.fs_realpath(debug.getinfo(1, 'S').source:sub(2)))
local grammar = vim.fs.normalize(here .. '/../../../../../tree-sitter-mlir')

---Why there is no parser, for `:checkhealth`.
---@type string?
M.failure = nil
M.loaded = false
---The buffers that wait for the compiler.
---@type integer[]?
local waiting = nil

---@param path string
---@return string
local function read(path)
  return table.concat(vim.fn.readfile(path), '\n')
end

---Named after its sources, so that an update compiles a new one.
---@return string
local function library_path()
  local stamps = {}
  for name in vim.fs.dir(grammar .. '/src') do
    local status = assert(vim.uv.fs_stat(grammar .. '/src/' .. name))
    table.insert(stamps, ('%s %d %d'):format(name, status.size, status.mtime.sec))
  end
  return ('%s/mlir-lens/%s.so'):format(vim.fn.stdpath('cache'), vim.fn.sha256(table.concat(stamps)):sub(1, 16))
end

---@param library string
local function load(library)
  assert(vim.treesitter.language.add(LANGUAGE, { path = library }))
  vim.treesitter.language.register(LANGUAGE, 'mlir')
  for _, name in ipairs({ 'highlights', 'folds', 'indents', 'locals' }) do
    vim.treesitter.query.set(LANGUAGE, name, read(('%s/queries/%s.scm'):format(grammar, name)))
  end
  M.loaded = true
end

---@param library string
---@param done fun()
local function compile(library, done)
  -- Another Neovim must never load a half-written file.
  local draft = ('%s.%d'):format(library, vim.uv.os_getpid())
  vim.fn.mkdir(vim.fs.dirname(library), 'p')
  local command = { 'cc', '-O2', '-shared', '-fPIC', '-I.', 'parser.c', 'scanner.c', '-o', draft }
  vim.system(command, { cwd = grammar .. '/src', text = true }, vim.schedule_wrap(function(result)
    M.failure = result.code ~= 0 and result.stderr or nil
    if not M.failure then
      assert(vim.uv.fs_rename(draft, library))
      done()
    end
  end))
end

local function start_waiting()
  for _, buffer in ipairs(waiting or {}) do
    if vim.api.nvim_buf_is_loaded(buffer) and vim.bo[buffer].filetype == 'mlir' then
      vim.treesitter.start(buffer, LANGUAGE)
    end
  end
end

---Without a parser, the server's semantic tokens still colour the text.
---@param buffer integer
function M.highlight(buffer)
  if M.loaded then
    return vim.treesitter.start(buffer, LANGUAGE)
  elseif waiting then
    return table.insert(waiting, buffer)
  end
  waiting = { buffer }
  local ok, failure = pcall(function()
    local library = library_path()
    local function finish()
      load(library)
      start_waiting()
    end
    if vim.uv.fs_stat(library) then
      finish()
    else
      compile(library, finish)
    end
  end)
  M.failure = not ok and failure or nil
end

return M
