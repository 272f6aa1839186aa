"""What the engine looks for: markers, wrappers, fact rules and the entries' signatures."""
