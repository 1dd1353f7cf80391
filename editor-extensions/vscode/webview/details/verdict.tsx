import { VERDICTS } from "../../shared/format";
import type { Run, Verdict } from "../../shared/protocol";
import { visible } from "../../shared/text";
import { asks, Button, Icon, IconButton } from "../common/controls";

export function VerdictCard({ run, verdict }: { run: Run; verdict: Verdict }) {
  const { state, message, warnings, offers, canFork } = verdict;
  const { key } = run;
  return (
    <section class={`card ${state}`} aria-label="Verdict">
      <div role="status">
        <h2 class="verdict">
          <Icon name={VERDICTS[state].icon} />
          {VERDICTS[state].label}
        </h2>
        <p>{visible(message)}</p>
      </div>
      {warnings.map((warning) => (
        <p class="item warning" key={warning.message}>
          <Icon name="warning" label="Warning" />
          {visible(warning.message)}
        </p>
      ))}
      {offers.map((offer) => (
        <p class="item" key={offer.id}>
          <Icon name="arrow-right" />
          <Button look="link" onClick={asks("resume", key, offer.id)}>
            {visible(offer.message)}
          </Button>
        </p>
      ))}
      <div class="buttons">
        {(state === "ready" || state === "restorable") && (
          <Button look="primary" onClick={asks("resume", key)}>
            {state === "ready" ? "Resume" : "Restore and Resume"}
          </Button>
        )}
        {canFork && (
          <Button look="secondary" onClick={asks("fork", key)}>
            Fork
          </Button>
        )}
        <span class="tools">
          <IconButton icon="refresh" label="Check again" onClick={asks("check", key)} />
          {run.cwd && (
            <IconButton
              icon="folder-opened"
              label="Open worktree"
              onClick={asks("openWorktree", key)}
            />
          )}
          {run.kept ? (
            <IconButton icon="trash" label="Forget the kept copy" onClick={asks("forget", key)} />
          ) : (
            <IconButton icon="archive" label="Keep a copy" onClick={asks("keep", key)} />
          )}
          <IconButton icon="export" label="Export" onClick={asks("export", key)} />
          <IconButton icon="copy" label="Copy ID" onClick={asks("copyId", key)} />
        </span>
      </div>
    </section>
  );
}

export function Checks({ verdict: { checks } }: { verdict: Verdict }) {
  if (checks.length === 0) return null;
  return (
    <section>
      <h2>Checks</h2>
      <ul>
        {checks.map(({ name, ok, detail }) => (
          <li class={ok ? "item passed" : "item failed"} key={name}>
            <Icon name={ok ? "check" : "close"} label={ok ? "Passed" : "Failed"} />
            {visible(detail)}
          </li>
        ))}
      </ul>
    </section>
  );
}
