-- Cards for run IDs. A log is synced to the server; a terminal or a huge log sends one line.
local server = require("runside.server")
local task = require("runside.task")
local ui = require("runside.ui")

local M = {}

local MAX_SYNCED_BYTES = 20 * 1024 * 1024
local REACH = 512

---Return the text around the cursor, and the cursor's byte within it.
local function surroundings()
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  local line = vim.fn.getline(row)
  if vim.bo.buftype == "terminal" then
    -- A terminal breaks a long line into several, even in the middle of an ID.
    local width = vim.api.nvim_win_get_width(0) - vim.fn.getwininfo(vim.fn.win_getid())[1].textoff
    local above = vim.fn.getline(row - 1)
    if vim.fn.strdisplaywidth(line) == width then
      line = line .. vim.fn.getline(row + 1)
    end
    if vim.fn.strdisplaywidth(above) == width then
      line, column = above .. line, #above + column
    end
  end
  local left = math.max(0, column - REACH)
  return line:sub(left + 1, column + REACH), column - left + 1
end

local function covers(text, at, id)
  local start = text:find(id, math.max(1, at - #id + 1), true)
  return start and start <= at
end

function M.show()
  local buffer = vim.api.nvim_get_current_buf()
  local text, at = surroundings()
  local cards = {}
  for _, match in ipairs(server.ask("findRuns", { text = text }).matches) do
    if covers(text, at, match.text) then
      table.insert(cards, match.card)
    end
  end
  if #cards == 0 then
    ui.notify("No run ID under the cursor.")
  elseif buffer == vim.api.nvim_get_current_buf() then
    ui.card(table.concat(cards, "\n\n---\n\n"))
  end
end

---Make `K` show the card, unless the user has another use for it.
function M.map_key(buffer)
  if vim.api.nvim_buf_call(buffer, function()
    return vim.fn.maparg("K", "n")
  end) == "" then
    local desc = require("runside.actions").hover.desc
    vim.keymap.set("n", "K", "<Cmd>Runside hover<CR>", { buffer = buffer, desc = desc })
  end
end

function M.enable_in_log(buffer)
  local bytes = vim.api.nvim_buf_get_offset(buffer, vim.api.nvim_buf_line_count(buffer))
  if bytes > MAX_SYNCED_BYTES then
    M.map_key(buffer)
  else
    -- Opening a log is no request for runside, so a missing server is not reported here.
    task.run(pcall, server.attach, buffer)
  end
end

return M
