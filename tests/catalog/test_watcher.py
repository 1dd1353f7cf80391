from runside.catalog.watcher import Watcher
from runside.model.run import Store
from tests.support.home import eventually, needs_file_events


@needs_file_events
def test_a_store_with_no_run_yet_reports_the_folder_for_its_first(home):
    store = Store("claude-code", str(home.write(".claude/settings.json", {}).parent))
    projects, events = home.path / ".claude/projects", []

    def is_reported():
        # A watch takes a moment to begin, and does not say when it has.
        projects.mkdir()
        projects.rmdir()
        return events

    watcher = Watcher(lambda *event: events.append(event))
    watcher.watch([store])
    try:
        assert set(eventually(is_reported)) == {(store, str(projects))}
    finally:
        watcher.stop()
