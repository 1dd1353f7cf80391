"""Plain typed data. Imports nothing else of runside's. Times are Unix seconds."""
