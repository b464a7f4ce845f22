"""Exports an embedding model's published weights to ONNX, for where fastembed's copy can't be downloaded.

python tests/support/export_embedding.py MODEL FOLDER  # Needs torch, transformers and onnx.
"""

import sys
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer


class Encoder(torch.nn.Module):
    def __init__(self, name):
        super().__init__()
        self.model = AutoModel.from_pretrained(name, attn_implementation="eager")

    def forward(self, input_ids, attention_mask):
        return self.model(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state


def export(name, folder):
    tokenizer, encoder = AutoTokenizer.from_pretrained(name), Encoder(name).eval()
    tokenizer.save_pretrained(folder)
    encoder.model.config.save_pretrained(folder)
    (folder / "special_tokens_map.json").write_text("{}")
    sample = tokenizer(["One.", "A longer one."], padding=True, return_tensors="pt")
    inputs = ["input_ids", "attention_mask"]
    torch.onnx.export(
        encoder,
        tuple(sample[name] for name in inputs),
        folder / "model.onnx",
        input_names=inputs,
        output_names=["hidden"],
        dynamic_axes={name: {0: "batch", 1: "token"} for name in (*inputs, "hidden")},
        dynamo=False,
    )


if __name__ == "__main__":
    export(sys.argv[1], Path(sys.argv[2]))
