"""LibreOffice as the judge of documents, and a look inside their packages."""

import functools
import io
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path


@functools.cache
def profile():
    """A profile of its own keeps LibreOffice from handing the work to one that the user has open."""
    return tempfile.TemporaryDirectory()


def convert(paths, to, folder):
    """Converts files in one run of LibreOffice. `to` is what `--convert-to` takes, such as `txt:Text`."""
    assert shutil.which("soffice"), "install libreoffice-writer, libreoffice-calc and libreoffice-impress"
    options = ["--headless", f"-env:UserInstallation={Path(profile().name).as_uri()}"]
    command = ["soffice", *options, "--convert-to", to, "--outdir", folder, *paths]
    subprocess.run(command, check=True, capture_output=True, timeout=600)


def members(content):
    """The bytes of each member of a ZIP, by its name and in order."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return packed.getvalue()


def saved(document):
    """The bytes of a document of python-docx, openpyxl or python-pptx."""
    stream = io.BytesIO()
    document.save(stream)
    return stream.getvalue()


def shown_lines(reply):
    """The numbered lines of a reply, without their numbers."""
    rows = (line.partition("\t") for line in reply.split("\n"))
    return [text for number, tab, text in rows if tab and number.isdigit()]
