"""The parts of a place where work is shown: its bar, its stage and its side panel."""
