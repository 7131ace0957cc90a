"""The work of stages that several kinds share, or that is too much for its kind's module. It loads NumPy."""
