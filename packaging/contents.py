"""What the bundle needs that PyInstaller cannot see, and what it sees that is not needed."""

import re
import subprocess
import sys
from pathlib import Path

import imagecodecs
import tifffile
from PyInstaller.utils.hooks import collect_submodules

import pcadesk

UNUSED_MODULES = [
    "pillow_heif",  # It is under the GPL.
    "readline",  # So is its library.
    # Development packages, which our libraries import where they find them.
    *("cv2", "hypothesis", "imageio", "mypy", "pygments", "pytest", "rich", "scipy"),
    *("setuptools", "skimage", "sklearn"),
    # PCA Desk has no use for a network, OpenSSL or a second toolkit.
    *("PySide6.QtNetwork", "_hashlib", "_ssl", "curses", "ssl", "tkinter"),
]

_UNUSED_FILE = re.compile(
    r"""
    PySide6/(Qt/)?translations/
    | /plugins/(egldeviceintegrations|generic|networkinformation|tls|xcbglintegrations)/
    | /plugins/wayland-graphics-integration
    | q(eglfs|linuxfb|minimal|pdf|tvirtualkeyboard|vkkhrdisplay|vnc)\w*\.(so|dll|dylib)
    | Qt6?(EglFS|EglFs|Network|Pdf|Qml|Quick|VirtualKeyboard)
    | opengl32sw\.dll
    | pcadesk-[^/]*\.dist-info/  # It names the builder's folder.
    """,
    re.VERBOSE,
)

# On Linux the system's own graphics, font and C++ libraries must be used, since its drivers and
# themes are built against them. These few are small, stand alone, and are often not installed or
# installed under another version.
_PORTABLE_LIBRARY = re.compile(
    r"lib(python|bz2|expat|ffi|lzma|mpdec|sqlite3|uuid"
    r"|xcb-(cursor|icccm|image|keysyms|render-util|util))"
)


def late_imports():
    """Return the modules that are imported by name, while the program runs."""
    return [*collect_submodules("pcadesk", on_error="raise"), *sorted(_codecs())]


def _codecs():
    """Return the extensions of imagecodecs that we or tifffile call. The rest are large."""
    sources = [*Path(pcadesk.__file__).parent.rglob("*.py"), Path(tifffile.tifffile.__file__)]
    text = "".join(source.read_text("utf-8") for source in sources)
    called = re.findall(r"\bimagecodecs\.([a-z0-9]+_\w+)", text)
    for name in [*called, "ljpeg_decode"]:  # `jpeg_decode` falls back on the last.
        getattr(imagecodecs, name)  # This imports the function's extension.
    return {module for module in sys.modules if module.startswith("imagecodecs._")}


def trim(entries):
    """Return those of PyInstaller's (name, source, kind) entries that the bundle keeps."""
    return [
        (name, source, kind)
        for name, source, kind in entries
        if not _UNUSED_FILE.search(Path(name).as_posix())
        and (not is_system_library(source) or _PORTABLE_LIBRARY.match(name))
    ]


def strip_debugging_data(internal):
    """Shrink NumKong, and a Python that was built from source, by a quarter of the bundle.

    Nothing else is stripped: `strip` can break a library that was rewritten after linking, as
    most of those in wheels are.
    """
    patterns = "libpython3*", "python3*/lib-dynload/*.so", "numkong/*.so"
    for library in (path for pattern in patterns for path in internal.glob(pattern)):
        if b".debug_info" in library.read_bytes():
            subprocess.run(["strip", "--strip-debug", library], check=True)


def is_system_library(source):
    return sys.platform == "linux" and bool(re.match(r"(/usr)?/lib(64)?/(?!python)", source))
