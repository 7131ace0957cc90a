"""VECTORS TOKENIZER FOLDER: saves a table of pieces as the model that semhash loads."""

import sys

import numpy as np
from model2vec import StaticModel
from tokenizers import Tokenizer

StaticModel(np.load(sys.argv[1]), Tokenizer.from_file(sys.argv[2]), normalize=True).save_pretrained(sys.argv[3])
