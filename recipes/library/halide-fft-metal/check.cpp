// check SIZE: compares the FFT with a plain DFT, and prints its best time. It needs only Halide's runtime.
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <complex>
#include <cstdio>
#include <string>
#include <vector>

#include "runtime.h"

extern "C" int fft(halide_buffer_t* input, halide_buffer_t* output);

namespace {

struct Square {
  explicit Square(int size)
      : values(size_t(size) * size), shape{{0, 2, 1}, {0, size, 2}, {0, size, 2 * size}} {
    buffer.host = reinterpret_cast<uint8_t*>(values.data());
    buffer.type = halide_type_t(halide_type_float, 32);
    buffer.dimensions = 3;
    buffer.dim = shape.data();
  }

  std::vector<std::complex<float>> values;
  std::vector<halide_dimension_t> shape;
  halide_buffer_t buffer{};
};

std::complex<double> dft_at(const Square& input, int size, int u, int v) {
  std::complex<double> sum;
  for (int i = 0; i < size * size; ++i) {
    const int turns = (u * (i % size) + v * (i / size)) % size;
    sum += std::complex<double>(input.values[i]) * std::polar(1.0, -2 * std::acos(-1.0) * turns / size);
  }
  return sum;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  dlopen("libOpenCL.so.1",
         RTLD_NOW | RTLD_GLOBAL);  // Halide looks only for the name that a -dev package adds
  const int size = std::stoi(argv[1]);
  Square input(size);
  Square output(size);
  for (int i = 0; i < size * size; ++i)
    input.values[i] = {float(i * 37 % 101) / 101, float(i * 59 % 103) / -103};
  input.buffer.set_host_dirty();

  double best = 1e30;
  for (int run = 0; run < 20; ++run) {
    const auto start = std::chrono::steady_clock::now();
    if (fft(&input.buffer, &output.buffer) != 0 || halide_device_sync(nullptr, &output.buffer) != 0) return 1;
    best = std::min(
        best, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  if (halide_copy_to_host(nullptr, &output.buffer) != 0) return 1;
  for (int i = 0; i < size * size; ++i) {
    const double error =
        std::abs(std::complex<double>(output.values[i]) - dft_at(input, size, i % size, i / size));
    if (error < 1e-5 * size * size) continue;
    std::fprintf(stderr, "wrong result: the FFT differs from the DFT\nby %g at (%d, %d)\n", error, i % size,
                 i / size);
    return 1;
  }
  std::printf("time_ms=%.4f\n", best);
}
