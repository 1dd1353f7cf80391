"""The extension in real VS Code. A package, so that its tests share one window."""
