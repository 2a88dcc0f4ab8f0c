"""How spans lie in time: what they cover, what ran side by side, and what a run waited for."""
