/** The pieces that several kinds of entry are made of. */

import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { clock, when } from "../../../shared/format";
import type { Entry, Run } from "../../../shared/protocol";
import { Button, Icon } from "../../common/controls";
import { send } from "../../common/host";
import { renderMarkdown } from "../markdown";
import { parseFileReference } from "../paths";
import type { Reader } from "../reader";

export interface EntryProps {
  entry: Entry;
  run: Run;
  reader: Reader;
}

interface FoldProps extends EntryProps {
  icon: string;
  name: ComponentChildren;
  subject: ComponentChildren;
  outcome?: ComponentChildren;
  startsUnfolded?: boolean;
  children: ComponentChildren;
}

/** One line that unfolds. Its body is not in the DOM until it does. */
export function Fold(props: FoldProps) {
  const { entry, reader } = props;
  const unfolded = reader.unfolded.get(entry.index) ?? props.startsUnfolded ?? false;
  return (
    <>
      <div class="row fold">
        <button
          type="button"
          class="toggle"
          aria-expanded={unfolded}
          onClick={() => reader.fold(entry.index, !unfolded)}
        >
          <Icon name={unfolded ? "chevron-down" : "chevron-right"} />
          <Icon name={props.icon} />
          {props.name}
        </button>
        <span class="subject">{props.subject}</span>
        {props.outcome}
        <Time entry={entry} />
      </div>
      {unfolded && (
        <div class="body">
          {props.children}
          <ShowAll entry={entry} run={props.run} reader={reader} />
        </div>
      )}
    </>
  );
}

export function Prose({ text, run }: { text: string; run: Run }) {
  const html = useMemo(() => renderMarkdown(text), [text]);
  const openFile = ({ target }: Event) => {
    const reference = (target as Element).closest<HTMLElement>("[data-file]")?.dataset.file;
    const file = reference && parseFileReference(reference);
    if (file) send({ type: "openFile", run: run.key, ...file });
  };
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it listens for the links inside it
    <div
      class="text prose"
      dir="auto"
      onClick={openFile}
      onKeyDown={(event) => event.key === "Enter" && openFile(event)}
      dangerouslySetInnerHTML={{ __html: html }}
    />
  );
}

export function ShowAll({ entry, reader }: EntryProps) {
  if (!entry.clipped) return null;
  if (reader.pager.whole.has(entry.index)) {
    return <p class="muted">This is too long to show whole. An export has all of it.</p>;
  }
  return (
    <Button look="link" onClick={() => reader.showAll(entry.index)}>
      Show all
    </Button>
  );
}

export function Time({ entry: { time } }: { entry: Entry }) {
  const labels = useMemo(() => time && { short: clock(time), full: when(time) }, [time]);
  return labels ? <time title={labels.full ?? undefined}>{labels.short}</time> : null;
}
