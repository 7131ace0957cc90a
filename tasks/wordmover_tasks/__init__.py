"""Jobs as stages of shards: declaring, storing, announcing and running them."""
