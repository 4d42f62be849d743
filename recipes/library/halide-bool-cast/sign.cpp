// sign TARGET: generates a GPU kernel for the sign of each element, four at a time.
#include <Halide.h>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  Halide::ImageParam values(Halide::Float(32), 1, "values");
  const Halide::Var x("x");
  const Halide::Var thread("thread");
  Halide::Func sign("sign");
  sign(x) = Halide::cast<float>(values(x) >= 0) - Halide::cast<float>(values(x) < 0);
  sign.vectorize(x, 4).gpu_tile(x, thread, 8);
  sign.compile_to_object("sign.o", {values}, "sign",
                         Halide::Target(argv[1]).with_feature(Halide::Target::NoRuntime));
}
