import { dotted, duration, within } from "../../../shared/format";
import type { Category, Edit, Run, Tool } from "../../../shared/protocol";
import { oneLine, visible } from "../../../shared/text";
import { FileLink } from "../../common/controls";
import { parseFileReference } from "../paths";
import { Diff, firstLine, tally } from "./diff";
import { type EntryProps, Fold } from "./parts";

/** Edits of up to this many lines start unfolded. */
const SHORT_DIFF = 24;

const ICONS: Record<Category, string> = {
  shell: "terminal",
  read: "file",
  edit: "edit",
  search: "search",
  helper: "hubot",
  other: "tools",
};

export function ToolCall(props: EntryProps) {
  const { run, entry } = props;
  const { tool } = entry;
  if (!tool) return null;
  const lines = tool.edits.flatMap(({ diff }) => (diff ? diff.split("\n") : []));
  return (
    <Fold
      {...props}
      icon={ICONS[tool.category]}
      name={<span class="text">{oneLine(tool.name)}</span>}
      subject={<Subject tool={tool} run={run} />}
      outcome={<Outcome tool={tool} lines={lines} />}
      startsUnfolded={lines.length > 0 && lines.length <= SHORT_DIFF}
    >
      <Body tool={tool} run={run} hasDiff={lines.length > 0} />
    </Fold>
  );
}

function Subject({ tool: { edits, input, category }, run }: { tool: Tool; run: Run }) {
  if (edits.length > 1) return `${edits.length} files`;
  if (edits[0]) return <EditLink edit={edits[0]} run={run} />;
  const [main = ""] = input.split("\n", 1);
  const file = (category === "read" || category === "edit") && parseFileReference(main);
  return file ? <FileLink run={run} {...file} /> : <code>{oneLine(within(run.cwd, main))}</code>;
}

function Outcome({ tool, lines }: { tool: Tool; lines: string[] }) {
  const { added, removed } = tally(lines);
  return (
    <span class="outcome">
      {added > 0 && <span class="added">+{added}</span>}
      {removed > 0 && <span class="removed">−{removed}</span>}
      {tool.failed && <span class="removed">failed</span>}
      {tool.output === null && lines.length === 0 && "no result"}
      {tool.durationMs !== null && <span>{duration(tool.durationMs)}</span>}
    </span>
  );
}

function Body({ tool, run, hasDiff }: { tool: Tool; run: Run; hasDiff: boolean }) {
  const { input, output, edits } = tool;
  const details = Object.entries(tool.details ?? {}).map((pair) => pair.join(": "));
  return (
    <>
      <div class="block">
        {!hasDiff && input && <pre class="text">{visible(input)}</pre>}
        {edits.map((edit, at) => (
          <div key={at}>
            {edits.length > 1 && (
              <p class="file">
                <EditLink edit={edit} run={run} />
              </p>
            )}
            {edit.diff && <Diff diff={edit.diff} />}
          </div>
        ))}
        {output && <pre class="text output">{visible(output)}</pre>}
      </div>
      {details.length > 0 && <p class="muted">{visible(dotted(...details))}</p>}
    </>
  );
}

function EditLink({ edit: { path, diff }, run }: { edit: Edit; run: Run }) {
  return (
    <span class="text">
      <FileLink run={run} path={path} line={firstLine(diff)} />
    </span>
  );
}
