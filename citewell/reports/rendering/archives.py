"""Word and Excel files are zip archives, whose members carry the time at which they were written."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo


def without_times(archive: bytes) -> bytes:
    """The same report then gives the same bytes, so the file that an approver opened is the one that is sent."""
    with ZipFile(BytesIO(archive)) as written, ZipFile(file := BytesIO(), "w") as copy:
        for name in written.namelist():
            copy.writestr(ZipInfo(name), written.read(name), ZIP_DEFLATED)
    return file.getvalue()
