"""An audit in words and as a page. Both are made from its JSON alone."""
