"""The Debian package, which takes its libraries from the system that built it."""

import gzip
import hashlib
import tempfile
from pathlib import Path

import elf
from checks import OCLGRIND_PLUGIN
from elf import output_of

DESCRIPTION = """\
 It places each rank, profiles the unmodified program, explains any vendor's
 trace, and tunes the job while checking its results.
"""


def follow_debian_layout(usr: Path) -> None:
    (usr / "share/zsh/site-functions").rename(usr / "share/zsh/vendor-completions")
    page = usr / "share/man/man1/accelkit.1"
    page.with_suffix(".1.gz").write_bytes(gzip.compress(page.read_bytes(), mtime=0))
    page.unlink()


def dependencies(usr: Path) -> dict[str, str]:
    """The fields Depends and Recommends. All but the plugin works without Oclgrind."""
    plugin = usr / OCLGRIND_PLUGIN
    others = [file.path for file in elf.files_in(usr) if file.path != plugin]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)  # dpkg-shlibdeps runs only in a source package
        (folder / "debian").mkdir()
        (folder / "debian/control").touch()
        text = output_of(
            "dpkg-shlibdeps", "-O", "--warnings=0", *others, "-dRecommends", plugin, folder=folder
        )
    fields = dict(line.removeprefix("shlibs:").split("=", 1) for line in text.splitlines())
    return {"Depends": fields["Depends"], "Recommends": f"oclgrind, {fields['Recommends']}"}


def write(root: Path, version: str, summary: str, folder: Path) -> Path:
    """`root` holds the installed tree, as usr/."""
    follow_debian_layout(root / "usr")
    files = [path for path in sorted(root.rglob("*")) if path.is_file()]
    control = root / "DEBIAN"
    control.mkdir()
    architecture = output_of("dpkg", "--print-architecture").strip()
    fields = {
        "Package": "accelkit",
        "Version": version,
        "Architecture": architecture,
        "Maintainer": "accelkit",  # dpkg warns for ever after of a package that names none
        "Installed-Size": sum(path.stat().st_size // 1024 + 1 for path in files),
        **dependencies(root / "usr"),
        "Section": "devel",
        "Priority": "optional",
        "Description": f"{summary}\n{DESCRIPTION.rstrip()}",
    }
    (control / "control").write_text("".join(f"{key}: {value}\n" for key, value in fields.items()))
    (control / "md5sums").write_text(
        "".join(
            f"{hashlib.md5(path.read_bytes()).hexdigest()}  {path.relative_to(root)}\n"
            for path in files
        )
    )
    package = folder / f"accelkit_{version}_{architecture}.deb"
    output_of("dpkg-deb", "--root-owner-group", "--build", root, package)
    return package
