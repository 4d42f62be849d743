// generate fft TARGET SIZE   writes fft.o: the 2-D transform of complex values, laid out as (part, x, y)
// generate runtime TARGET    writes runtime.o, runtime.h, and the linker flags that they need to `libraries`
#include <Halide.h>

#include <fstream>

namespace {

constexpr double pi = 3.14159265358979323846;

struct Complex {
  Halide::Expr re;
  Halide::Expr im;
};

// One Cooley-Tukey stage of radix `radix`, in Stockham's order, after stages whose radices multiply to
// `done`.
Halide::Func stage(const Halide::Func& in, const Halide::Func& twiddles, int size, int done, int radix,
                   bool transpose) {
  const Halide::Var x("x");
  const Halide::Var y("y");
  const int span = done * radix;
  const Halide::Expr along = transpose ? y : x;
  const Halide::Expr across = transpose ? x : y;
  const Halide::RDom r(0, radix);
  const Halide::Expr from = along / span * done + along % done + r * (size / radix);
  const Halide::Expr angle = r * (along % span) * (size / span) % size;
  const Complex value{in(from, across)[0], in(from, across)[1]};
  const Complex factor{twiddles(0, angle), twiddles(1, angle)};

  Halide::Func sum;
  sum(x, y) = {0.0F, 0.0F};
  sum(x, y) +=
      Halide::Tuple(value.re * factor.re - value.im * factor.im, value.re * factor.im + value.im * factor.re);
  Halide::Func out;
  out(x, y) = sum(x, y);
  const Halide::Var thread_x;
  const Halide::Var thread_y;
  out.compute_root().gpu_tile(x, y, thread_x, thread_y, 4, 4);
  return out;
}

void write_fft(const Halide::Target& target, int size) {
  const Halide::Var part("part");
  const Halide::Var x("x");
  const Halide::Var y("y");
  Halide::ImageParam input(Halide::Float(32), 3, "input");
  Halide::Func twiddles("twiddles");
  const Halide::Expr angle = x * static_cast<float>(-2 * pi / size);
  twiddles(part, x) = Halide::select(part == 0, Halide::cos(angle), Halide::sin(angle));
  twiddles.compute_root().bound(part, 0, 2).bound(x, 0, size).unroll(part).unroll(x);

  Halide::Func values;
  values(x, y) = {input(0, x, y), input(1, x, y)};
  // Each pass ends transposed, so the second one does the columns.
  for (int pass = 0; pass < 2; ++pass)
    values = stage(stage(values, twiddles, size, 1, 4, false), twiddles, size, 4, size / 4, true);

  Halide::Func fft("fft");
  fft(part, x, y) = Halide::select(part == 0, values(x, y)[0], values(x, y)[1]);
  const Halide::Var thread_x;
  const Halide::Var thread_y;
  fft.bound(part, 0, 2)
      .bound(x, 0, size)
      .bound(y, 0, size)
      .unroll(part)
      .gpu_tile(x, y, thread_x, thread_y, 4, 4);
  fft.compile_to_object("fft.o", {input}, "fft", target.with_feature(Halide::Target::NoRuntime));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const Halide::Target target(argv[2]);
  if (argc == 3) {
    Halide::compile_standalone_runtime("runtime.o", target);
    Halide::Func nothing("nothing");  // its header declares the whole runtime
    nothing() = 0;
    nothing.compile_to_header("runtime.h", {}, "nothing", target);
    std::ofstream("libraries") << (target.has_feature(Halide::Target::Metal)
                                       ? "-framework Metal -framework Foundation"
                                       : "");
    return 0;
  }
  const int size = std::stoi(argv[3]);
  if (size < 4 || size % 4 != 0) return 125;  // the first stage has radix 4
  write_fft(target, size);
}
