//! The pictures in the HTML report.

use std::collections::BTreeMap;

use maud::{Markup, html};
use wavecheck_isa::{self as isa, Access, RegFile};

const WIDTH: f64 = 720.0;
const HEIGHT: f64 = 140.0;

/// A chart's frame, with its greatest value and its last position written at the axes.
fn frame(top: &str, end: &str, contents: Markup) -> Markup {
    html! {
        svg.chart viewBox=(format!("-50 -10 {} {}", WIDTH + 60.0, HEIGHT + 34.0)) role="img" {
            path.axis d=(format!("M0 0V{HEIGHT}H{WIDTH}")) {}
            text x="-6" y="6" text-anchor="end" { (top) }
            text x="-6" y=(HEIGHT) text-anchor="end" { "0" }
            text x=(WIDTH) y=(HEIGHT + 18.0) text-anchor="end" { (end) }
            (contents)
        }
    }
}

/// A line that starts at the origin and steps to each point. Both coordinates run from 0 to 1.
fn steps(points: impl Iterator<Item = (f64, f64)>) -> String {
    let moves: String = points.map(|(x, y)| format!("H{:.1}V{:.1}", x * WIDTH, (1.0 - y) * HEIGHT)).collect();
    format!("M0 {HEIGHT}{moves}H{WIDTH}")
}

/// How many causes had been found by each moment.
pub(super) fn timeline(mut moments: Vec<f64>, seconds: f64) -> Markup {
    moments.sort_by(f64::total_cmp);
    let points = moments
        .iter()
        .zip(1..)
        .map(|(moment, count)| (moment / seconds.max(0.001), f64::from(count) / moments.len() as f64));
    frame(&moments.len().to_string(), &format!("{seconds:.0} s"), html! { path.vgprs d=(steps(points)) {} })
}

pub(super) fn lanes(failing: &[u32]) -> Markup {
    html! { div.lanes { @for lane in 0..64 { span.fault[failing.contains(&lane)] { (lane) } } } }
}

pub(super) fn bars(counts: &BTreeMap<String, u64>, total: u64) -> Markup {
    html! { div.bars { @for (name, count) in counts { div { meter max=(total) value=(count) {} " " (name) " " small { (count) } } } } }
}

/// How many registers of each file hold a value at each instruction. It follows the text, not the
/// control flow, which is enough to show where the pressure is.
pub(super) fn registers(assembly: &str, fault_line: Option<u32>) -> Option<Markup> {
    let module = isa::parse(assembly, None).ok().filter(|module| !module.insts.is_empty())?;
    let counts = RegFile::ALL.map(|file| registers_in_use(&module, file));
    let most = counts.iter().flatten().copied().max()?.max(1);
    let position = |index: usize| index as f64 / module.insts.len() as f64;
    let fault = module.insts.iter().position(|inst| Some(inst.line) == fault_line);
    let lines = html! {
        @for ((counts, name), slot) in counts.iter().zip(["sgprs", "vgprs", "agprs"]).zip(0..) {
            path.(name) d=(steps(counts.iter().enumerate().map(|(index, &count)| (position(index), count as f64 / most as f64)))) {}
            text.(name) x=(slot * 60) y=(HEIGHT + 18.0) { (name.to_uppercase().replace("PRS", "PRs")) }
        }
        @if let Some(index) = fault { path.marker d=(format!("M{:.1} 0V{HEIGHT}", position(index) * WIDTH)) {} }
    };
    Some(frame(&most.to_string(), &format!("{} instructions", module.insts.len()), lines))
}

fn registers_in_use(module: &isa::Module, file: RegFile) -> Vec<usize> {
    let mut live = std::collections::BTreeSet::new();
    let mut counts = vec![0; module.insts.len()];
    for (inst, count) in module.insts.iter().zip(&mut counts).rev() {
        let registers = |is_write: bool| {
            let operands = inst.specs().filter(move |(_, spec)| (spec.access == Access::Write) == is_write);
            let registers = operands.filter_map(|(operand, _)| operand.reg());
            registers.filter(|reg| reg.file == file && !reg.is_special()).flat_map(|reg| reg.indices())
        };
        registers(true).for_each(|index| _ = live.remove(&index));
        live.extend(registers(false));
        *count = live.len();
    }
    counts
}
