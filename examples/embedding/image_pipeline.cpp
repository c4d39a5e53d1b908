// Finds the edges in a colour image: grey, then a separable blur, then a Sobel filter.
//
//   ./image_pipeline edges.pgm
//
// One blur kernel does both directions, the second through transposed views, and is specialised for its tap count.

#include <cstdint>
#include <cstdio>
#include <fstream>
#include <lanewise/lanewise.hpp>
#include <span>
#include <vector>

namespace {

constexpr const char* kSource = R"(
kernel grey(rgb: u8[h, w, 3], luma: out f32[h, w]) {
  luma = 0.299 * f32(rgb[:, :, 0]) + 0.587 * f32(rgb[:, :, 1]) + 0.114 * f32(rgb[:, :, 2])
}

kernel blur_rows(weights: f32[taps], image: f32[h, w], blurred: out f32[h, w - taps + 1]) {
  for row in 0..h {
    for col in 0..w - taps + 1 {
      var total: f32 = 0
      for tap in 0..taps { total += weights[tap] * image[row, col + tap] }
      blurred[row, col] = total
    }
  }
}

kernel sobel(m: f32[h, w], edges: out u8[h - 2, w - 2]) -> i64 {
  for y in 0..h - 2 {
    for x in 0..w - 2 {
      let across = m[y, x + 2] - m[y, x] + 2 * (m[y + 1, x + 2] - m[y + 1, x]) + m[y + 2, x + 2] - m[y + 2, x]
      let down = m[y + 2, x] - m[y, x] + 2 * (m[y + 2, x + 1] - m[y, x + 1]) + m[y + 2, x + 2] - m[y, x + 2]
      edges[y, x] = u8(sqrt(across ** 2 + down ** 2))
    }
  }
  return sum(edges > 127)
})";

constexpr std::int64_t kHeight = 480;
constexpr std::int64_t kWidth = 640;

template <class T>
struct Plane {
  Plane(std::int64_t height, std::int64_t width) : pixels(height * width), view(pixels.data(), {height, width}) {}
  std::vector<T> pixels;
  lanewise::View<T, 2> view;
};

/// An orange disc on a blue ground.
std::vector<std::uint8_t> sample_image() {
  std::vector<std::uint8_t> rgb;
  for (std::int64_t y = -kHeight / 2; y < kHeight / 2; ++y) {
    for (std::int64_t x = -kWidth / 2; x < kWidth / 2; ++x) {
      const bool inside = x * x + y * y < 22'500;
      const std::array<std::uint8_t, 3> orange{255, 160, 0};
      const std::array<std::uint8_t, 3> blue{0, 30, 120};
      for (const std::uint8_t channel : inside ? orange : blue) rgb.push_back(channel);
    }
  }
  return rgb;
}

Plane<std::uint8_t> find_edges(lanewise::View<const std::uint8_t, 3> rgb) {
  using In = lanewise::View<const float, 2>;
  using Out = lanewise::View<float, 2>;
  const std::array weights{0.0625F, 0.25F, 0.375F, 0.25F, 0.0625F};
  const std::int64_t taps = weights.size();

  const auto module = lanewise::compile(kSource, lanewise::Options().threads(0));
  const auto grey = module.kernel("grey").typed<void(decltype(rgb), Out)>();
  const auto blur =
      module.kernel("blur_rows").specialize({{"taps", taps}}).typed<void(std::span<const float>, In, Out)>();
  const auto sobel = module.kernel("sobel").typed<std::int64_t(In, lanewise::View<std::uint8_t, 2>)>();

  const auto [height, width, channels] = rgb.shape();
  const Plane<float> luma(height, width);
  const Plane<float> half_blurred(height, width - taps + 1);
  const Plane<float> blurred(height - taps + 1, width - taps + 1);
  Plane<std::uint8_t> edges(height - taps - 1, width - taps - 1);
  grey(rgb, luma.view);
  blur(weights, luma.view, half_blurred.view);
  blur(weights, half_blurred.view.transposed(), blurred.view.transposed());
  std::printf("%ld pixels lie on an edge\n", sobel(blurred.view, edges.view));
  return edges;
}

bool save(const Plane<std::uint8_t>& image, const char* path) {
  std::ofstream file(path, std::ios::binary);
  file << "P5\n" << image.view.shape()[1] << ' ' << image.view.shape()[0] << "\n255\n";
  file.write(reinterpret_cast<const char*>(image.pixels.data()), std::ssize(image.pixels));
  return file.flush().good();
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::vector<std::uint8_t> rgb = sample_image();
    const Plane<std::uint8_t> edges = find_edges({rgb.data(), {kHeight, kWidth, 3}});
    if (argc < 2 || save(edges, argv[1])) return 0;
    std::perror(argv[1]);
  } catch (const lanewise::Error& error) {
    std::fputs(error.report().c_str(), stderr);
  }
  return 1;
}
