"""When a text is crowded: so many earlier texts are like it that listing its pairs would make a flood quadratic.

A crowded text gets no pairs in the match stage. The cluster stage compares it with the likeliest kept texts instead.
"""

# The one figure to choose: above what a real story or question gathers, and low enough to keep a flood linear.
MOST_NEAR = 400
# The earlier steps see candidates, of which only some are near. They allow a multiple, so that they stop only
# what the exact count would stop too; a smaller one for candidates that share most of their mass.
MOST_CANDIDATES = 5 * MOST_NEAR
MOST_CLOSE_CANDIDATES = 3 * MOST_CANDIDATES // 4
CLOSE_SHARE = 0.6
# MOST_CANDIDATES holds where a candidate must share this much. A lower share brings many more without any flood.
USUAL_SHARE = 0.5

# A crowded text is compared with this many kept texts. They are those that share most with it.
LIKELIEST = 8
