-- The side panel's lines, from what the server said.
local format = require("runside.format")
local keys = require("runside.keys")

local M = {}

---@class runside.Listing
---@field runs table[] Each expanded run has a listing of its children in `listing`.
---@field total integer
---@field indexing boolean
---@field parent? string

local function dim(text)
  return { { text, "RunsideDim" } }
end

local function run_line(run, indent, width)
  local mark, highlight = format.state(run.resume)
  if run.kind == "helper" then
    mark, highlight = "·", "RunsideDim" -- No helper can resume, which is no cause for alarm.
  end
  local arrow = run.children == 0 and " " or run.listing and "▾" or "▸"
  local state = run.kind ~= "helper" and run.resume and run.resume.state
  local status = not vim.list_contains({ "done", "unknown" }, run.status) and run.status
  local about = format.dotted(
    state ~= "ready" and state,
    state ~= "working" and status,
    run.kept and "kept",
    format.moment(run.updatedAt, "%H:%M"),
    run.agent,
    run.branch
  )
  local room = math.max(10, width - #indent - 5)
  return {
    { indent .. arrow .. " ", "RunsideDim" },
    { mark .. " ", highlight },
    { format.title(run, room) },
    below = dim(indent .. "    " .. format.line(about, room)),
    run = run,
  }
end

---@param listing runside.Listing
local function add_runs(lines, listing, indent, width)
  local last_day
  for _, run in ipairs(listing.runs) do
    local day = not listing.parent and format.day(run.updatedAt)
    if day and day ~= last_day then
      vim.list_extend(lines, { {}, { { day, "RunsideHeading" } } })
      last_day = day
    end
    table.insert(lines, run_line(run, indent, width))
    if run.listing then
      add_runs(lines, run.listing, indent .. "  ", width)
    end
  end
  if listing.total > #listing.runs then
    local line = dim(("%s  … %d more"):format(indent, listing.total - #listing.runs))
    table.insert(lines, vim.tbl_extend("error", line, { more = listing }))
  end
end

---@param view {scope: string, query?: string, listing?: runside.Listing, failure?: string}
---@return runside.Line[] lines Those of runs have `run`, and those that extend a listing `more`.
function M.build(view, width)
  local listing = view.listing
  local scope = view.scope == "all" and "All runs" or vim.fs.basename(vim.fn.getcwd(-1, -1))
  local about = format.dotted(
    listing and ("%d run%s"):format(listing.total, listing.total == 1 and "" or "s"),
    view.query and ("“%s”"):format(view.query),
    listing and listing.indexing and "indexing…",
    keys.name("panel", "help") .. " help"
  )
  local lines = { { { format.line(scope), "RunsideHeading" }, { "  " .. about, "RunsideDim" } } }
  if view.failure then
    vim.list_extend(lines, { {}, { { format.line(view.failure), "RunsideBlocked" } } })
  elseif not listing or listing.indexing and listing.total == 0 then
    vim.list_extend(lines, { {}, dim("Looking for runs…") })
  elseif listing.total == 0 then
    local wider = ("Press %s for those of every folder."):format(keys.name("panel", "scope"))
    local hint = view.scope == "all" and ":checkhealth runside says where it looked." or wider
    vim.list_extend(
      lines,
      { {}, { { view.query and "No run matches." or "No runs." } }, dim(hint) }
    )
  else
    add_runs(lines, listing, "", width)
  end
  return lines
end

return M
