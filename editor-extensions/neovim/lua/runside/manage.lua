-- The small things done to one run, which `name` gives by key, ID or prefix.
local format = require("runside.format")
local server = require("runside.server")
local ui = require("runside.ui")

local M = {}

function M.open(name)
  require("runside.transcript").open(server.ask("getRun", { run = name }).key)
end

function M.keep(name)
  local kept = server.ask("keepRun", { run = name })
  ui.notify(("Kept “%s” (%d kB)."):format(format.title(kept, 40), math.ceil(kept.bytes / 1024)))
end

function M.forget(name)
  local run = server.ask("getRun", { run = name })
  local key = run.link and run.link.key or run.key -- What a session keeps is its conversation.
  for _, kept in ipairs(server.ask("listKept").runs) do
    local is_last = kept.key == key and kept.originalGone
    if is_last and not ui.confirm("The agent has deleted its own copy.", "Delete the last one") then
      return
    end
  end
  server.ask("forgetRun", { run = run.key })
  ui.notify(("“%s” is no longer kept."):format(format.title(run, 40)))
end

---With a bang, secrets are left in.
function M.export(name, call)
  local params = { run = name, redact = not (call and call.bang) }
  params.format = ui.select("Export as", { "markdown", "html", "json", "native" })
  local typed = params.format
    and ui.input({ prompt = "File or folder: ", default = vim.fn.getcwd(), completion = "file" })
  if not typed or typed == "" then
    return
  end
  params.destination = vim.fs.abspath(typed)
  local ok, outcome = pcall(server.ask, "exportRun", params)
  if not ok then
    if vim.tbl_get(outcome, "data", "reason") ~= "exists" then
      error(outcome)
    elseif not ui.confirm(format.line(outcome.message), "Overwrite") then
      return
    end
    params.overwrite = true
    outcome = server.ask("exportRun", params)
  end
  ui.notify("Wrote " .. vim.fn.fnamemodify(outcome.path, ":~:."))
end

function M.folder(name)
  local folder = server.ask("getRun", { run = name }).cwd
  if not folder then
    error({ message = "This run recorded no folder." })
  elseif vim.fn.isdirectory(folder) == 0 then
    error({ message = format.line(folder) .. " is gone. :Runside restore may bring it back." })
  end
  vim.cmd.tabnew()
  vim.bo.bufhidden = "wipe"
  vim.cmd.tcd({ vim.fn.fnameescape(folder) })
  ui.edit(folder)
end

function M.yank(name)
  local id = server.ask("getRun", { run = name }).id
  vim.fn.setreg('"', id)
  if vim.fn.has("clipboard") == 1 then
    vim.fn.setreg("+", id)
  end
  ui.notify("Copied " .. format.line(id))
end

return M
