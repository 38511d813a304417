//! How the time of each stage grows with the kernel.

use crate::clock::fastest;
use crate::support::{SIZES, STAGES, Workload};

pub fn stages() {
    let workloads = SIZES.map(Workload::of_size);
    for (name, stage) in STAGES {
        let [small, large] = workloads.each_ref().map(|workload| 1e3 * fastest(15, || stage(workload)));
        println!("  {name}: {:.1}-fold ({small:.2} ms, {large:.1} ms)", large / small);
    }
}
