//! Tensor copies and clusters of workgroups.

use wavecheck_testkit::has_tools;

use crate::Scratch;
use crate::support::wavecheck;

/// Loads a tile of 4 by 3 dwords from a tensor of 3 by 2 whose rows are 10 dwords apart, and stores all of it.
const TILE: &str = "; RUN: llc -mcpu=gfx1250
@tile = internal addrspace(3) global [12 x i32] poison
define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) \"amdgpu-flat-work-group-size\"=\"32,32\" {
  %lds = ptrtoint ptr addrspace(3) @tile to i32
  %in.bits = ptrtoint ptr addrspace(1) %in to i64
  %in.typed = or i64 %in.bits, -9223372036854775808
  %in.wide = insertelement <2 x i64> <i64 1, i64 0>, i64 %in.typed, i32 1
  %in.dwords = bitcast <2 x i64> %in.wide to <4 x i32>
  %from = insertelement <4 x i32> %in.dwords, i32 %lds, i32 1
  call void @llvm.amdgcn.tensor.load.to.lds.d2(<4 x i32> %from,
    <8 x i32> <i32 131072, i32 196608, i32 131072, i32 262144, i32 3, i32 10, i32 0, i32 0>, i32 0)
  call void @llvm.amdgcn.s.wait.tensorcnt(i16 0)
  %out.bits = ptrtoint ptr addrspace(1) %out to i64
  %out.typed = or i64 %out.bits, -9223372036854775808
  %out.wide = insertelement <2 x i64> <i64 1, i64 0>, i64 %out.typed, i32 1
  %out.dwords = bitcast <2 x i64> %out.wide to <4 x i32>
  %to = insertelement <4 x i32> %out.dwords, i32 %lds, i32 1
  call void @llvm.amdgcn.tensor.store.from.lds.d2(<4 x i32> %to,
    <8 x i32> <i32 131072, i32 262144, i32 196608, i32 262144, i32 3, i32 4, i32 0, i32 0>, i32 0)
  %last = getelementptr i32, ptr addrspace(1) %out, i32 12
  %first = load i32, ptr addrspace(3) @tile
  store i32 %first, ptr addrspace(1) %last
  ret void
}
";

/// Each workgroup stores its cluster's place and its own in that cluster, as two digits.
const PLACES: &str = "; RUN: llc -mcpu=gfx1250
define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) \"amdgpu-cluster-dims\"=\"DIMS\" {
  %workgroup = call i32 @llvm.amdgcn.workgroup.id.x()
  %cluster = call i32 @llvm.amdgcn.cluster.id.x()
  %within = call i32 @llvm.amdgcn.cluster.workgroup.flat.id()
  call void @llvm.amdgcn.s.cluster.barrier()
  %tens = mul i32 %cluster, 10
  %digits = add i32 %tens, %within
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %workgroup
  store i32 %digits, ptr addrspace(1) %to
  ret void
}
";

impl Scratch {
    /// A launch file with these fields, whose two buffers count up from 1, and whose second must end up as given.
    pub fn expecting(&self, fields: &str, dwords: &[u32]) -> String {
        self.write("x.bin", Vec::from_iter((1..=64u32).flat_map(u32::to_le_bytes)));
        self.write("y.bin", Vec::from_iter(dwords.iter().copied().flat_map(u32::to_le_bytes)));
        let rest = r#""args": [{"buffer": "x.bin"}, {"buffer": "x.bin"}],
                      "expect": [{"arg": 1, "file": "y.bin", "type": "i32"}]"#;
        self.write("launch.json", format!("{{{fields}, {rest}}}"))
    }
}

#[test]
fn a_tile_is_copied_with_zeros_past_the_tensor_s_end() {
    let scratch = Scratch::new();
    let ir = scratch.write("tile.ll", TILE);
    let launch = scratch.expecting(r#""block": [32]"#, &[1, 2, 3, 0, 11, 12, 13, 0, 0, 0, 0, 0, 1, 14]);
    wavecheck(&format!("run {ir} --launch {launch}")).expect(0, &["clean"]);
    let assembly = wavecheck(&format!("compile {ir}")).expect(0, &["tensor_load_to_lds"]).stdout;
    wavecheck(&format!("run {} --launch {launch}", scratch.write("tile.s", &assembly))).expect(0, &["clean"]);

    let check = |old: &str, new: &str| {
        assert!(assembly.contains(old), "{assembly}");
        wavecheck(&format!("check {ir} --asm {}", scratch.write("changed.s", assembly.replace(old, new))))
    };
    check(", 10\n", ", 11\n").expect(1, &["wrong-code"]);
    check("s_wait_tensorcnt 0", "s_wait_tensorcnt 1").expect(1, &["sync", "before a wait"]);
    if has_tools(&["llc-22"]) {
        wavecheck(&format!("check {ir} --compiler llc-22")).expect(0, &["100% compared"]);
    }
}

#[test]
fn a_kernel_that_asks_for_clusters_runs_in_them() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    // The grid is rounded up to whole clusters.
    let launch = scratch.expecting(r#""grid": [5], "block": [32]"#, &[0, 1, 10, 11, 20, 21, 7]);
    for dims in ["2,1,1", "1024,1024,1024"] {
        let ir = scratch.write("places.ll", PLACES.replace("DIMS", dims));
        wavecheck(&format!("check {ir} --compiler llc-22 --launch {launch}")).expect(0, &["clean"]);
        let wrong = scratch.compile_with_llc("places", "gfx1250").replace("ttmp6", "ttmp9");
        wavecheck(&format!("check {ir} --asm {}", scratch.write("wrong.s", wrong)))
            .expect(1, &["wrong-code"]);
        wavecheck(&format!("check {ir} --compiler embedded")).expect(125, &["clusters"]);
    }
}
