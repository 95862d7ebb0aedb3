"""Build the bundle, and wrap it for this system. `packaging/build` sets up and runs this.

Given the names of some of its functions, it runs only those.
"""

import os
import platform
import shutil
import subprocess
import sys
import time
from pathlib import Path

from PIL import Image

from pcadesk import __version__
from pcadesk.cli.shortcut import APP_ID, ICON, linux_files
from pcadesk.cli.system_check import LIBRARIES

HERE = Path(__file__).resolve().parent
DIST, WORK = HERE.parent / "dist", HERE.parent / "build" / "bundle"
BUNDLE = DIST / "pcadesk"
STEM = f"pcadesk-{__version__}-{platform.system().lower()}-{platform.machine().lower()}"


def main():
    os.umask(0o022)  # Whoever installs the result must be able to read it.
    wrappers = {"win32": [windows_installer], "darwin": [disk_image]}
    steps = [bundle, *wrappers.get(sys.platform, [portable_archive, debian_package])]
    for step in [globals()[name] for name in sys.argv[1:]] or steps:
        made = step()
        print(f"{made}: {(size(made) or made.stat().st_size) / 2**20:.0f} MiB")


def bundle():
    import PyInstaller.__main__

    shutil.rmtree(WORK, ignore_errors=True)
    options = "--noconfirm", "--log-level=WARN", f"--distpath={DIST}", f"--workpath={WORK}"
    PyInstaller.__main__.run([str(HERE / "pcadesk.spec"), *options])
    return BUNDLE


def size(folder):
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())


def portable_archive():
    archive = DIST / f"{STEM}.tar.gz"
    options = ["--owner=0", "--group=0", "--numeric-owner", f"--directory={DIST}"]
    subprocess.run(["tar", "-czf", archive, *options, BUNDLE.name], check=True)
    return archive


def debian_package():
    tree = WORK / "deb"
    shutil.copytree(BUNDLE, tree / "usr/lib/pcadesk", symlinks=True)
    files = linux_files("pcadesk") | {
        f"metainfo/{APP_ID}.metainfo.xml": (HERE / "linux/pcadesk.metainfo.xml").read_bytes(),
        "doc/pcadesk/copyright": (HERE.parent / "LICENSE").read_bytes(),
    }
    for name, content in files.items():
        _with_folder(tree / "usr/share" / name).write_bytes(content)
    _with_folder(tree / "usr/bin/pcadesk").symlink_to("../lib/pcadesk/pcadesk")
    (tree / "usr/share/doc/pcadesk/licences").symlink_to("../../../lib/pcadesk/_internal/licences")

    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    libraries = {package for needed in LIBRARIES.values() for package in needed.values()}
    control = (HERE / "linux/control").read_text("utf-8")
    _with_folder(tree / "DEBIAN/control").write_text(
        control.format(
            version=__version__,
            architecture=architecture,
            kibibytes=size(tree) // 1024,
            glibc=platform.libc_ver()[1],
            libraries=", ".join(sorted(libraries)),
        )
    )
    package = DIST / f"pcadesk_{__version__}_{architecture}.deb"
    command = ["dpkg-deb", "--root-owner-group", "-Zzstd", "-z9", "--build", tree, package]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return package


def windows_installer():
    """Wrap a bundle that was built on Windows. NSIS itself runs on any system."""
    installer, icon = DIST / f"pcadesk-{__version__}-windows-amd64-setup.exe", WORK / "pcadesk.ico"
    with Image.open(ICON) as picture:
        picture.save(icon)
    compiler = shutil.which("makensis") or Path(
        os.environ["PROGRAMFILES(X86)"], "NSIS/makensis.exe"
    )
    values = {"VERSION": __version__, "BUNDLE": BUNDLE, "ICON": icon, "OUTPUT": installer}
    options = [f"-D{name}={value}" for name, value in values.items()]
    subprocess.run([compiler, "-V2", "-WX", *options, HERE / "windows/pcadesk.nsi"], check=True)
    return installer


def disk_image():
    tree = WORK / "dmg"
    subprocess.run(["ditto", DIST / "PCA Desk.app", tree / "PCA Desk.app"], check=True)
    (tree / "Applications").symlink_to("/Applications")
    image = DIST / f"{STEM}.dmg"
    options = ["-volname", "PCA Desk", "-srcfolder", tree, "-format", "UDZO", "-ov"]
    for _ in range(10):  # It fails with "Resource busy" while macOS is scanning the new files.
        if subprocess.run(["hdiutil", "create", *options, image], check=False).returncode == 0:
            return image
        time.sleep(10)
    sys.exit(f"hdiutil could not make {image}.")


def _with_folder(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


if __name__ == "__main__":
    main()
