"""Bytes in any encoding to UTF-8."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from miner.messages import Message
from miner.readers.errors import OptionError
from miner.readers.formats.text import Part, check_is_text, count_of

_CHUNKS_JUDGED = 16
_USUAL = "cp1252"
# A few accents fit many code pages about equally, and chardet then picks any: it reads a lone £ as Thai.
_USUAL_LEAD = 0.008
_CANDIDATES = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "euc-jp", "gb18030", "cp950", "cp949", "mac-roman", "cp850", "koi8-r"),
)


def as_utf8(chunks: Iterator[bytes], part: Part) -> Iterator[bytes]:
    """If the part has no encoding, it is given one where its bytes first stop being ASCII."""
    lines = 0
    while not part.encoding and (chunk := next(chunks, b"")):
        if chunk.isascii() and (lines or b"\0" not in chunk[:64]):
            lines += count_of(b"\n", chunk)
            yield chunk
        else:
            judged = [chunk, *islice(chunks, _CHUNKS_JUDGED)]
            part.encoding, chunks = _detect(b"".join(judged)), chain(judged, chunks)
    decoder = codecs.getincrementaldecoder(part.encoding or "ascii")()
    for chunk in chain(chunks, [b""]):
        try:
            is_ready = part.encoding == "utf-8" and chunk.isascii() and not decoder.getstate()[0]
            text = chunk if is_ready else decoder.decode(chunk, final=not chunk).encode()
        except UnicodeError as error:
            check_is_text(part.name, chunk.replace(b"\0", b"")[:4096])
            line = lines + chunk.count(b"\n", 0, getattr(error, "start", 0)) + 1
            reason = "{place} is not {encoding} text; name the file's encoding, or save it again as UTF-8"
            raise OptionError(
                "encoding", Message("undecodable", reason, place=part.place(line), encoding=part.encoding)
            ) from None
        lines += count_of(b"\n", text)
        yield text


def _detect(sample: bytes) -> str:
    if b"\0" not in sample[:64]:
        with suppress(UnicodeDecodeError):
            codecs.utf_8_decode(sample)  # its last character may be cut short
            return "utf-8"
        # Only the distinct fields that are not ASCII say anything of the language. Italian's last letters look
        # like Russian words before a space, and so a comma parts them.
        fields = dict.fromkeys(re.split(rb'[\0\r\n,;\t"]', sample))
        sample = b"".join(field + b", " for field in fields if not field.isascii())
    import chardet

    found = chardet.detect_all(sample, ignore_threshold=True, compat_names=False, include_encodings=_CANDIDATES)
    scores = {each["encoding"] or "utf-8": each["confidence"] for each in reversed(found)}
    if scores.get("cp1254") == found[0]["confidence"]:  # in a tie, chardet takes Turkish letters for Icelandic ones
        return "cp1254"
    return max(reversed(scores), key=lambda name: scores[name] + _USUAL_LEAD * (name == _USUAL))
