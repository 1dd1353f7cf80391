import type { ComponentChildren } from "preact";
import { agentOf } from "../../../shared/format";
import type { Entry } from "../../../shared/protocol";
import { oneLine, visible } from "../../../shared/text";
import { asks, Button, Icon } from "../../common/controls";
import { type EntryProps, Fold, Prose, ShowAll, Time } from "./parts";
import { ToolCall } from "./tool";

/** A notice up to this long needs no fold. */
const SHORT_NOTICE = 120;

const VIEWS: Record<Entry["kind"], (props: EntryProps) => ComponentChildren> = {
  prompt: Message,
  reply: Message,
  thinking: Thinking,
  tool: ToolCall,
  notice: Notice,
};

export function EntryView(props: EntryProps) {
  const { entry, reader } = props;
  const View = VIEWS[entry.kind];
  const place = reader.place?.entry === entry.index ? reader.place : undefined;
  return (
    <article
      class={entry.kind}
      data-index={entry.index}
      tabIndex={-1}
      aria-label={entry.tool ? `tool ${entry.tool.name}` : entry.kind}
      aria-posinset={entry.index + 1}
      aria-setsize={reader.pager.total}
      aria-current={place && "location"}
    >
      {place?.note && <p class="note">{visible(place.note)}</p>}
      <View {...props} />
      {entry.child && (
        <p class="child">
          <Button look="link" onClick={asks("openInNewTab", entry.child)}>
            <Icon name="indent" /> {entry.tool ? "Open the helper" : "Open that conversation"}
          </Button>
        </p>
      )}
    </article>
  );
}

function Message(props: EntryProps) {
  const { entry, run } = props;
  return (
    <>
      <div class="row">
        <h2>{entry.kind === "prompt" ? "Prompt" : agentOf(run)}</h2>
        <Time entry={entry} />
      </div>
      <Prose text={entry.text} run={run} />
      <ShowAll {...props} />
    </>
  );
}

function Thinking(props: EntryProps) {
  const { entry, run } = props;
  return (
    <Fold {...props} icon="lightbulb" name="Thinking" subject={oneLine(entry.text)}>
      <Prose text={entry.text} run={run} />
    </Fold>
  );
}

function Notice(props: EntryProps) {
  const { entry } = props;
  if (entry.text.length <= SHORT_NOTICE) {
    return (
      <div class="row">
        <Icon name="info" />
        <span class="text">{visible(entry.text)}</span>
        <Time entry={entry} />
      </div>
    );
  }
  return (
    <Fold {...props} icon="info" name="Notice" subject={oneLine(entry.text)}>
      <pre class="text block">{visible(entry.text)}</pre>
    </Fold>
  );
}
