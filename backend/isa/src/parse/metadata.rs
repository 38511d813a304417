//! Reads the YAML documents of HSA and PAL metadata.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{ParseError, Parser, Result};
use crate::{KernelMetadata, PalStage};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Document {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<KernelMetadata>,
    #[serde(rename = "amdpal.pipelines")]
    pipelines: Vec<Pipeline>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Pipeline {
    #[serde(rename = ".hardware_stages")]
    stages: BTreeMap<String, PalStage>,
}

impl Parser {
    /// Reads the lines that follow the directive `start`, up to the one that ends it.
    pub(super) fn metadata_block(&mut self, start: &str, lines: &mut std::str::Lines<'_>) -> Result<()> {
        self.module.has_pal_metadata |= start == ".amdgpu_pal_metadata";
        let (first_line, end) = (self.line, format!(".end_{}", &start[1..]));
        let mut yaml = String::new();
        loop {
            let line = lines.next().ok_or_else(|| ParseError {
                line: first_line,
                message: format!("`{start}` has no `{end}`"),
            })?;
            self.line += 1;
            if line.trim_ascii().starts_with(&end) {
                break;
            }
            // LLVM marks a string that looks like a number with a tag of its own.
            yaml.extend([&line.replacen(" !str ", " !!str ", 1), "\n"]);
        }
        // The default budget would refuse a library of a thousand kernels.
        let budget = serde_saphyr::budget! { max_events: usize::MAX, max_nodes: usize::MAX };
        match serde_saphyr::from_str_with_options::<Document>(
            &yaml,
            serde_saphyr::options! { budget: budget },
        ) {
            Ok(document) => self.add_metadata(document),
            // PAL metadata can hold unresolved expressions, and no run needs it.
            Err(_) if start == ".amdgpu_pal_metadata" => {}
            Err(error) => {
                let line = first_line + error.location().map_or(0, |location| location.line() as u32);
                let reason = error.without_snippet().to_string();
                return Err(ParseError { line, message: format!("cannot read the metadata: {reason}") });
            }
        }
        Ok(())
    }

    fn add_metadata(&mut self, document: Document) {
        self.metadata.extend(document.kernels);
        for (name, stage) in document.pipelines.into_iter().flat_map(|pipeline| pipeline.stages) {
            self.module.pal_stages.push(PalStage { stage: name.trim_start_matches('.').into(), ..stage });
        }
    }
}
