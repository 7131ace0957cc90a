"""Real encoders, some with other settings, and the texts on which they are compared with sentence-transformers."""

import json
from pathlib import Path

import numpy as np
from huggingface_hub import snapshot_download
from safetensors.numpy import save_file

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = [
    "How do I reset my password?",
    "Ünïcode — café, 12.5%",
    "请问图书馆几点开门",
    "a",
    " ".join(["long text"] * 90),
]
PROMPTS = {"prompts": {"query": "query: ", "document": "passage: "}}
# A repository, and the files that are put in place of its own.
ENCODERS = {
    "bert": (SMALL, {}),
    "prompts": ("intfloat/e5-small-v2", {"config_sentence_transformers.json": PROMPTS}),
    "xlm-r": ("FacebookAI/xlm-roberta-base", {}),
    "onnx": ("Xenova/all-MiniLM-L6-v2", {}),
    "poolings": (
        SMALL,
        {
            "config_sentence_transformers.json": PROMPTS | {"default_prompt_name": "query"},
            "1_Pooling/config.json": {
                "embedding_dimension": 384,
                "pooling_mode": ["cls", "max", "mean_sqrt_len_tokens", "weightedmean", "lasttoken"],
                "include_prompt": False,
            },
            "modules.json": [
                {"idx": n, "name": str(n), "path": path, "type": f"sentence_transformers.models.{kind}"}
                for n, (path, kind) in enumerate([("", "Transformer"), ("1_Pooling", "Pooling"), ("2_Dense", "Dense")])
            ],
            "2_Dense/config.json": {"in_features": 1920, "out_features": 16, "bias": True},
        },
    ),
}


def source_of(name, folder):
    repository, changes = ENCODERS[name]
    return str(changed_copy(repository, changes, Path(folder) / name)) if changes else repository


def changed_copy(repository, changes, folder):
    published = Path(snapshot_download(repository, allow_patterns=["*.json", "vocab.txt", "model.safetensors"]))
    for file in (file for file in published.rglob("*") if file.is_file()):
        if (name := file.relative_to(published).as_posix()) not in changes:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).symlink_to(file.resolve())
    for name, settings in changes.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if settings is not None:
            (folder / name).write_text(json.dumps(settings))
    if "2_Dense/config.json" in changes:
        weights = np.sin(np.arange(16 * 1920, dtype=np.float32)).reshape(16, -1) / 40
        save_file({"linear.weight": weights, "linear.bias": weights[:, 0].copy()}, folder / "2_Dense/model.safetensors")
    return folder
