"""Makes large Kineto traces by repeating the events of a real one, later and with new ids."""

import gzip
import re
from pathlib import Path

# The numbers that differ from one repeat to the next. Times keep their decimals.
SERIAL = re.compile(
    rb'("(?:ts|id|correlation|External id|Ev Idx|Sequence number)": ?|ProfilerStep#)(\d+)'
)
ID_STRIDE = 1_000_000


class Sample:
    def __init__(self, path: Path) -> None:
        text = path.read_bytes()
        text = gzip.decompress(text) if path.suffix == ".gz" else text
        opening = re.search(rb'"traceEvents": ?\[', text)
        closing = re.search(rb'"name": "Record Window End"[^}]*}', text)
        if not opening or not closing:
            raise SystemExit(f"{path} is not a trace as Kineto writes it")
        self.head = text[: opening.end()]
        self.tail = text[closing.end() :]
        parts = SERIAL.split(text[opening.end() : closing.end()].replace(b"%", b"%%"))
        keys, self.numbers = parts[1::3], [int(number) for number in parts[2::3]]
        parts[2::3] = [b"%d"] * len(keys)
        self.template = b"".join(parts)

        times = [n for key, n in zip(keys, self.numbers, strict=True) if key.startswith(b'"ts"')]
        period = max(times) - min(times) + 1000
        self.strides = [
            period if key.startswith(b'"ts"') else 100 if key.endswith(b"#") else ID_STRIDE
            for key in keys
        ]

    def repeat(self, index: int) -> bytes:
        pairs = zip(self.numbers, self.strides, strict=True)
        return self.template % tuple(number + index * stride for number, stride in pairs)

    def write(self, path: Path, size: int, rank: int, ranks: int) -> None:
        """Writes at least `size` bytes."""
        place = b'"distributedInfo": {"rank": %d, "world_size": %d},' % (rank, ranks)
        head = self.head.replace(b'"distributedInfo"', b'"sampleInfo"').replace(
            b"{", b"{" + place, 1
        )
        with path.open("wb") as file:
            file.write(head + self.repeat(0))
            index = 1
            while file.tell() < size:
                file.write(b"," + self.repeat(index))
                index += 1
            file.write(self.tail)
