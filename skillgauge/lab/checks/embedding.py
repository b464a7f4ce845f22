"""Similarity of meaning, by a local embedding model."""

import os
import textwrap
import warnings
from functools import cached_property
from pathlib import Path
from typing import Any

from skillgauge.errors import MissingExtraError
from skillgauge.lab.results import Score
from skillgauge.redact import excerpt
from skillgauge.skills.document import digest
from skillgauge.wording import Note, note

_PIECE = 400  # Characters. A model reads only the opening of a longer text.
_MOST_PIECES = 50


class Embedder:
    """`name` is one of fastembed's models, or a hub repository or a folder that holds an ONNX model."""

    def __init__(self, name: str, cache: Path) -> None:
        self.name = name
        self._cache = os.environ.get("FASTEMBED_CACHE_PATH") or str(cache)
        self._vectors: dict[str, Any] = {}

    @property
    def fault(self) -> Note | None:
        """Why there is no model. Asking loads it, and the first time downloads it."""
        return self._model if isinstance(self._model, Note) else None

    def similarity(self, one: str, other: str) -> Score:
        if self.fault:
            return Score(None, self.fault)
        if not (one.strip() and other.strip()):
            return Score(0, note("the answer is empty"))
        cosine = float(self._vector(one) @ self._vector(other))
        said = note("cosine {cosine:.2f} with the expected answer", cosine=round(cosine, 3))
        return Score(round(min(max(cosine, 0), 1), 3), said)

    def _vector(self, text: str) -> Any:
        if text not in self._vectors:
            width = _PIECE * len(text) // len(text.encode())  # Chinese has more tokens to the character.
            pieces = textwrap.wrap(text.strip()[: _PIECE * _MOST_PIECES], width)
            vectors = self._model.embed(pieces, batch_size=16)
            total: Any = sum(len(piece) * vector for piece, vector in zip(pieces, vectors, strict=True))
            self._vectors[text] = total / (total @ total) ** 0.5
        return self._vectors[text]

    @cached_property
    def _model(self) -> Any:
        if not self.name:
            return note("embedding_model is empty in the settings")
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                return self._load()
        except ImportError:
            cause = str(MissingExtraError("lab"))
        except Exception as error:  # The hub's, the tokenizer's and ONNX's errors share no other base.
            cause = excerpt(str(error), 200)
        return note("the embedding model {name} can't be loaded: {cause}", name=self.name, cause=cause)

    def _load(self) -> Any:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

        folder, file, path = Path(self.name).expanduser(), "onnx/model.onnx", None
        if folder.is_absolute() or folder.is_dir():
            if not (found := sorted(folder.glob("*.onnx")) or sorted(folder.glob(file))):
                raise ValueError(f"no *.onnx or {file} in that folder")
            file, path = found[0].relative_to(folder).as_posix(), str(folder)
        known = {model["model"].lower() for model in TextEmbedding.list_supported_models()}
        name = f"folder/{digest(path)}" if path else self.name
        if name.lower() not in known:  # `dim` only describes a model.
            TextEmbedding.add_custom_model(
                name, PoolingType.MEAN, True, ModelSource(hf=name), dim=1, model_file=file
            )
        return TextEmbedding(name, self._cache, specific_model_path=path)
