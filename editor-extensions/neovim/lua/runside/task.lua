-- Coroutines, so that a flow of requests and questions reads from top to bottom.
local M = {}

---Start a task. An error that is a table is a refusal, whose message is for the user.
function M.run(body, ...)
  coroutine.wrap(function(...)
    local ok, failure = xpcall(body, function(raised)
      return type(raised) == "table" and raised.message or debug.traceback(raised, 2)
    end, ...)
    if not ok then
      require("runside.ui").notify(failure, vim.log.levels.ERROR)
    end
  end)(...)
end

---Within a task, wait for the callback that `start` is given, and return its arguments.
---@param start fun(done: function)
function M.await(start)
  local waiting = assert(coroutine.running(), "not in a task")
  start(vim.schedule_wrap(function(...)
    assert(coroutine.resume(waiting, ...))
  end))
  return coroutine.yield()
end

function M.sleep(milliseconds)
  M.await(function(done)
    vim.defer_fn(done, milliseconds)
  end)
end

---Return a function that starts `body` as a task. Calls made meanwhile become one more run.
function M.serial(body)
  local running, again = false, false
  local function start()
    if running then
      again = true
      return
    end
    running, again = true, false
    M.run(function()
      local ok, failure = pcall(body)
      running = false
      if again then
        vim.defer_fn(start, 100)
      end
      if not ok then
        error(failure, 0)
      end
    end)
  end
  return start
end

return M
