"""All that differs between Linux, macOS and Windows. Nothing else asks which it runs on."""
