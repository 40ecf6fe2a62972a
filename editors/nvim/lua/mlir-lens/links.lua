-- Marks the source and the output lines that belong together.

local M = {}

---@class mlir_lens.Link
---@field source lsp.Range
---@field output { start: integer, end: integer }

local namespace = vim.api.nvim_create_namespace('mlir-lens.links')
vim.api.nvim_set_hl(0, 'MlirLensLink', { link = 'LspReferenceText', default = true })

---@param buffer integer
function M.clear(buffer)
  if vim.api.nvim_buf_is_valid(buffer) then
    vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  end
end

---@param window integer
---@param lines integer[]
---@param follows boolean
local function mark(window, lines, follows)
  local buffer = vim.api.nvim_win_get_buf(window)
  M.clear(buffer)
  for index, line in ipairs(lines) do
    if line < vim.api.nvim_buf_line_count(buffer) then
      vim.api.nvim_buf_set_extmark(buffer, namespace, line, 0, { line_hl_group = 'MlirLensLink' })
      if follows and index == 1 then
        vim.api.nvim_win_set_cursor(window, { line + 1, 0 })
      end
    end
  end
end

---The lines that stand for `op`, or if there are none, those that it is folded into.
---@param preview mlir_lens.Preview
---@param op mlir_lens.Link
---@return integer[]
local function get_output_lines(preview, op)
  local owned, folded = {}, {}
  for index, link in ipairs(preview.sourceMap) do
    if vim.deep_equal(link.source, op.source) then
      for line = link.output.start, link.output['end'] - 1 do
        table.insert(preview.lineOwners[line + 1] == index - 1 and owned or folded, line)
      end
    end
  end
  return #owned > 0 and owned or folded
end

---Follows the cursor of whichever of the two windows is current.
---@param preview? mlir_lens.Preview
---@param source integer
---@param output integer
function M.show(preview, source, output)
  local output_leads = vim.api.nvim_get_current_win() == output
  local line = vim.api.nvim_win_get_cursor(output_leads and output or source)[1] - 1
  local map = preview and preview.sourceMap or {}
  local op ---@type mlir_lens.Link?
  if output_leads then
    local owner = preview and preview.lineOwners and preview.lineOwners[line + 1]
    op = type(owner) == 'number' and map[owner + 1] or nil
  else
    -- The map is sorted by source, so the last range that matches is the innermost op.
    op = vim.iter(map):rfind(function(link)
      return link.source.start.line <= line and line <= link.source['end'].line
    end)
  end
  local lines = preview and op and get_output_lines(preview, op) or {}
  mark(source, op and { op.source.start.line } or {}, output_leads)
  mark(output, lines, not output_leads)
end

return M
