"""Offers the encoder by itself: feed it text in pieces, and it gives each passage's vector as the passage ends."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Self

import msgspec

from hare_cli.engines.models import DEFAULT, model_named
from hare_cli.engines.spec import ConsentNeeded, Device, EngineName, Spec
from hare_cli.errors import HsearchError
from hare_cli.system.disk import write_atomically

if TYPE_CHECKING:
    from hare_cli.engines.protocol import Vectors
    from hare_cli.text.cutter import Cut


class EncodedPassage(msgspec.Struct, frozen=True):
    text: str
    line: int  # on which it starts, from 1
    vector: "Vectors"  # float32, of length 1


class _StreamState(msgspec.Struct, frozen=True):
    """Holds all that is needed to go on encoding a stream. This is what `save` writes."""

    spec: Spec
    weights: str
    state: bytes | None = None  # after the last passage that has ended
    before: str = ""  # that passage
    rest: str = ""  # all the text since
    line: int = 1  # on which `rest` starts


class StreamingEncoder:
    """However a text is divided among calls to `feed`, its passages and vectors are the same.

    It takes text as it is given, with no masks, and stores nothing unless you call `save`. It is not for sharing
    between threads.
    """

    _stream: _StreamState

    def __init__(
        self,
        engine: EngineName = DEFAULT,
        model: str | None = None,
        dims: int | None = None,
        device: Device = "auto",
        trust_remote_code: bool = False,
    ) -> None:
        """Load an embedding model, and start with an empty stream of text.

        `model` replaces the engine's own weights, and `dims` sets the width of the vectors. A model that brings its own
        code raises ConsentNeeded, unless `trust_remote_code` is set.
        """
        self._start(Spec(engine, model_named(model), dims), device, trust_remote_code)

    @classmethod
    def resume(cls, path: str | os.PathLike[str], device: Device = "auto", trust_remote_code: bool = False) -> Self:
        """Go on from a file that `save` wrote, in this process or another."""
        try:
            saved = msgspec.msgpack.decode(Path(path).read_bytes(), type=_StreamState)
        except (OSError, msgspec.DecodeError) as error:
            raise HsearchError(f"{path} is not a saved state, or is missing or damaged") from error
        encoder = cls.__new__(cls)
        untrusted = msgspec.structs.replace(saved.spec, trusted=None)  # A file can't consent to running code.
        encoder._start(untrusted, device, trust_remote_code)
        if encoder._stream.weights != saved.weights:
            raise HsearchError(f"{path} was saved with other weights than {saved.spec.engine} has now")
        encoder._stream = saved
        return encoder

    def feed(self, text: str) -> list[EncodedPassage]:
        """Add text, and return the passages that it ends. No later text can change them.

        Each comes with its vector. The text after the last of them waits for the next call.
        """
        from hare_cli.text.blocks import normalise

        rest = normalise(self._stream.rest + text.encode(errors="replace").decode())
        self._stream = msgspec.structs.replace(self._stream, rest=rest)
        finished, self._stream = self._encode([cut for cut in self._cuts() if cut.closed])
        return finished

    def pending(self) -> list[EncodedPassage]:
        """Return the passages that have not ended, as they would be if the text ended here. This changes nothing."""
        return self._encode(self._cuts())[0]

    def encode_query(self, text: str) -> "Vectors":
        """Return a query's vector. Its dot product with a passage's vector is their cosine."""
        vector: Vectors = self._engine.encode_queries([text])[0]
        return vector

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the recurrent state, with the last passage and the text since. It doesn't grow with the stream."""
        write_atomically(Path(path), msgspec.msgpack.encode(self._stream))

    def _start(self, spec: Spec, device: Device, trust: bool) -> None:
        """Load the model and begin an empty stream. A model that brings its own code loads only with `trust`."""
        from hare_cli.engines.load import load
        from hare_cli.text.cutter import Cutter

        try:
            self._engine = load(spec, device, lambda text: None)
        except ConsentNeeded as needed:
            if not trust:
                raise
            self._engine = load(msgspec.structs.replace(spec, trusted=needed.identity), device, lambda text: None)
        self._cutter = Cutter(self._engine)
        self._stream = _StreamState(self._engine.spec, self._engine.weights)

    def _cuts(self) -> "list[Cut]":
        """Find where passages end in the text that has not been encoded."""
        from hare_cli.text.blocks import UNSETTLED

        return self._cutter.cut(self._stream.rest, len(self._stream.rest) - UNSETTLED)

    def _encode(self, cuts: "list[Cut]") -> tuple[list[EncodedPassage], _StreamState]:
        """Encode the passages that end at these cuts. Return them, and the stream's state after them.

        The stream's `rest` is the text that has yet to be encoded, `before` is the passage before it, and `state` is
        what the recurrent model carries on from there. The encoder itself is left unchanged.
        """
        from hare_cli.engines.protocol import PASSAGE_TOKENS, Run
        from hare_cli.text.passages import passages_of

        stream = self._stream
        passages = list(passages_of(stream.rest, stream.line, cuts))
        batch_size = max(1, self._engine.batch_tokens // PASSAGE_TOKENS)
        finished = []
        state = stream.state
        before = stream.before
        for start in range(0, len(passages), batch_size):
            batch = passages[start : start + batch_size]
            [encoded] = self._engine.encode([Run([passage.text for passage in batch], state, before)])
            for passage, vector in zip(batch, encoded.vectors, strict=True):
                finished.append(EncodedPassage(passage.text, passage.line, vector))
            state = encoded.state
            before = batch[-1].text
        end = cuts[-1].end if cuts else 0
        return finished, _StreamState(
            stream.spec, stream.weights, state, before, stream.rest[end:], stream.line + stream.rest.count("\n", 0, end)
        )
