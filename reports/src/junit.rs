//! A report as JUnit XML: a test case for each cause, and one for the campaign as a whole.

use maud::html;
use wavecheck_findings::Verdict;

use crate::Report;

impl Report {
    pub(crate) fn junit(&self) -> String {
        let known = self.groups.iter().filter(|group| group.is_known).count();
        let judged_nothing = self.verdict() == Verdict::Inconclusive;
        let document = html! {
            testsuite name="wavecheck" tests=(self.groups.len() + 1) failures=(self.groups.len() - known)
                errors=(u8::from(judged_nothing)) skipped=(known) time=(format!("{:.1}", self.seconds())) {
                testcase classname="wavecheck" name="the campaign judges cases" {
                    @if judged_nothing { error message="every case was inconclusive" {} }
                }
                @for group in &self.groups {
                    @let record = &group.folder.record;
                    testcase classname=(record.finding.compiler) name=(record.cause) {
                        @if group.is_known {
                            skipped message="a known cause" {}
                        } @else {
                            failure type=(record.finding.kind) message=(record.finding.message) { (group.path.display()) }
                        }
                    }
                }
            }
        };
        // XML cannot hold most control characters, even escaped.
        let text =
            document.into_string().replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}");
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{text}\n")
    }
}
