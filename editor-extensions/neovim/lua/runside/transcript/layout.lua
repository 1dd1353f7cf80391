-- A transcript's lines and folds. Folds follow the entries, so no text in one can forge them.
local format = require("runside.format")
local keys = require("runside.keys")

local M = {}

local DIFF_HIGHLIGHTS = { ["+"] = "RunsideAdded", ["-"] = "RunsideRemoved", ["@"] = "RunsideDim" }

local function fact(lines, label, value)
  if value and value ~= "" then
    table.insert(lines, ("- **%s:** %s"):format(format.markdown(label), format.markdown(value)))
  end
end

---@param transcript runside.Transcript
---@return string[]
function M.header(transcript)
  local run = transcript.run
  if not run then
    return { format.line(transcript.failure or "Reading…") }
  end
  local lines = { "# " .. format.markdown(format.title(run)), "" }
  local tokens = run.tokens and ("%d in, %d out"):format(run.tokens.input, run.tokens.output)
  fact(lines, "ID", run.id)
  fact(lines, "Agent", format.dotted(run.agent, run.model))
  fact(lines, "Status", format.dotted(run.status, format.moment(run.updatedAt)))
  fact(lines, "Folder", format.dotted(run.cwd, run.branch))
  fact(lines, "Tokens", format.dotted(tokens, run.costUsd and ("$%.2f"):format(run.costUsd)))
  for label, value in vim.spairs(run.details) do
    fact(lines, label, value)
  end
  fact(lines, "Resume", run.resume and format.dotted(run.resume.state, run.resume.message))
  for _, problem in ipairs(transcript.problems) do
    local place = problem.path .. (problem.line and ":" .. problem.line + 1 or "")
    fact(lines, "Not read", ("%s: %s"):format(place, problem.message))
  end
  fact(lines, "Out of date", transcript.failure)
  if transcript.first > 0 then
    local hint = "*%d earlier entries. Press `%s` here for more of them.*"
    vim.list_extend(lines, { "", hint:format(transcript.first, keys.name("transcript", "follow")) })
  end
  return lines
end

local function hint(entry)
  if entry.child then
    return ("*Press `%s` to open the run that this leads to.*"):format(
      keys.name("transcript", "follow")
    )
  elseif entry.clipped then
    return ("*Press `%s` to show all.*"):format(keys.name("transcript", "whole"))
  end
end

local function heading_highlight(entry)
  if entry.kind == "prompt" then
    return "RunsidePrompt"
  elseif entry.kind ~= "reply" then
    return entry.tool and entry.tool.failed and "RunsideFailed" or "RunsideStep"
  end
end

---Colour the diffs from line `first` on. Neovim comes with no parser for them.
local function colour_diffs(body, first)
  local closing, language
  for number = first, #body.lines do
    local line = body.lines[number]
    if not closing then
      closing, language = line:match("^( *```+)(.*)")
    elseif line == closing then
      closing = nil
    elseif language == "diff" then
      body.highlights[number] = DIFF_HIGHLIGHTS[line:sub(1, 1)]
    end
  end
end

---@class runside.Body
---@field lines string[]
---@field levels string[] For each line, its value of 'foldexpr'.
---@field entries table[] For each line, its entry.
---@field highlights table<integer, string> For some lines, a highlight group.
---@field starts table<integer, integer> For each entry's index, the line of its heading.

---A turn is a fold of level 1, and each step of the work within it one of level 2.
---@return runside.Body
function M.body(entries)
  local body = { lines = {}, levels = {}, entries = {}, highlights = {}, starts = {} }
  local function add(line, level, entry)
    local number = #body.lines + 1
    body.lines[number], body.levels[number], body.entries[number] = line, level, entry
  end
  local previous, was_step = nil, false
  for _, entry in ipairs(entries) do
    local is_step = entry.kind ~= "prompt" and entry.kind ~= "reply"
    local level = is_step and "2" or "1"
    -- The blank line between two steps folds away with the first.
    add("", was_step and is_step and "2" or previous and "1" or "0", previous)
    local start = #body.lines + 1
    body.starts[entry.index], body.highlights[start] = start, heading_highlight(entry)
    local opening = entry.kind ~= "reply" and ">" .. level
    local text = vim.trim(entry.markdown) .. (hint(entry) and "\n" .. hint(entry) or "")
    for line in vim.gsplit(text, "\n", { plain = true }) do
      add(line, opening or level, entry)
      opening = nil
    end
    colour_diffs(body, start)
    previous, was_step = entry, is_step
  end
  return body
end

return M
