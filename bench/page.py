#!/usr/bin/env python3
"""Makes the page of 5,000,000 kernels, and times Chromium on it beside an empty page."""

import argparse
import tempfile
from pathlib import Path

from measure import ACCELKIT, Command, print_header, print_row
from reports import KERNELS_SAMPLE, grown, interleaved, ours


def picture_of(page: Path) -> Command:
    """Starts the browser, draws the page and ends."""
    return [
        *("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--log-level=3"),
        *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
        f"--user-data-dir={page.with_name('profile')}",
        f"--screenshot={page.with_suffix('.png')}",
        *("--window-size=1280,1200", page),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help=f"has {KERNELS_SAMPLE}.sqlite")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    trace = grown(options.samples, KERNELS_SAMPLE, 5_000_000)
    with tempfile.TemporaryDirectory() as folder:
        page, empty = Path(folder, "page.html"), Path(folder, "empty.html")
        empty.write_text("<!doctype html><p>Nothing")
        make: Command = [ACCELKIT, "report", "-q", "--force-overwrite", "-o", page, trace]
        made, text = interleaved([make, ours("overview", trace)], options.rounds)
        full, bare = interleaved([picture_of(page), picture_of(empty)], options.rounds)
        print_header("Size", "Making it", "Memory", "Chromium", "On an empty page", "Ratio")
        print_row(
            f"{page.stat().st_size / 1e6:.1f} MB",
            f"{made.seconds:.1f} s, {made.seconds / text.seconds:.1f}x the overview",
            f"{made.peak_mb:.0f} MB",
            f"{full.seconds:.2f} s",
            f"{bare.seconds:.2f} s",
            f"{full.seconds / bare.seconds:.1f}x",
        )


if __name__ == "__main__":
    main()
