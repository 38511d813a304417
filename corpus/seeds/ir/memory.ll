@table = internal addrspace(4) constant { [3 x i16], float, ptr } { [3 x i16] [i16 1, i16 -2, i16 3], float 1.5, ptr @helper }
@text = private addrspace(4) constant [4 x i8] c"abc\00"
@counter = addrspace(1) global i64 0
@tile = internal addrspace(3) global [64 x float] poison
@dynamic = external addrspace(3) global [0 x i32]

define i32 @helper(ptr addrspace(5) byval([2 x i32]) %pair, i8 signext %n) {
  %space = alloca i32, i8 %n, addrspace(5)
  call void @llvm.memset.p5.i32(ptr addrspace(5) %space, i8 %n, i32 4, i1 false)
  call void @llvm.memmove.p5.p5.i8(ptr addrspace(5) %pair, ptr addrspace(5) %space, i8 %n, i1 false)
  %x = load i32, ptr addrspace(5) %pair
  ret i32 %x
}

define amdgpu_kernel void @k(ptr %flat, ptr addrspace(1) %out, { i8, double } %both, ptr addrspace(4) byref([8 x i32]) %list) {
  %pair = alloca [2 x i32], addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %pair, ptr addrspace(4) @table, i64 8, i1 false)
  %n = load i8, ptr addrspace(4) @text
  %x = call i32 @helper(ptr addrspace(5) byval([2 x i32]) %pair, i8 signext %n)
  %old = atomicrmw nand ptr addrspace(1) @counter, i64 5 seq_cst
  %sum = atomicrmw fadd ptr addrspace(3) @tile, float 1.0 syncscope("workgroup") monotonic
  %most = atomicrmw fmax ptr %flat, float %sum acquire
  %byte = atomicrmw add ptr addrspace(1) %out, i8 %n release
  %swap = cmpxchg ptr addrspace(3) @dynamic, i32 %x, i32 7 acq_rel monotonic
  %half = cmpxchg ptr %flat, i16 1, i16 2 monotonic monotonic
  %seen = load atomic i32, ptr addrspace(1) %out acquire, align 4
  store atomic i32 %seen, ptr %flat release, align 4
  %local = addrspacecast ptr %flat to ptr addrspace(3)
  %d = extractvalue { i8, double } %both, 1
  store double %d, ptr addrspace(3) %local, align 1
  %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %out, i16 0, i64 256, i32 0)
  %got = call <2 x i32> @llvm.amdgcn.raw.ptr.buffer.load.v2i32(ptr addrspace(8) %resource, i32 %x, i32 4, i32 0)
  call void @llvm.amdgcn.raw.ptr.buffer.store.v2i32(<2 x i32> %got, ptr addrspace(8) %resource, i32 %seen, i32 0, i32 0)
  fence syncscope("agent") seq_cst
  ret void
}
