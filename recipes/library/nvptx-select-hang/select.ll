; Five lanes are not a power of two, so the select must be widened and then split.
define void @clamp_lanes(<5 x i32>* %out, <5 x i32>* %values, <5 x i32>* %limits) {
  %value = load <5 x i32>, <5 x i32>* %values
  %limit = load <5 x i32>, <5 x i32>* %limits
  %over = icmp sgt <5 x i32> %value, %limit
  %clamped = select <5 x i1> %over, <5 x i32> %limit, <5 x i32> %value
  store <5 x i32> %clamped, <5 x i32>* %out
  ret void
}
