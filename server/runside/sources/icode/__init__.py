"""iCode, whose files all say `chrys`: chats with their sub-agents, and workflows."""

import os
from collections.abc import Iterator
from pathlib import Path

from runside.model.repository import Surroundings
from runside.model.run import Problem, Run, Spelling, Store
from runside.model.verdict import Needs
from runside.sources.base import NativeExport, Source, Unit
from runside.sources.icode import envelope, layout, privacy, resuming
from runside.sources.icode.chat import read_chat
from runside.sources.icode.workflow import read_workflow
from runside.sources.reading import Reading
from runside.system.host import Host
from runside.system.probe import Probe


class ICode(Source):
    name = "icode"
    programs = ("icode",)

    def roots(self, host: Host) -> list[Path]:
        return [layout.root(host)]

    def watched(self, store: Store) -> list[str]:
        return [layout.sessions_folder(store)]

    def discover(self, store: Store, surroundings: Surroundings) -> Iterator[Unit | Problem]:
        problems: list[Problem] = []
        probe = Probe(Host.current())
        for unit in layout.units(store, problems):
            # A sidecar is a checkpoint while the session is open, and a crash's remains after.
            if unit.hints["sidecar"]:
                unit.hints["open"] = bool(resuming.holder(store, unit.name, probe)[0])
            yield unit
        yield from problems

    def read(self, unit: Unit, reading: Reading) -> None:
        if winner := envelope.choose(unit.path, reading):
            read = read_workflow if winner.meta.get("kind") == "workflow" else read_chat
            read(unit, winner, reading)

    def needs(self, run: Run, probe: Probe) -> Needs:
        return resuming.needs(run, probe)

    def spellings(self, run: Run) -> list[Spelling]:
        whole = [run.id, *run.facts.get("executions", ())]
        return [Spelling(text) for text in dict.fromkeys([*whole, *map(layout.short_id, whole)])]

    def files(self, run: Run) -> list[str]:
        if run.kind != "run":
            return []
        folder = os.path.join(layout.sessions_folder(run.store), run.facts["folder"])
        others = layout.members(folder, []) if run.path.startswith(folder + os.sep) else []
        return [path for path in dict.fromkeys([run.path, *others]) if os.path.isfile(path)]

    def export(self, run: Run) -> NativeExport:
        return NativeExport(
            privacy.envelope_text(run.path), f"icode-{layout.short_id(run.id)}.json"
        )
