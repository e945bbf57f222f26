"""Reads the code blocks of a page of the manual, and runs its commands as a reader would.

Every `sh` block is run, in order. A comment on the line before a block changes that:

    <!-- not run: needs Slurm -->    The block is left out, for that reason.
    <!-- status: 0 3 -->             The block may end with these statuses only.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT, run

BLOCK = re.compile(r"^(?:<!-- (not run|status): ([^\n]+) -->\n)?```(\w*)\n(.*?)^```$", re.M | re.S)


@dataclass
class Block:
    language: str
    text: str
    reason_not_to_run: str | None
    statuses: list[int]


def blocks_of(page: Path) -> list[Block]:
    return [
        Block(
            language,
            text,
            reason_not_to_run=value if mark == "not run" else None,
            statuses=[int(word) for word in value.split()] if mark == "status" else [0],
        )
        for mark, value, language, text in BLOCK.findall(page.read_text())
    ]


def place_of(example: str, code: str) -> str:
    """The one line of a file in examples/ that holds this code, as FILE:LINE."""
    path = ROOT / "examples" / example
    (number,) = (i for i, line in enumerate(path.read_text().splitlines(), 1) if code in line)
    return f"{path.name}:{number}"


def on_one_line(text: str) -> str:
    return " ".join(text.split())


class FollowedPage:
    """Runs a page's commands in the working folder, and keeps what each block printed."""

    def __init__(self, page: Path, replacements: dict[str, str] | None = None):
        self.text = on_one_line(page.read_text())
        self.outputs: dict[str, str] = {}
        for block in blocks_of(page):
            if block.language != "sh" or block.reason_not_to_run:
                continue
            script = block.text
            for old, new in (replacements or {}).items():
                script = script.replace(old, new)
            result = run("bash", "-ec", script, status=None, timeout=600)
            output = result.stdout + result.stderr
            assert result.returncode in block.statuses, f"{script}\n{output}"
            self.outputs[block.text] = on_one_line(output)

    def printed(self, command: str) -> str:
        """The output of the one block that holds this text."""
        (output,) = (output for block, output in self.outputs.items() if command in block)
        return output

    def shows(self, command: str, *facts: str) -> None:
        """Asserts that the command printed each fact, and that the page states it too."""
        output = self.printed(command)
        for fact in facts:
            assert fact in output, f"{fact!r} is not in the output: {output}"
            assert fact in self.text, f"{fact!r} is not on the page"
