"""When a text is crowded: so many earlier texts are like it that it is part of a flood."""

# Above what a real story or question gathers.
CROWD = 200
# Texts from one template share at least this much.
CROWD_LIKENESS = 0.6
# A crowded text is compared with this many, by rules alone. One hit is enough to lead it to its cluster.
MOST_OF_A_CROWD = 3

# An index that is searched whole sees candidates, of which only some are near. It gives up on a text at a multiple of a
# crowd, so that it stops only at a real flood; a smaller one for candidates that are as alike as a crowd.
MOST_CANDIDATES = 10 * CROWD
MOST_CLOSE_CANDIDATES = 3 * MOST_CANDIDATES // 4
# MOST_CANDIDATES holds where a candidate must share this much. A lower share brings many more without any flood.
USUAL_SHARE = 0.5
