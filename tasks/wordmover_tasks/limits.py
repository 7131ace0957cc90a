"""The stated limits on input. docs/production.md lists them."""

TEXT_CHARACTERS = 1_000_000
ID_CHARACTERS = 500
OTHER_COLUMNS_BYTES = 4_000_000
ROWS = 20_000_000
# A dedup or search job is held in memory whole by each process that works on it.
CORPUS_ROWS = 5_000_000
CORPUS_CHARACTERS = 1_000_000_000
MATRIX_ROWS = 1_000
PIECE_SEARCH_CHARACTERS = 1_000_000
MESSAGE_BYTES = 64 * 2**20
UPLOAD_BYTES = 512 * 2**20
FILE_BYTES = 8 * 2**30
LINE_BYTES = 16 * 2**20
# For formats that can only be read whole: xlsx and JSON arrays.
WHOLE_FILE_BYTES = 2**30
CALIBRATION_PAIRS = 200_000
