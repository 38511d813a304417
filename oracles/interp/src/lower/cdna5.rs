//! CDNA5's tensor copies, and its clusters of workgroups.

use smallvec::smallvec;
use wavecheck_ir as ir;
use wavecheck_isa::{Arch, Machine};
use wavecheck_numerics::tensor::GROUP_DWORDS;

use super::intrinsic::{Found, Site};
use super::{Lowerer, Slots, unsupported};
use crate::code::{Op, Query, Slot};
use crate::scalar::int;
use crate::value::Scalar;

/// The barrier of a cluster, as the low 16 bits of its number.
const CLUSTER_BARRIER: u128 = -3i16 as u16 as u128;
/// The most workgroups in a cluster, by section 2.3 of the guide.
const MAX_WORKGROUPS: u32 = 16;
/// The cluster of a kernel that leaves the shape to its launch.
const ANY_CLUSTER: [u32; 3] = [2, 1, 1];

/// The workgroups along each axis of the clusters that a kernel is launched in, if it needs any.
pub(super) fn cluster_of(module: &ir::Module, kernel: &ir::Function, machine: Machine) -> Option<[u32; 3]> {
    let reads_place =
        || module.functions.values().any(|it| it.name.starts_with("llvm.amdgcn.cluster.workgroup."));
    let cluster = match kernel.attrs.get("amdgpu-cluster-dims") {
        Some("1024,1024,1024") => ANY_CLUSTER,
        Some(sizes) => Vec::from_iter(sizes.split(',').flat_map(str::parse)).try_into().ok()?,
        None => Some(ANY_CLUSTER).filter(|_| reads_place())?,
    };
    let workgroups = cluster.into_iter().fold(1, u32::saturating_mul);
    let can_have_one = machine.target.arch() == Arch::Cdna5 && kernel.is_kernel();
    (can_have_one && (1..=MAX_WORKGROUPS).contains(&workgroups)).then_some(cluster)
}

impl Lowerer<'_> {
    pub(super) fn cdna5_intrinsic(&mut self, site: &Site) -> Found {
        let name = &site.name["amdgcn.".len()..];
        match name.trim_end_matches(".d2") {
            copy @ ("tensor.load.to.lds" | "tensor.store.from.lds") => {
                self.tensor_copy(site, if copy == name { 4 } else { 2 }, copy.starts_with("tensor.load"))?
            }
            // Workgroups run one after another, so those that pass data through memory are seen to race.
            "s.barrier.signal" | "s.barrier.wait" if self.immediate(site, 0)? & 0xffff == CLUSTER_BARRIER => {
            }
            "s.cluster.barrier" => {
                [Op::Fence, Op::BarrierSignal, Op::BarrierWait].into_iter().for_each(|op| self.emit(op))
            }
            _ => return name.strip_prefix("cluster.").map_or(Ok(None), |name| self.place_in_cluster(name)),
        }
        Ok(Some(Slots::new()))
    }

    fn tensor_copy(&mut self, site: &Site, groups: usize, is_load: bool) -> super::Lowered<()> {
        let mut descriptor = [self.number(Scalar::I32, 0); 20];
        let mut rest = &mut descriptor[..];
        for (group, count) in GROUP_DWORDS.into_iter().enumerate().take(groups) {
            let dwords = site.arg(group)?;
            match rest.split_off_mut(..count) {
                Some(places) if dwords.len() == count && dwords[0].ty == Scalar::I32 => {
                    places.copy_from_slice(dwords)
                }
                _ => return site.malformed(),
            }
        }
        self.require_uniform(&descriptor, "a tensor descriptor is divergent");
        self.emit(Op::Tensor { descriptor: Box::new(descriptor), is_load });
        Ok(())
    }

    fn place_in_cluster(&mut self, name: &str) -> Found {
        let (what, last) = name.rsplit_once('.').unwrap_or_default();
        if what != "id" && !what.starts_with("workgroup.") {
            return Ok(None);
        }
        let cluster = match self.code.cluster {
            Some(cluster) => cluster,
            // Outside a cluster, hardware gives the workgroup's own id.
            None if what == "id" => [1; 3],
            None => return unsupported("a place in a cluster, in a launch that has none"),
        };
        let axis = ["x", "y", "z"].iter().position(|&axis| axis == last);
        let result = match (what, axis) {
            ("id", Some(axis)) => self.split_workgroup_id(axis, cluster[axis], true),
            ("workgroup.id", Some(axis)) => self.split_workgroup_id(axis, cluster[axis], false),
            ("workgroup.max.id", Some(axis)) => self.number(Scalar::I32, cluster[axis] - 1),
            ("workgroup.max.flat", _) => self.number(Scalar::I32, cluster.iter().product::<u32>() - 1),
            ("workgroup.flat", _) => (0..3).rev().fold(self.number(Scalar::I32, 0), |outer, axis| {
                let size = self.number(Scalar::I32, cluster[axis]);
                let terms = [
                    self.plain(int::MUL, [outer, size]),
                    self.split_workgroup_id(axis, cluster[axis], false),
                ];
                self.plain(int::ADD, terms)
            }),
            _ => return Ok(None),
        };
        Ok(Some(smallvec![result]))
    }

    /// Along one axis, the cluster's place in the grid, or else the workgroup's in the cluster.
    fn split_workgroup_id(&mut self, axis: usize, size: u32, is_cluster: bool) -> Slot {
        self.query(if is_cluster { Query::ClusterId(axis, size) } else { Query::IdInCluster(axis, size) })
    }
}
