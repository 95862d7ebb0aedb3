"""A transform coder whose transforms are learnt by PCA. docs/pcaz-format.md specifies it.

Values become bytes in three steps: `transform`, quantisation in `pyramid`, and `entropy` coding.
`bitstream` orders the parts of a file and decodes it. `encoder` makes a file for one quantiser
step, and `rate_control` finds the step that meets a target.
"""

from pcadesk.core.codec.bitstream import NoData, decode
from pcadesk.core.codec.entropy import DecodeError
from pcadesk.core.codec.rate_control import TILE_SIDES, Encoded, encode, sweep

__all__ = ["TILE_SIDES", "DecodeError", "Encoded", "NoData", "decode", "encode", "sweep"]
