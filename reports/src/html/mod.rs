//! A report as one HTML page that needs nothing beside it.

mod charts;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::draft::code_lines;
use crate::groups::Group;
use crate::{Folder, Report};

/// The most lines of one file that the page shows.
const MAX_LINES: usize = 400;

impl Report {
    pub(crate) fn html(&self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { "wavecheck report" }
                    style { (PreEscaped(include_str!("style.css"))) }
                }
                body {
                    h1 { (self.headline()) }
                    (self.overview())
                    @for group in self.new_groups() { (finding(group)) }
                    @if self.known_groups().next().is_some() {
                        details {
                            summary { (self.known_groups().count()) " known faults" }
                            (table(self.known_groups()))
                            @for group in self.known_groups() { (finding(group)) }
                        }
                    }
                    (self.coverage())
                }
            }
        };
        page.into_string()
    }

    fn overview(&self) -> Markup {
        html! {
            @if self.new_groups().next().is_some() { (table(self.new_groups())) }
            ul {
                @for gap in &self.gaps { li { "Inconclusive: " (gap) } }
                @for remark in self.remarks() { li { (remark) } }
                @for run in &self.runs {
                    li { (run.plan) " with seed " (run.seed) ": " (run) }
                }
            }
        }
    }

    fn coverage(&self) -> Markup {
        let counts =
            |counts: &std::collections::BTreeMap<String, u64>| charts::bars(counts, self.tally.cases);
        html! {
            @if !self.groups.is_empty() {
                h2 { "Causes over time" }
                (charts::timeline(self.groups.iter().filter_map(Group::first_seen).collect(), self.seconds()))
            }
            @if self.unexamined() > 0 {
                h2 { "Findings that were not examined: " (self.unexamined()) }
                table { @for (looks, cases) in &self.tally.unexamined { tr { td.number { (cases) } td { (looks) } } } }
            }
            h2 { "Inconclusive cases: " (self.tally.inconclusive) " of " (self.tally.cases) }
            table { @for (reason, cases) in self.reasons() { tr { td.number { (cases) } td { (reason) } } } }
            h2 { "Cases that used each feature" }
            (counts(&self.tally.features))
            @for (compiler, mnemonics) in &self.tally.mnemonics {
                details { summary { "Cases that ran each of " (mnemonics.len()) " mnemonics from " (compiler) } (counts(mnemonics)) }
            }
        }
    }
}

fn anchor(group: &Group) -> String {
    group.first().path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn table<'a>(groups: impl Iterator<Item = &'a Group>) -> Markup {
    html! {
        table {
            tr { th { "Cause" } th { "Compiler" } th.number { "Cases" } th.number { "Instructions" } }
            @for group in groups {
                @let record = &group.first().record;
                tr {
                    td { a href={ "#" (anchor(group)) } { (group.title) } }
                    td { (record.finding.compiler) }
                    td.number { (group.cases()) }
                    td.number { (record.reduced_instructions) }
                }
            }
        }
    }
}

fn finding(group: &Group) -> Markup {
    let (folder, record) = (group.first(), &group.first().record);
    let (finding, assembly) = (&record.finding, &folder.text(Folder::ASSEMBLY));
    let evidence = &finding.evidence;
    html! {
        section id=(anchor(group)) {
            h2 { (group.title) }
            @if let Some(advice) = &group.advice { p { (advice) } }
            p { (finding.compiler) " (" (record.compiler_version) ") on " (finding.mcpu) ": " (finding.message) }
            p { "Replay with " code { "sh " (folder.path.join(Folder::REPLAY).display()) } }
            @if group.members.len() > 1 {
                details {
                    summary { "Other reproducers" }
                    ul { @for other in &group.members[1..] { li { code { (other.path.display()) } " " (other.record.cause) } } }
                }
            }
            @if !evidence.details.is_empty() { pre { (evidence.details.join("\n")) } }
            @if !record.failing_lanes.is_empty() {
                h3 { "Lanes that stored a wrong value" }
                (charts::lanes(&record.failing_lanes))
            }
            div.columns {
                (listing(folder.text(Folder::REDUCED).lines().zip(1..), &[]))
                @if !assembly.is_empty() { (listing(code_lines(assembly, &evidence.lines), &evidence.lines)) }
            }
            @if let Some(chart) = charts::registers(assembly, evidence.lines.first().copied()) {
                h3 { "Registers in use, from a write to the last read after it in the text" }
                (chart)
            }
        }
    }
}

fn listing<'a>(lines: impl Iterator<Item = (&'a str, u32)>, marked: &[u32]) -> Markup {
    let shown =
        lines.enumerate().filter(|(index, (_, number))| *index < MAX_LINES || marked.contains(number));
    html! {
        pre { @for (_, (text, number)) in shown { span.line.fault[marked.contains(&number)] data-line=(number) { (text) "\n" } } }
    }
}
