"""The standard benchmarks, and the leaderboard that is made from them."""
