"""A newcomer's slips get the command that was meant."""

import shutil

import pytest

from harness import accelkit


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["report", "--force", "t"], "--force-overwrite"),
        (["profile", "--force-overwrite=true", "true"], "write --force"),
        (["report", "findings", "t"], "write -r findings"),
        (["report", "-o", "t.pdf", "t"], ".html"),
        (["tune", shutil.which("true")], "tune --runtime"),
    ],
)
def test_slip(arguments, advice):
    assert advice in accelkit(*arguments, status=2).stderr
