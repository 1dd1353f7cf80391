-- What a user does and sees. test_neovim.py makes the runs, and gives each journey its facts.
local user = ...
local journeys = {}

local function append(path, text)
  local file = assert(io.open(path, "ab"))
  file:write(text)
  file:close()
end

local function wait_for_attachment(buffer, other_than)
  local client
  user.wait("an attached server", function()
    client = vim.lsp.get_clients({ bufnr = buffer })[1]
    return client ~= nil and client ~= other_than
  end)
  return client
end

function journeys.browse_and_read(facts)
  require("runside").setup({ keys = { panel = { l = "expand", x = false } } })
  vim.cmd("Runside")
  local panel = vim.api.nvim_get_current_win()
  user.is_on("▸ ● Fix the cart")
  assert(not user.text():find("Elsewhere") and vim.fn.maparg("x", "n") == "")
  user.press("g?")
  user.sees("l      Show or hide its sessions")
  user.press("ql")
  user.sees("Survey the tests")
  user.press("a")
  user.sees("Elsewhere")
  user.press("i")
  user.answers("cart")
  user.no_longer_sees("Elsewhere")

  user.press("<CR>")
  user.goes_to("the output of ls")
  assert(vim.bo.filetype == "markdown" and vim.fn.bufname():match("^runside://"))
  assert(vim.fn.getline(vim.fn.foldclosed(".")):match("^### Bash"))
  user.press("a")
  user.sees("the end of the output")
  assert(vim.fn.foldclosed(".") == -1)
  user.goes_to("It adds up")
  assert(vim.fn.foldclosed(".") == -1)
  user.press("[[")
  user.is_on("## Prompt")

  user.press("G")
  append(facts.path, facts.more)
  user.is_on("One more thing")
  append(facts.new_path, facts.new)
  user.sees("Empty the cart", vim.api.nvim_win_get_buf(panel))

  user.goes_to("### Agent")
  user.press("<CR>")
  user.sees("# Survey the tests")
  user.press("q")
  user.sees("It adds up")
  assert(vim.deep_equal(vim.fn.getcompletion("Runside res", "cmdline"), {
    "restart",
    "restore",
    "resume",
  }))
  assert(vim.list_contains(vim.fn.getcompletion("Runside open ", "cmdline"), facts.id))
end

function journeys.page_and_change_folder(facts)
  vim.cmd("Runside")
  user.goes_to("… 5 more")
  user.press("<CR>")
  user.sees("Task 0.")
  vim.cmd.cd(facts.empty)
  user.sees("No runs.")
end

function journeys.attention(facts)
  local function status_is(text)
    user.wait(text, function()
      return require("runside").status() == text
    end)
  end
  status_is("1 busy")
  vim.cmd("Runside")
  user.is_on("Asks later")
  user.goes_to("Stays put")

  vim.fn.writefile({ facts.waiting }, facts.note)
  user.is_told("“Asks later” (claude-code) is waiting for an answer.")
  status_is("1 waiting")
  user.sees("Needs you  1\n  ! Asks later")
  append(facts.path, facts.more)
  user.wait("the grown run above the other", function()
    return user.text():find("Grows") < user.text():find("Stays put")
  end)
  assert(vim.api.nvim_get_current_line():find("Stays put"))

  user.press("C")
  user.answers("Mine")
  user.is_on("Mine")
  user.press("P")
  user.sees("Pinned  1\n  ● Mine")
  user.press("X")
  user.no_longer_sees("Mine")
  user.press("g.")
  user.goes_to("Mine")
  user.press("X")
  user.sees("No hidden runs.")
end

function journeys.search_a_long_run(facts)
  vim.cmd("Runside open " .. facts.id:sub(1, 8))
  user.sees("Step 4199.")
  user.goes_to("2201 earlier entries")
  user.press("<CR>")
  user.sees("*201 earlier entries")
  assert(vim.fn.getline(vim.fn.line(".") + 2) == "Step 2199.")
  vim.cmd("Runside search aardvark")
  user.answers("aardvark")
  user.is_on("## Prompt")
  assert(vim.fn.getline(vim.fn.line(".") + 2) == "Feed the aardvark")
  vim.cmd("Runside search zebra")
  user.is_told("Nothing found")
end

function journeys.hover(facts)
  vim.cmd.edit(facts.log)
  wait_for_attachment(0)
  user.goes_to(facts.id)
  user.press("K")
  user.sees_card("Fix the cart")
  user.press("<C-]>")
  user.sees("# Fix the cart")

  vim.cmd.enew()
  local padding = ("."):rep(vim.o.columns - 10)
  vim.fn.jobstart({ "/bin/echo", padding .. " " .. facts.id }, { term = true })
  user.goes_to(facts.id:sub(-12))
  user.press("K")
  user.sees_card("Fix the cart")
  user.press("gg0K")
  user.is_told("No run ID")
end

function journeys.restore_and_resume(facts)
  vim.cmd("Runside check")
  user.answers("Fix the cart")
  user.sees("restorable (worktree-gone)")
  user.press("q")
  vim.cmd("Runside resume latest")
  user.answers("Cancel")
  vim.cmd("Runside folder latest")
  assert(user.answers("Cancel").prompt:find("ncommitted"))
  vim.cmd("Runside resume latest")
  user.answers("Restore and resume")
  user.sees("agent started")
  assert(vim.bo.buftype == "terminal")
  vim.cmd("Runside folder latest")
  user.wait("the worktree", function()
    return vim.fn.getcwd() == facts.tree
  end)
end

function journeys.take_an_offer()
  vim.cmd("Runside restore latest")
  assert(user.answers("origin/cart").prompt:find("cart"))
  assert(user.answers("Go ahead").prompt:find("ncommitted"))
  user.is_told("Restored")
end

function journeys.cancel_after_an_offer()
  vim.cmd("Runside resume latest")
  user.answers("archive")
  assert(user.answers("Cancel").prompt:find("older"))
  vim.cmd("Runside check latest")
  user.sees("blocked (archived)")
end

function journeys.open_without_the_agent(facts)
  vim.cmd("Runside folder latest")
  user.answers("Restore and open")
  user.wait("the worktree", function()
    return vim.fn.getcwd() == facts.tree
  end)
end

function journeys.fork_a_live_run()
  vim.cmd("Runside resume latest")
  user.answers("Fork")
  user.sees("agent started")
end

function journeys.keep_and_export(facts)
  vim.cmd("Runside keep latest")
  user.is_told("Kept “Fix the cart”")
  vim.cmd("Runside export latest")
  user.answers("html")
  user.answers(facts.destination)
  user.answers("Overwrite")
  user.is_told("Wrote")
  vim.cmd("Runside yank latest")
  user.is_told("Copied")
  assert(vim.fn.getreg('"') == facts.id)
  os.remove(facts.path)
  vim.cmd("Runside check " .. facts.id)
  user.sees("restorable")
  vim.cmd("Runside forget " .. facts.id)
  assert(user.answers("Delete it for good").prompt:find("last copy"))
  user.is_told("no longer kept")
end

function journeys.deleted_while_open(facts)
  vim.cmd("Runside open latest")
  user.sees("It can be resumed")
  os.remove(facts.path)
  user.sees("This run is no longer there.")
  user.no_longer_sees("It can be resumed")
  user.sees("It adds up.")
  vim.cmd("Runside pin")
  user.is_told("This run is no longer there.")
  vim.cmd.edit()
  user.no_longer_sees("It adds up.")
  user.sees("This run is no longer there.")
end

function journeys.why(facts)
  require("runside").setup({ hover = { code = true } })
  vim.cmd.edit(facts.file)
  user.press("Oimport my_own_module<Esc>")
  vim.cmd("Runside why")
  user.is_told("No run is known")
  user.goes_to("TAX_RATE")
  vim.api.nvim_exec_autocmds("CursorHold", {})
  user.sees_card("Add the tax")
  vim.cmd("Runside why")
  user.is_on("### Write")
  user.sees_card("This edit")
  assert(#vim.fn.win_findbuf(vim.fn.bufnr(facts.file)) == 1 and vim.fn.winnr("$") == 2)
  assert(vim.fn.foldclosed(".") == -1)
  user.press("gggf")
  user.is_told("edited no file")
  user.sees_in("RunsidePrompt", "## Prompt")
  user.sees_in("RunsideAdded", "+def total")
  user.sees_in("RunsideStep", "### Write")
  user.goes_to("TAX_RATE")
  user.press("gf")
  user.sees("my_own_module")
  user.is_on("TAX_RATE")
  vim.cmd("Runside touched")
  user.answers("Add the tax")
  user.is_on("### Write")
  assert(vim.fn.winnr("$") == 2)
  user.press("q")
  assert(vim.fn.winnr("$") == 1 and vim.api.nvim_buf_get_name(0) == facts.file)
end

function journeys.quickfix(facts)
  vim.ui.select = user.plain_select
  vim.cmd.edit(facts.file)
  vim.cmd("Runside grep the_walrus")
  user.is_on("Feed the_walrus")
  assert(vim.bo.buftype == "quickfix" and #vim.fn.getqflist() == 2)
  assert(vim.w.quickfix_title:find("left out: tool output, other projects"))
  user.press("<CR>")
  user.is_on("## Prompt")
  vim.cmd.cnext()
  user.is_on("+the_walrus = 1")
  assert(vim.fn.foldclosed(".") == -1)
  vim.cmd.cprevious()
  user.is_on("## Prompt")
  assert(vim.fn.winnr("$") == 3 and #vim.fn.win_findbuf(vim.fn.bufnr(facts.file)) == 1)

  vim.cmd("only | copen")
  user.press("G<CR>")
  user.is_on("+the_walrus = 1")
  assert(vim.fn.winnr("$") == 2)
  vim.cmd("Runside grep herring")
  user.is_on("Herring 200")
  assert(vim.w.quickfix_title:find("all but the newest 200") and #vim.fn.getqflist() == 200)
end

function journeys.marks(facts)
  vim.cmd.edit(facts.file)
  user.press("351G")
  vim.cmd("Runside why")
  user.is_on("+    return total")
  assert(vim.fn.getline(vim.fn.line(".") + 1) == "+price_351 = 351")
  vim.cmd("Runside search cat")
  assert(#user.answers("The cat is").labels[1] < 100)
  user.is_on("The cat is")
  user.press("gg")
  vim.cmd('Runside search "quick hunter"')
  user.answers("hunter")
  user.is_on("**quick**")
end

function journeys.keep_the_place(facts)
  vim.cmd("Runside open latest")
  user.goes_to("Step 10.")
  for _, change in ipairs(facts.changes) do
    append(facts.path, change.records)
    user.sees(change.shows)
    assert(vim.api.nvim_get_current_line() == "Step 10." and vim.fn.foldclosed(".") == -1)
  end
end

function journeys.removed_worktree(facts)
  vim.fn.chdir(facts.root)
  vim.cmd("Runside open latest")
  user.goes_to("### Write")
  user.press("gf")
  user.is_told("lost.md is gone")
  user.goes_to("### Edit · README.md")
  user.press("gf")
  user.is_told("The run's worktree is gone")
  assert(vim.api.nvim_buf_get_name(0) == facts.root .. "/docs/README.md")
  vim.cmd("buffer #")
  user.goes_to("next.md:2")
  user.press("gf")
  user.is_on("two")
end

function journeys.showcase(facts)
  vim.cmd("Runside open latest")
  user.sees("# `Fix pkg/__init__.py so that a*b*c holds`")
  user.sees("```text\n" .. facts.prompt)
  for _, part in ipairs({ "- [x] Read the cart", "**Answer:** Cents", "2. Test it" }) do
    user.goes_to(part)
    assert(vim.fn.foldclosed(".") == -1, part)
  end
  user.goes_to("error: no rule for totals")
  assert(vim.fn.foldclosed(".") == -1 and vim.fn.foldclosed(vim.fn.line(".") - 4) ~= -1)
  user.press("<CR>")
  user.is_on("### Bash · make")
  assert(vim.fn.foldclosed(".") == -1)
  user.sees("### Write · pkg/rows.py · +400")
  user.sees_in("RunsideOutput_red__bold", "needle here")

  user.goes_to("All twelve are migrated")
  assert(vim.fn.getline(vim.fn.foldclosed(".")):match("^### Notice .*rewound"))
  assert(not user.text():find("<task-notification>", 1, true))
  user.goes_to("The watcher has finished")
  user.press("a")
  user.sees("<task-notification>")

  local function wraps_at(part)
    user.press("G")
    assert(vim.fn.search(part, "bc") > 0)
    vim.api.nvim_exec_autocmds("CursorMoved", { buffer = 0 })
    return vim.wo.wrap
  end
  assert(not wraps_at("^wide = ") and wraps_at("^Done:"))
end

function journeys.hostile_text(facts)
  vim.o.modeline, vim.o.modelineexpr = true, true
  vim.cmd("Runside")
  user.is_on("<script>")
  user.press("c")
  user.sees("ready")
  user.press("q<CR>")
  user.sees("the last word")
  vim.cmd("doautocmd BufWinEnter")
  vim.cmd.redraw({ bang = true })
  assert(vim.bo.filetype == "markdown", vim.bo.filetype)
  assert(vim.bo.tabstop ~= 13 and not vim.g.pwned)
  local prose = user.text():gsub("```text\n.-\n```", ""):gsub("`[^`\n]+`", "")
  assert(not user.text():find("[\1-\8\11-\31]") and not prose:find("[^\\]%]%(command:"))
  user.goes_to("## Forged")
  assert(vim.fn.getline(vim.fn.foldclosed(".")):match("^### Bash"))
  user.goes_to(facts.id)
  user.press("K")
  user.sees_card("script>")
  assert(not vim.g.pwned)
end

function journeys.killed_server(facts)
  require("runside").setup({ cmd = facts.cmd })
  vim.cmd.edit(facts.log)
  local log = vim.api.nvim_get_current_buf()
  local client = wait_for_attachment(log)
  local function kill()
    vim.uv.kill(tonumber(vim.fn.readfile(facts.pid_file)[1]), "sigkill")
  end
  vim.cmd("Runside")
  user.is_on("Fix the cart")
  user.press("<CR>")
  user.sees("# Fix the cart")
  kill()
  append(facts.path, facts.more)
  user.sees("One more thing")
  client = wait_for_attachment(log, client)
  kill()
  wait_for_attachment(log, client)
  kill()
  user.is_told("keeps stopping")
  vim.cmd("Runside restart")
  wait_for_attachment(log)
end

function journeys.another_protocol(facts)
  require("runside").setup({ cmd = facts.cmd })
  vim.cmd("Runside")
  user.sees("speaks protocol version 2, and this plugin version 1. Update the plugin")
end

function journeys.health()
  vim.cmd("checkhealth runside")
  user.sees("speaks protocol version 1")
  user.sees("You installed this server")
  user.sees("claude-code")
  vim.cmd("help runside-options")
  user.is_on("*runside-options*")
  vim.cmd("Runside dance")
  user.is_told("`dance` is not a subcommand")
end

return journeys
