define amdgpu_kernel void @k(ptr addrspace(1) %p, double %d, <4 x i16> %v, half %h) {
  %id = call i32 @llvm.amdgcn.workitem.id.y()
  %group = call i32 @llvm.amdgcn.workgroup.id.z()
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %a = load volatile float, ptr addrspace(4) %packet
  %b = load float, ptr addrspace(4) %hidden
  %q = fdiv float %a, %b
  %r = call float @llvm.sqrt.f32(float %q)
  %e = call float @llvm.exp2.f32(float %r)
  %l = call float @llvm.ldexp.f32.i32(float %e, i32 %id)
  %n = call float @llvm.round.f32(float %l)
  %m = call float @llvm.maximum.f32(float %n, float %a)
  %c = call i1 @llvm.is.fpclass.f32(float %m, i32 519)
  %w = fdiv double %d, 3.0
  %t = fptrunc double %w to half
  %u = fdiv half %t, %h
  %i = fptosi double %w to i64
  %f = uitofp i64 %i to float
  %s = call i16 @llvm.vector.reduce.smax.v4i16(<4 x i16> %v)
  %k = call i32 @llvm.scmp.i32.i32(i32 %id, i32 %group)
  %z = select i1 %c, i32 %k, i32 %id
  %to = getelementptr { half, i16, float }, ptr addrspace(1) %p, i32 %z
  %one = insertvalue { half, i16, float } poison, half %u, 0
  %two = insertvalue { half, i16, float } %one, i16 %s, 1
  %all = insertvalue { half, i16, float } %two, float %f, 2
  store { half, i16, float } %all, ptr addrspace(1) %to
  br i1 %c, label %stop, label %done
stop:
  call void @llvm.trap()
  unreachable
done:
  ret void
}
