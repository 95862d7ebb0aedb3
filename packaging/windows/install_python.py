"""Put conda-forge's Python for Windows, and its ICU, into two folders: PYTHON_FOLDER ICU_FOLDER.

`try-wine` runs this on Linux. Qt loads Windows' own ICU, which Wine lacks.
"""

import asyncio
import sys

import rattler


async def install(spec, folder):
    records = await rattler.solve(["conda-forge"], [spec], platforms=["win-64", "noarch"])
    await rattler.install(records, folder, platform=rattler.Platform("win-64"), show_progress=False)


for spec, folder in zip(["python=3.12", "icu"], sys.argv[1:], strict=True):
    asyncio.run(install(spec, folder))
