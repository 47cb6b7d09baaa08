// The list beside this has no unused ports. full_kit.py takes the real file, and the kit's list.
