//! What tells a wave its place in a cluster of workgroups (section 2.3.1 of the CDNA5 guide).
//!
//! The workgroups of a cluster still run one after another. That serves for multicast loads, since each workgroup
//! asks for its own copy, and for the cluster's barrier unless data passes across it.

use wavecheck_isa::Reg;

use crate::wave::Wave;
use crate::word::Word;

/// Sets `ttmp6` and IB_STS2, and gives the cluster's place in the grid, which takes the place of the workgroup's.
pub(crate) fn join(wave: &mut Wave, workgroup: [u32; 3], cluster: [u32; 3]) -> [u32; 3] {
    let ([x, y, z], [width, height, depth]) =
        ([0, 1, 2].map(|axis| workgroup[axis] % cluster[axis]), cluster);
    let last = width * height * depth - 1;
    let fields = [x, y, z, width - 1, height - 1, depth - 1, last];
    let bits = fields.into_iter().rev().fold(0, |bits, field| bits << 4 | u64::from(field));
    wave.poke(Reg::ttmp(6), Word::UNDEFINED.with_field(0, 28, Word::known(bits)));
    // Bits 9:6 number the cluster from 1, and a lone workgroup is none. Bits 24:21 number the workgroup.
    wave.cluster_status = u32::from(last > 0) << 6 | ((z * height + y) * width + x) << 21;
    [0, 1, 2].map(|axis| workgroup[axis] / cluster[axis])
}
