"""Runs kernels over a Dask cluster. Each worker receives their source, and compiles it for its own CPU."""

import dask.array as da
import numpy as np
from distributed import Client

import lanewise

SOURCE = """
kernel brighten(pixel: f32) -> f32 { return sqrt(pixel) }

kernel blur(image: f32[h, w], result: out f32[h, w]) {
  for y in 1..h - 1 {
    for x in 1..w - 1 {
      result[y, x] = (image[y - 1, x] + image[y + 1, x] + image[y, x - 1] + image[y, x + 1]) / 4
    }
  }
}
"""


def main() -> None:
    module = lanewise.compile(SOURCE, threads=1)  # The workers already share out the cores.
    brighten = module.brighten.ufunc
    pixels = np.random.default_rng(1).random((1000, 1000), np.float32)
    like_pixels = np.empty((0, 0), np.float32)

    with Client(host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None):
        bright = brighten(da.from_array(pixels, chunks=250))
        result = bright.map_overlap(module.blur, depth=1, boundary="none", meta=like_pixels).compute()

    print("the same as on one machine:", np.array_equal(result, module.blur(brighten(pixels))))


if __name__ == "__main__":
    main()
