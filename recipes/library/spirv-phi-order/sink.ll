; %scaled is used only in %join, which does not always run, so MachineSink moves it there.
define spir_kernel void @blend(i32 addrspace(1)* %out, i32 %value, i32 %factor, i32 %mode) {
entry:
  %scaled = mul i32 %value, %factor
  %wanted = icmp sgt i32 %mode, 0
  br i1 %wanted, label %choose, label %done

choose:
  %fresh = icmp sgt i32 %value, %factor
  br i1 %fresh, label %fetch, label %join

fetch:
  %old = load volatile i32, i32 addrspace(1)* %out
  br label %join

join:
  %base = phi i32 [ %old, %fetch ], [ %mode, %choose ]
  %sum = add i32 %base, %scaled
  store i32 %sum, i32 addrspace(1)* %out
  br label %done

done:
  ret void
}
