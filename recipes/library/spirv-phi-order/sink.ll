; %0 is used only in %join, which does not always run, so MachineSink moves it there. With a name it would stay,
; because OpName counts as a use.
define spir_kernel void @blend(i32 addrspace(1)* %out, i32 %value, i32 %factor, i32 %mode) {
entry:
  %0 = mul i32 %value, %factor
  %fresh = icmp sgt i32 %mode, 0
  br i1 %fresh, label %fetch, label %join

fetch:
  %old = load volatile i32, i32 addrspace(1)* %out
  %wanted = icmp sgt i32 %old, %factor
  br i1 %wanted, label %join, label %done

join:
  %base = phi i32 [ %old, %fetch ], [ %mode, %entry ]
  %sum = add i32 %base, %0
  store i32 %sum, i32 addrspace(1)* %out
  br label %done

done:
  ret void
}
