# PyInstaller's recipe for Linux, Windows and macOS. `packaging/build` runs it.
import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.config import CONF

HERE = Path(CONF["specpath"])
ROOT = HERE.parent
sys.path.insert(0, str(HERE))

import contents
import licences

from pcadesk import __version__
from pcadesk.cli.shortcut import APP_ID, ICON

analysis = Analysis(
    [str(HERE / "launcher.py")],
    pathex=[str(ROOT)],
    datas=[(str(ROOT / "resources"), "pcadesk/_resources")],
    hiddenimports=contents.late_imports(),
    excludes=contents.UNUSED_MODULES,
)
binaries, datas = contents.trim(analysis.binaries), contents.trim(analysis.datas)
datas += licences.gather(analysis.pure, binaries)
archive = PYZ(analysis.pure)


def program(name, console):
    icon = None if sys.platform == "linux" else str(ICON)
    return EXE(
        archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon
    )


# Only on Windows does a program have to choose between having a console and not having one.
programs = [program("pcadesk", console=sys.platform != "darwin")]
if sys.platform == "win32":
    programs.append(program("pcadesk-gui", console=False))
folder = COLLECT(*programs, binaries, datas, name="pcadesk", upx=False)

if sys.platform == "linux":
    contents.strip_debugging_data(Path(folder.name, "_internal"))

if sys.platform == "darwin":
    own_types = {"pcaz": "PCA Desk compressed image", "pcadesk": "PCA Desk workspace"}
    BUNDLE(
        folder,
        name="PCA Desk.app",
        icon=str(ICON),
        bundle_identifier=APP_ID,
        version=__version__,
        info_plist={
            "CFBundleVersion": __version__,
            "LSApplicationCategoryType": "public.app-category.education",
            "LSMinimumSystemVersion": "14.0",  # That of the Qt wheel in uv.lock.
            "NSPrincipalClass": "NSApplication",
            "UTExportedTypeDeclarations": [
                {
                    "UTTypeIdentifier": f"{APP_ID}.{suffix}",
                    "UTTypeDescription": description,
                    "UTTypeConformsTo": ["public.data"],
                    "UTTypeTagSpecification": {"public.filename-extension": [suffix]},
                }
                for suffix, description in own_types.items()
            ],
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "PCA Desk file",
                    "CFBundleTypeRole": "Editor",
                    "LSHandlerRank": "Owner",
                    "LSItemContentTypes": [f"{APP_ID}.{suffix}" for suffix in own_types],
                },
                {
                    "CFBundleTypeName": "Images or points",
                    "CFBundleTypeRole": "Viewer",
                    "LSHandlerRank": "Alternate",
                    "LSItemContentTypes": [
                        "public.image",
                        "public.folder",
                        "public.delimited-values-text",
                    ],
                },
            ],
        },
    )
