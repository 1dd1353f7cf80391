import { counted } from "../../../shared/format";
import type { TranscriptPage } from "../../../shared/protocol";
import { visible } from "../../../shared/text";
import { Icon } from "../../common/controls";
import { PAGE } from "../pager";
import type { Reader } from "../reader";
import { FindBar, Header, Scrubber } from "./bars";
import { EntryView } from "./entry";

export function Page({ reader }: { reader: Reader }) {
  const { pager, error, finder } = reader;
  const { page } = pager;
  return (
    <>
      {page && <Header run={page.run} reader={reader} />}
      {error && (
        <p class="banner failure" role="alert">
          <Icon name="error" /> {visible(error)}
        </p>
      )}
      {page && page.problems.length > 0 && <Problems problems={page.problems} />}
      {finder.open && <FindBar finder={finder} />}
      <main tabIndex={-1} onScroll={() => reader.scrolled()}>
        {!page && !error && <p class="empty muted">Reading the transcript…</p>}
        {page?.total === 0 && <p class="empty muted">This run has no entries of its own.</p>}
        <div role="feed" aria-label="Transcript">
          {page?.entries.map((entry) => (
            <EntryView key={entry.index} entry={entry} run={page.run} reader={reader} />
          ))}
        </div>
      </main>
      {pager.total > 2 * PAGE && <Scrubber reader={reader} />}
    </>
  );
}

function Problems({ problems }: Pick<TranscriptPage, "problems">) {
  return (
    <details class="banner">
      <summary>
        <Icon name="warning" /> {counted(problems.length, "part")} of this run could not be read
      </summary>
      <ul>
        {problems.map(({ path, line, message }) => (
          <li key={`${path} ${line} ${message}`}>
            {visible(message)}{" "}
            <span class="muted">{visible(line === null ? path : `${path}:${line + 1}`)}</span>
          </li>
        ))}
      </ul>
    </details>
  );
}
