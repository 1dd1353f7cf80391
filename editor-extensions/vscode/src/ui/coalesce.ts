/**
 * Wrap a refresh so that it starts at once and never overlaps itself. Calls that come while it
 * runs, or in the pause after it, lead to one more run.
 */
export function coalesce(refresh: () => Promise<void>, pauseMs: number): () => void {
  let running = false;
  let wanted = false;
  const run = () => {
    running = wanted;
    wanted = false;
    if (running) void refresh().finally(() => setTimeout(run, pauseMs));
  };
  return () => {
    wanted = true;
    if (!running) run();
  };
}
