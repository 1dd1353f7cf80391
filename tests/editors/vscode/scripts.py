"""What the tests ask of a page that no locator can tell."""

VISIBLE_MARK = """() => {
    const [range] = CSS.highlights.get("current") ?? [];
    const boxes = [...(range?.getClientRects() ?? [])].filter((box) => box.width > 2);
    const shows = (x, box) => {
        const element = document.elementFromPoint(x, box.top + box.height / 2);
        return element?.closest(".text")?.contains(range.startContainer);
    };
    const [first, last] = [boxes[0], boxes.at(-1)];
    return first && shows(first.left + 1, first) && shows(last.right - 1, last) && String(range);
}"""

LABELS = """(rows) => rows
    .sort((one, other) => one.dataset.index - other.dataset.index)
    .map((row) => row.querySelector(".label-name").textContent)"""

TEXT_IN_SIGHT = """(label) => {
    const edge = label.getBoundingClientRect().right;
    const [texts, range] = [document.createTreeWalker(label, NodeFilter.SHOW_TEXT), new Range()];
    let seen = "";
    while (texts.nextNode()) {
        for (let at = 0; at < texts.currentNode.length; at++) {
            range.setStart(texts.currentNode, at);
            range.setEnd(texts.currentNode, at + 1);
            if (range.getBoundingClientRect().right <= edge) seen += range;
        }
    }
    return seen;
}"""

STORED = """async () => {
    const result = (request) =>
        new Promise((done) => (request.onsuccess = () => done(request.result)));
    const saved = [];
    for (const { name } of await indexedDB.databases()) {
        if (!name.startsWith("vscode-web-state-db")) continue;
        const database = await result(indexedDB.open(name));
        const table = database.transaction("ItemTable").objectStore("ItemTable");
        saved.push(JSON.parse((await result(table.get("runside.runside"))) ?? "{}"));
        database.close();
    }
    return saved;
}"""

# Drawing a row makes its buttons anew, so every redraw shows as a change of children.
COUNT_REDRAWS = """(trees) => {
    window.redraws = 0;
    window.observer?.disconnect();
    window.observer = new MutationObserver((changes) => (window.redraws += changes.length));
    for (const tree of trees) window.observer.observe(tree, { childList: true, subtree: true });
}"""

# Stop a press that lands on any other row. `release` ends that, and says whether one did.
GUARD_ROW = """(name) => {
    const guard = new AbortController();
    const plain = (text) => text.toLowerCase().replace(/\\s+/g, " ");
    let missed = false;
    const check = (event) => {
        const row = event.target.closest(".monaco-list-row");
        if (row && plain(`${row.ariaLabel} ${row.innerText}`).includes(plain(name))) return;
        missed = true;
        event.preventDefault();
        event.stopImmediatePropagation();
    };
    for (const type of ["mousedown", "click", "contextmenu"])
        addEventListener(type, check, { capture: true, signal: guard.signal });
    window.release = () => guard.abort() ?? missed;
}"""
