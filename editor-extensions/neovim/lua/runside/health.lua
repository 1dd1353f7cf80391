local M = {}

local TIMEOUT_MS = 20000

function M.check()
  local server = require("runside.server")
  vim.health.start("Server")
  local diagnosis, failure = server.ask_now("diagnose", nil, TIMEOUT_MS)
  if not diagnosis then
    return vim.health.error(failure, "Its own messages are in " .. vim.lsp.log.get_filename())
  end
  vim.health.ok(("%s speaks protocol version %d."):format(server.program(), server.PROTOCOL))
  vim.health.start("What the server sees")
  vim.health.info(diagnosis.text)
end

return M
