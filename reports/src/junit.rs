//! A report as JUnit XML: a test case for each group of findings, and one for the campaign as a whole.

use maud::html;

use crate::Report;

impl Report {
    pub(crate) fn junit(&self) -> String {
        let remarks = Vec::from_iter(self.remarks()).join("\n");
        let document = html! {
            testsuite name="wavecheck" tests=(self.groups.len() + 1) failures=(self.new_groups().count())
                errors=(u8::from(!self.gaps.is_empty())) skipped=(self.known_groups().count())
                time=(format!("{:.1}", self.seconds())) {
                properties { property name="summary" value=(self.headline()) {} }
                @for group in &self.groups {
                    @let finding = &group.first().record.finding;
                    testcase classname=(finding.compiler) name=(group.title) {
                        @if group.is_known {
                            skipped message="a known fault" {}
                        } @else {
                            failure type=(finding.kind) message=(finding.message) {
                                @for member in &group.members { (member.path.display()) "\n" }
                                @if let Some(advice) = &group.advice { (advice) }
                            }
                        }
                    }
                }
                testcase classname="wavecheck" name="the campaign judges cases" {
                    @if !self.gaps.is_empty() { error type="inconclusive" message=(self.gaps.join("; ")) {} }
                    @if !remarks.is_empty() { system-out { (remarks) } }
                }
            }
        };
        // XML 1.0, section 2.2: these are not characters, even escaped.
        let is_banned =
            |c: char| (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{fffe}' | '\u{ffff}');
        let text = document.into_string().replace(is_banned, "\u{fffd}");
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{text}\n")
    }
}
