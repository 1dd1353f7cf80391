-- Transcripts as `runside://<key>` buffers, which follow their runs.
local layout = require("runside.transcript.layout")
local server = require("runside.server")
local store = require("runside.transcript.store")
local targets = require("runside.transcript.target")
local task = require("runside.task")
local ui = require("runside.ui")
local windows = require("runside.transcript.windows")

local M = {}

local SCHEME = "runside://"
local SETTLE_MS = 50
local MAX_PARSED_LINES = 30000

local match_namespace = vim.api.nvim_create_namespace("runside.match")

---@class runside.View: runside.Transcript
---@field header string[]
---@field body runside.Body
---@field update fun()
---@field target? runside.Target Where to move once that entry has been fetched.

---@type table<integer, runside.View>
local views = {}

---Return the current buffer's view, and the entry under the cursor.
function M.at_cursor()
  local view = views[vim.api.nvim_get_current_buf()]
  return view, view and view.body.entries[vim.fn.line(".") - #view.header]
end

---Replace only the lines that differ, so that cursors, marks and open folds stay.
local function splice(buffer, offset, old, new)
  local shorter, head, tail = math.min(#old, #new), 0, 0
  while head < shorter and old[head + 1] == new[head + 1] do
    head = head + 1
  end
  while head + tail < shorter and old[#old - tail] == new[#new - tail] do
    tail = tail + 1
  end
  if head < math.max(#old, #new) then
    local lines = vim.list_slice(new, head + 1, #new - tail)
    ui.set_lines(buffer, offset + head, offset + #old - tail, lines)
  end
end

---Note the entry and line that the current window's cursor is at, unless it is following the run.
local function place_in(view)
  local row = vim.fn.line(".")
  if #view.body.lines > 0 and math.max(row, vim.fn.foldclosedend(".")) == vim.fn.line("$") then
    return nil
  end
  local entry = view.body.entries[row - #view.header]
  return {
    index = entry and entry.index,
    offset = entry and row - #view.header - view.body.starts[entry.index],
    is_open = vim.fn.foldclosed(".") == -1,
    saved = vim.fn.winsaveview(),
  }
end

---A late result or a rewind moves lines, and a rewind also folds them.
local function return_to(view, place)
  if not place then
    return vim.fn.cursor(vim.fn.line("$"), 1)
  end
  local start, saved = view.body.starts[place.index], place.saved
  if start then
    local row = #view.header + start + place.offset
    saved.lnum, saved.topline = row, math.max(1, saved.topline + row - saved.lnum)
    vim.fn.cursor(row, 1)
    if place.is_open and vim.fn.foldclosed(".") ~= -1 then
      vim.cmd("silent! normal! zv")
    end
    vim.fn.winrestview(saved)
  end
end

local function draw(buffer, view)
  local header, body, places = view.header, view.body, {}
  local shown_in = vim.fn.win_findbuf(buffer)
  for _, window in ipairs(shown_in) do
    vim.api.nvim_win_call(window, function()
      places[window] = place_in(view)
    end)
  end

  view.header = layout.header(view)
  splice(buffer, 0, header, view.header)
  view.body = layout.body(view.entries)
  if #view.body.lines > MAX_PARSED_LINES and vim.b[buffer].ts_highlight then
    vim.treesitter.stop(buffer)
  end
  splice(buffer, #view.header, body.lines, view.body.lines)
  ui.highlight(buffer, #view.header, view.body.highlights)

  for _, window in ipairs(shown_in) do
    vim.api.nvim_win_call(window, function()
      return_to(view, places[window])
    end)
  end
end

local function reveal(buffer, view)
  local target, window = view.target, vim.fn.bufwinid(buffer)
  local start = target and view.body.starts[target.index]
  if not start or window == -1 then
    return
  end
  local found, entry = targets.find(view.body, target), view.body.entries[start]
  -- The part that was cut off may hold the only match, or a better one.
  local may_be_hidden = entry.clipped or not found and store.is_partial(entry)
  if (target.match or target.code) and may_be_hidden and not view.whole[target.index] then
    view.whole[target.index] = true
    return view.update()
  end
  view.target = nil
  vim.api.nvim_buf_clear_namespace(buffer, match_namespace, 0, -1)
  vim.api.nvim_win_call(window, function()
    vim.cmd.normal({ ("%dGzvzz"):format(#view.header + start), bang = true })
    if found then
      local row = #view.header + start + found.line - 1
      local mark = { end_col = found.to, hl_group = "RunsideMatch", priority = 5000 }
      vim.api.nvim_buf_set_extmark(buffer, match_namespace, row - 1, found.from, mark)
      if row >= vim.fn.line("w$") or found.to > vim.fn.winwidth(0) then
        vim.api.nvim_win_set_cursor(0, { row, found.from })
        vim.cmd.normal({ "zvzz", bang = true })
      end
    end
  end)
  if target.note then
    task.sleep(SETTLE_MS) -- A card closes when the cursor moves, and that event is still to come.
    if vim.api.nvim_get_current_win() == window then
      ui.card(target.note, { anchor_bias = "above", border = "rounded" })
    end
  end
end

---Move to an entry, fetching back to it if need be.
---@param target runside.Target
function M.go_to(view, target)
  view.target = target
  view.wanted = math.min(view.wanted or target.index, target.index)
  view.update()
end

---Show a run's transcript in the current window.
---@param key string
---@param target? runside.Target
function M.open(key, target)
  local view = views[ui.edit(SCHEME .. key)]
  if target then
    M.go_to(view, target)
  end
end

---The same, in a window that leaves the code in sight.
function M.open_beside(key, target)
  windows.go_beside()
  M.open(key, target)
end

---Return a buffer name that leads to an entry, for the quickfix list.
---
---An item cannot give a line number, since that is unknown until the transcript has been fetched.
---@param target runside.Target
function M.link(key, target)
  -- A buffer's name has a limit, and a few words are enough to tell the place.
  local start = (target.passage or ""):sub(1, 60)
  local match, passage = vim.text.hexencode(target.match or ""), vim.text.hexencode(start)
  return ("%s%s?entry=%d&match=%s&passage=%s"):format(SCHEME, key, target.index, match, passage)
end

---Give back the window that a link's buffer took, and open the transcript that it leads to.
local function follow_link(buffer, key, target)
  ui.make_inert(buffer)
  vim.bo[buffer].bufhidden, vim.bo[buffer].buflisted = "unload", false
  vim.schedule(function()
    if vim.api.nvim_get_current_buf() ~= buffer then
      return -- It was loaded for a preview.
    end
    local before = vim.fn.bufnr("#")
    if vim.fn.buflisted(before) == 1 and vim.bo[before].buftype ~= "quickfix" then
      vim.cmd("keepjumps buffer #")
    elseif not (windows.has_other_transcript() and pcall(vim.cmd.close)) then
      return task.run(M.open, key, target)
    end
    task.run(M.open_beside, key, target)
  end)
end

---Return the key of the current buffer's run, if it is a transcript.
function M.current()
  local view = M.at_cursor()
  return view and (view.run and view.run.key or view.name)
end

---Fill a buffer, for `BufReadCmd`.
function M.read(buffer)
  local name = vim.api.nvim_buf_get_name(buffer):sub(#SCHEME + 1)
  local key, index, match, passage = name:match("^(.+)%?entry=(%d+)&match=(%x*)&passage=(%x*)$")
  if key then
    match = match ~= "" and vim.text.hexdecode(match) or nil
    passage = vim.text.hexdecode(passage)
    return follow_link(buffer, key, { index = tonumber(index), match = match, passage = passage })
  end
  local view = { name = name, entries = {}, first = 0, whole = {}, problems = {} }
  view.header, view.body = layout.header(view), layout.body({})
  view.update = task.serial(function()
    local ok, failure = pcall(store.fetch, view)
    view.failure = not ok and (failure.message or failure) or nil
    if views[buffer] == view then
      draw(buffer, view)
      reveal(buffer, view)
    end
  end)
  views[buffer] = view
  ui.make_inert(buffer)
  ui.set_lines(buffer, 0, -1, view.header)
  vim.bo[buffer].filetype = "markdown"
  local actions = require("runside.transcript.actions")
  require("runside.keys").bind(buffer, "transcript", actions, M.current)
  -- Opening a fold fires no event of its own.
  local fitting = vim.api.nvim_create_autocmd({ "CursorMoved", "SafeState" }, {
    buffer = buffer,
    callback = function()
      windows.fit(view.body.code_widths[vim.fn.line(".") - #view.header])
    end,
  })
  vim.api.nvim_create_autocmd("BufUnload", {
    buffer = buffer,
    once = true,
    callback = function()
      views[buffer] = nil
      vim.api.nvim_del_autocmd(fitting)
    end,
  })
  view.update()
end

---Set a window up, for `BufWinEnter`. A transcript that was hidden catches up here.
function M.entered(buffer)
  windows.set_options()
  if views[buffer] and views[buffer].run then
    views[buffer].update()
  end
end

function M.fold_level()
  local view = views[vim.api.nvim_get_current_buf()]
  return view and view.body.levels[vim.v.lnum - #view.header] or "0"
end

server.listen(function(keys)
  for buffer, view in pairs(views) do
    local run = view.run
    local concerned = not (keys and run)
      or vim.list_contains(keys, run.key)
      or vim.list_contains(keys, run.link and run.link.key)
    if concerned and #vim.fn.win_findbuf(buffer) > 0 then
      view.update()
    end
  end
end)

return M
