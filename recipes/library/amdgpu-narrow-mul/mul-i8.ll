; The arguments differ between work items, which is what makes the 24-bit form worth having.
define <1 x i8> @scale(<1 x i8> %value, <1 x i8> %factor) {
  %product = mul <1 x i8> %value, %factor
  ret <1 x i8> %product
}
