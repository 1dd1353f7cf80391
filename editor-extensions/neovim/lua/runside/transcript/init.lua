-- Transcripts as `runside://<key>` buffers, which follow their runs.
local layout = require("runside.transcript.layout")
local server = require("runside.server")
local store = require("runside.transcript.store")
local task = require("runside.task")
local ui = require("runside.ui")

local M = {}

local SCHEME = "runside://"
local SETTLE_MS = 50
local MAX_PARSED_LINES = 30000

---@class runside.View: runside.Transcript
---@field header string[]
---@field body runside.Body
---@field update fun()
---@field target? {index: integer, note?: string} The entry to move to once it is there.

---@type table<integer, runside.View>
local views = {}

local function here()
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

local function draw(buffer, view)
  local header, body = view.header, view.body
  local following = vim.tbl_filter(function(window)
    return #body.lines > 0
      and vim.api.nvim_win_call(window, function()
        return math.max(vim.fn.line("."), vim.fn.foldclosedend(".")) == vim.fn.line("$")
      end)
  end, vim.fn.win_findbuf(buffer))

  view.header = layout.header(view)
  splice(buffer, 0, header, view.header)
  view.body = layout.body(view.entries)
  if #view.body.lines > MAX_PARSED_LINES and vim.b[buffer].ts_highlight then
    vim.treesitter.stop(buffer)
  end
  splice(buffer, #view.header, body.lines, view.body.lines)
  ui.colour_lines(buffer, #view.header, view.body.highlights)

  for _, window in ipairs(following) do
    vim.api.nvim_win_set_cursor(window, { #view.header + #view.body.lines, 0 })
  end
end

local function reveal(buffer, view)
  local target, window = view.target, vim.fn.bufwinid(buffer)
  local start = target and view.body.starts[target.index]
  if not start or window == -1 then
    return
  end
  view.target = nil
  vim.api.nvim_win_call(window, function()
    vim.cmd.normal({ ("%dGzvzz"):format(#view.header + start), bang = true })
  end)
  if target.note then
    task.sleep(SETTLE_MS) -- A card closes when the cursor moves, and that event is still to come.
    if vim.api.nvim_get_current_win() == window then
      ui.card(target.note, { anchor_bias = "above", border = "rounded" })
    end
  end
end

local function go_to(view, index, note)
  view.target = { index = index, note = note }
  view.wanted = math.min(view.wanted or index, index)
  view.update()
end

local function move_to_prompt(step)
  local view = here()
  local cursor = vim.fn.line(".") - #view.header
  for line = math.max(cursor + step, step), step > 0 and #view.body.lines or 1, step do
    if view.body.levels[line] == ">1" then
      return vim.cmd.normal({ ("%dG"):format(line + #view.header), bang = true })
    end
  end
end

local ACTIONS = {
  follow = {
    desc = "Open this fold, the run that it leads to, or earlier entries",
    run = function()
      local view, entry = here()
      if entry and entry.child then
        M.open(entry.child)
      elseif entry then
        vim.cmd.normal({ "za", bang = true })
      elseif view.first > 0 then
        view.wanted = math.max(0, view.first - store.WINDOW)
        go_to(view, view.first - 1)
      end
    end,
  },
  whole = {
    desc = "Show all of a clipped entry",
    run = function()
      local view, entry = here()
      if entry and entry.clipped then
        view.whole[entry.index] = true
        go_to(view, entry.index)
      end
    end,
  },
  file = {
    desc = "Open the file that this entry edited",
    run = function()
      local _, entry = here()
      local edits = entry and entry.tool and entry.tool.edits or {}
      local paths = vim.tbl_map(function(edit)
        return edit.path
      end, edits)
      local path = #paths > 1 and ui.select("Open", paths) or #paths == 1 and paths[1]
      if #paths == 0 then
        ui.notify("This entry edited no file.")
      elseif path and vim.fn.filereadable(path) == 0 then
        ui.notify(require("runside.format").line(path) .. " is gone.")
      elseif path then
        ui.edit(path)
      end
    end,
  },
  next_prompt = {
    desc = "Go to the next prompt",
    run = function()
      move_to_prompt(1)
    end,
  },
  previous_prompt = {
    desc = "Go to the previous prompt",
    run = function()
      move_to_prompt(-1)
    end,
  },
  close = {
    desc = "Close the transcript",
    run = function()
      local buffer, before = vim.api.nvim_get_current_buf(), vim.fn.bufnr("#")
      local has_before = before ~= buffer and vim.fn.buflisted(before) == 1
      vim.cmd(has_before and "buffer #" or "enew")
      vim.api.nvim_buf_delete(buffer, {})
    end,
  },
}

---Show a run's transcript, at one of its entries if that is given.
---@param key string
---@param index? integer
---@param note? string Markdown to show beside that entry.
function M.open(key, index, note)
  local view = views[ui.edit(SCHEME .. key)]
  if index then
    go_to(view, index, note)
  end
end

---Return the key of the current buffer's run, if it is a transcript.
function M.current()
  local view = here()
  return view and (view.run and view.run.key or view.name)
end

---Fill a buffer, for `BufReadCmd`.
function M.read(buffer)
  local name = vim.api.nvim_buf_get_name(buffer):sub(#SCHEME + 1)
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
  require("runside.keys").bind(buffer, "transcript", ACTIONS, M.current)
  vim.api.nvim_create_autocmd("BufUnload", {
    buffer = buffer,
    once = true,
    callback = function()
      views[buffer] = nil
    end,
  })
  view.update()
end

---Set a window up, for `BufWinEnter`. A transcript that was hidden catches up here.
function M.entered(buffer)
  ui.set_window_options(0, {
    breakindent = true,
    conceallevel = 2,
    fillchars = "fold: ," .. vim.go.fillchars:gsub("fold:[^,]*,?", ""),
    foldenable = true,
    foldexpr = "v:lua.require'runside.transcript'.fold_level()",
    foldlevel = 1,
    foldmethod = "expr",
    foldtext = "",
    linebreak = true,
    spell = false,
    wrap = true,
  })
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
