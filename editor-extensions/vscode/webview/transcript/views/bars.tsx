/** The bars above and below the entries. */

import { agentOf, dotted, titleOf, usage, VERDICTS, when } from "../../../shared/format";
import type { Run } from "../../../shared/protocol";
import { oneLine } from "../../../shared/text";
import { asks, Button, Icon, IconButton } from "../../common/controls";
import type { Finder } from "../finder";
import type { Reader } from "../reader";

export function Header({ run, reader }: { run: Run; reader: Reader }) {
  const { key, resume } = run;
  const above = run.parent ?? run.owner;
  const facts = oneLine(
    dotted(agentOf(run), run.model, run.branch, when(run.startedAt), usage(run)),
  );
  return (
    <header>
      {above && (
        <IconButton
          icon="arrow-up"
          label="Open the parent run"
          onClick={asks("openInNewTab", above)}
        />
      )}
      <div class="heading">
        <h1 title={titleOf(run)}>{titleOf(run)}</h1>
        <p class="muted" title={facts}>
          {facts}
        </p>
      </div>
      {resume && run.kind !== "helper" && (
        <button
          type="button"
          class={`verdict ${resume.state}`}
          title={resume.message}
          onClick={asks("check", key)}
        >
          <Icon name={VERDICTS[resume.state].icon} />
          <span>{VERDICTS[resume.state].label}</span>
        </button>
      )}
      {(resume?.state === "ready" || resume?.state === "restorable") && (
        <Button look="primary" onClick={asks("resume", key)}>
          Resume
        </Button>
      )}
      <IconButton icon="search" label="Find in transcript" onClick={() => reader.startFind()} />
    </header>
  );
}

export function FindBar({ finder }: { finder: Finder }) {
  return (
    <search class="find">
      <input
        aria-label="Find"
        placeholder="Find in the whole transcript"
        value={finder.query}
        onInput={({ currentTarget }) => finder.type(currentTarget.value)}
        onKeyDown={({ key, shiftKey }) => key === "Enter" && finder.step(shiftKey ? -1 : 1)}
      />
      <output class="muted">{finder.summary}</output>
      <IconButton icon="arrow-up" label="Previous match" onClick={() => finder.step(-1)} />
      <IconButton icon="arrow-down" label="Next match" onClick={() => finder.step(1)} />
      <IconButton icon="close" label="Close find" onClick={() => finder.close()} />
    </search>
  );
}

/** The scroll bar spans only the loaded entries. This spans the whole run. */
export function Scrubber({ reader }: { reader: Reader }) {
  const { position, pager } = reader;
  const last = pager.total - 1;
  return (
    <footer>
      <IconButton icon="fold-up" label="Go to the start" onClick={() => reader.goTo(0)} />
      <input
        type="range"
        aria-label="Position in the run"
        max={last}
        value={position}
        onInput={({ currentTarget }) => reader.goTo(currentTarget.valueAsNumber)}
      />
      <IconButton icon="fold-down" label="Go to the end" onClick={() => reader.goTo(last)} />
      <span class="muted">
        {(position + 1).toLocaleString()} of {pager.total.toLocaleString()}
      </span>
    </footer>
  );
}
