"""Writing glaip's transcript cache."""

SAVED_AT = "2026-03-02T09:00:13+00:00"


def event(kind, content=None, *, at=None, **metadata):
    return {"content": content, "metadata": {"kind": kind, **metadata}, "received_at": at}


def call(id, name, **args):
    return event(
        "agent_step", "Working", tool_info={"tool_calls": [{"id": id, "name": name, "args": args}]}
    )


def result(id, name, output, status="finished"):
    info = {"id": id, "name": name, "output": output, "execution_time": 0.25}
    return event("agent_step", "Completed", tool_info=info, status=status)


class Cache:
    def __init__(self, home, folder=".config/glaip-sdk/transcripts"):
        self.home, self.path = home, home.path / folder
        self.manifest = home.write(self.path / "manifest.jsonl", "")

    def run(self, run_id, *events, **meta):
        """Store a run as `aip` does, and return its file."""
        self.row(run_id=run_id, filename=f"{run_id}.jsonl", started_at=SAVED_AT, agent_name="desk")
        return self.transcript(f"{run_id}.jsonl", *events, run_id=run_id, **meta)

    def row(self, **fields):
        self.home.append_lines(self.manifest, [fields])

    def transcript(self, name, *events, prompt="In stock?", hint=None, **fields):
        meta = {
            "type": "meta",
            "agent_name": "desk",
            "created_at": SAVED_AT,
            "final_output": "Yes.",
        }
        meta["meta"] = {"input_message": prompt, "final_duration_seconds": hint}
        wrapped = [{"type": "event", "event": each} for each in events]
        return self.home.write_lines(self.path / name, [meta | fields, *wrapped])
