"""Which trials a sweep still needs, how long they will take, and having them played."""
