"""How large each link is and when it acts: distributed-lag regressions and their impulse responses."""
