-- Lists to choose from, through `vim.ui.select`, so that they look like the user's other pickers.
local format = require("runside.format")
local server = require("runside.server")
local task = require("runside.task")
local ui = require("runside.ui")

local M = {}

local MAX_RUNS = 200

---Return the key of the run that the user picks, or nil.
function M.run(prompt)
  local page = server.ask("listRuns", { limit = MAX_RUNS })
  while page.indexing and page.total == 0 do
    task.sleep(100)
    page = server.ask("listRuns", { limit = MAX_RUNS })
  end
  if page.total == 0 then
    return ui.notify("No runs in this workspace. :checkhealth runside says where it looked.")
  end
  local run = ui.select(prompt, page.runs, function(run)
    local about = format.dotted(run.agent, run.branch, format.ago(run.updatedAt))
    return ("%s %s  (%s)"):format(format.state(run.resume), format.title(run, 60), about)
  end)
  return run and run.key
end

---Let the user pick a hit, and open the transcript at its entry.
---@param gist fun(hit: table): string
function M.hit(prompt, hits, gist)
  local hit = ui.select(prompt, hits, function(hit)
    local about = format.dotted(format.title(hit.run, 30), format.ago(hit.time))
    return ("%s  (%s)"):format(format.line(gist(hit), 120), about)
  end)
  if hit then
    require("runside.transcript").open(hit.run.key, hit.entry)
  end
end

---With a bang, tool output is searched too.
function M.search(query, call)
  query = query or ui.input({ prompt = "Search runs: " })
  if not query or query == "" then
    return
  end
  local deep = call and call.bang
  local scope = require("runside.panel").scope()
  local found = server.ask("search", { query = query, deep = deep, scope = scope })
  local caveat = found.indexing and " (still indexing)" or ""
  if #found.hits == 0 then
    local hint = deep and "" or " :Runside! search also looks in tool output."
    return ui.notify(("Nothing found%s.%s"):format(caveat, hint))
  end
  M.hit(("Hits for “%s”%s"):format(query, caveat), found.hits, function(hit)
    return hit.snippet
  end)
end

return M
