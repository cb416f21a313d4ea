"""From a sweep file to checked scenarios."""
