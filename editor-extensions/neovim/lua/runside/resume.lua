-- Showing a verdict with what the run changed, and going from one to an agent in a terminal.
local config = require("runside.config")
local format = require("runside.format")
local server = require("runside.server")
local ui = require("runside.ui")

local M = {}

local function show(run, verdict)
  local mark, highlight = format.state(verdict)
  local lines = {
    { { (" %s %s"):format(mark, format.standing(verdict)), highlight } },
    { { "   " .. format.line(verdict.message) } },
  }
  local function section(items, describe)
    if #items > 0 then
      table.insert(lines, {})
      vim.list_extend(lines, vim.tbl_map(describe, items))
    end
  end
  section(verdict.checks, function(check)
    local sign = check.ok and { " ✓ ", "RunsideReady" } or { " ✗ ", "RunsideBlocked" }
    local name = ("%-12s "):format(format.line(check.name))
    return { sign, { name }, { format.line(check.detail), "RunsideDim" } }
  end)
  section(verdict.warnings, function(warning)
    return { { " ! ", "RunsideRestorable" }, { format.line(warning.message) } }
  end)
  section(verdict.offers, function(offer)
    return { { " → ", "RunsideKey" }, { format.line(offer.message) } }
  end)
  section({ verdict.command }, function(command)
    return { { " $ ", "RunsideKey" }, { format.line(table.concat(command, " ")) } }
  end)
  section(run.commits, function(commit)
    return {
      { ("   %s "):format(commit.sha:sub(1, 8)), "RunsideDim" },
      { format.line(commit.subject) },
    }
  end)
  section(run.files, function(path)
    local inside = run.cwd and vim.fs.relpath(run.cwd, path)
    return { { "   edited ", "RunsideDim" }, { format.line(inside or path) } }
  end)
  ui.float(format.title(run, 60), lines)
end

---Return the ways on from a verdict that is not `ready`, each with its `prepareResume` parameters.
local function ways_on(verdict, wish)
  local ways = {}
  if verdict.state == "restorable" then
    ways[1] = { label = wish.launch and "Restore and resume" or "Restore" }
  end
  for _, offer in ipairs(verdict.offers) do
    table.insert(ways, { label = format.line(offer.message), accept = offer.id })
  end
  if verdict.canFork and wish.launch and #ways == 0 and verdict.state ~= "blocked" then
    ways[1] = { label = "Fork it into a new conversation", fork = true }
  end
  return ways
end

---Return the way that the user takes, or nil. The warnings that it names go into `accepted`.
local function choose(run, verdict, wish, accepted)
  local ways = ways_on(verdict, wish)
  if verdict.state == "ready" or wish.fork and #ways == 1 and ways[1].fork then
    return {}
  elseif #ways == 0 then
    return show(run, verdict)
  end
  local question = { verdict.message }
  for _, warning in ipairs(verdict.warnings) do
    table.insert(question, warning.message)
    accepted[warning.message] = true
  end
  local cancel = { label = "Cancel" }
  table.insert(ways, cancel)
  local way = ui.select(format.line(table.concat(question, " ")), ways, function(way)
    return way.label
  end)
  return way ~= cancel and way or nil
end

local function launch(prepared)
  local buffer = vim.api.nvim_create_buf(true, false)
  vim.api.nvim_open_win(buffer, true, { split = config.options.terminal.split, win = -1 })
  local env = next(prepared.env) and prepared.env or nil
  -- A list, so that no shell reads it.
  vim.fn.jobstart(prepared.command, { term = true, cwd = prepared.cwd, env = env })
  vim.cmd.startinsert()
end

---@param wish {launch?: boolean, fork?: boolean}
local function carry_on(name, wish)
  local run = server.ask("getRun", { run = name })
  local accepted = {}
  local way = choose(run, server.ask("checkResume", { run = run.key }), wish, accepted)
  if not way then
    return
  end
  local params = { run = run.key, accept = way.accept, fork = way.fork or wish.fork }
  local prepared = server.ask("prepareResume", params)
  local notes = {}
  local unseen = vim.tbl_filter(function(warning)
    return not accepted[warning.message]
  end, prepared.warnings)
  for _, warning in ipairs(unseen) do
    if not (wish.launch and warning.confirm) then
      table.insert(notes, format.line(warning.message))
    elseif not ui.confirm(format.line(warning.message), "Resume all the same") then
      return
    end
  end
  if wish.launch then
    launch(prepared)
  else
    local done = prepared.restored and "Restored %s." or "Nothing was missing in %s."
    table.insert(notes, 1, done:format(format.line(prepared.cwd)))
  end
  if #notes > 0 then
    ui.notify(table.concat(notes, " "))
  end
end

function M.check(name)
  local run = server.ask("getRun", { run = name })
  show(run, server.ask("checkResume", { run = run.key }))
end

function M.resume(name)
  carry_on(name, { launch = true })
end

function M.fork(name)
  carry_on(name, { launch = true, fork = true })
end

function M.restore(name)
  carry_on(name, {})
end

return M
