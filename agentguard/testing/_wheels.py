"""Small, valid wheels, built in memory."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from packaging.utils import canonicalize_name


class Wheel(NamedTuple):
    """A file to put on an index."""

    filename: str
    content: bytes

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


def build_wheel(
    name: str,
    version: str = "1.0",
    *,
    files: Mapping[str, str | bytes] | None = None,
    requires: Iterable[str] = (),
    scripts: Mapping[str, str] | None = None,
) -> Wheel:
    """A pure Python wheel. The same arguments give the same bytes.

    Args:
        files: Each path and its content. By default, one package that has only a `__version__`.
        requires: Its requirements, such as `other>=1`.
        scripts: Each command and its entry point, such as `{"demo": "demo:main"}`.
    """
    module = canonicalize_name(name).replace("-", "_")
    info = f"{module}-{version}.dist-info"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    metadata += [f"Requires-Dist: {requirement}" for requirement in requires]
    members = dict({f"{module}/__init__.py": f'__version__ = "{version}"\n'} if files is None else files)
    members[f"{info}/METADATA"] = "\n".join([*metadata, ""])
    members[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    if scripts:
        lines = (f"{command} = {target}\n" for command, target in scripts.items())
        members[f"{info}/entry_points.txt"] = "[console_scripts]\n" + "".join(lines)
    buffer = io.BytesIO()
    record = ""
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, given in members.items():
            content = given.encode() if isinstance(given, str) else given
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
            record += f"{path},sha256={digest},{len(content)}\n"
            archive.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED)
        archive.writestr(zipfile.ZipInfo(f"{info}/RECORD"), f"{record}{info}/RECORD,,\n")
    return Wheel(f"{module}-{version}-py3-none-any.whl", buffer.getvalue())
