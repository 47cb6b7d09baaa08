# AWS's flow reads this before placing. Nothing is pinned to a die: the placer chooses.
