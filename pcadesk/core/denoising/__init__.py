"""Denoising by PCA, with a noise model that is estimated from the data. See docs/noise.md."""

from pcadesk.core.denoising.noise_model import NoiseModel, estimate_noise

__all__ = ["NoiseModel", "estimate_noise"]
