//! The gauges and text attributes of targets and services, such as thread counts and devices.
//!
//! Its patterns come from the catalogue of series. Every user can read these files, so the command
//! runs without sudo and can grow with the catalogue: no sudoers rule has to match it.

use lltop_model::series::{Owner, Param, Series};

use crate::driver::command::{HostCommand, Privilege};
use crate::driver::source::{Source, SourceSpec};

const NAME: &str = "attributes";

pub(super) struct AttributeSource;

impl Source for AttributeSource {
    fn spec(&self) -> SourceSpec {
        SourceSpec::optional(NAME, "thread and device information")
    }

    fn commands(&self) -> Vec<HostCommand> {
        let patterns = Vec::from_iter(Series::all().flat_map(patterns));
        let command =
            HostCommand::get_param(NAME, &Vec::from_iter(patterns.iter().map(String::as_str)));
        vec![
            command
                .privilege(Privilege::User)
                .purpose("optional: threads and devices, without sudo"),
        ]
    }
}

fn patterns(series: Series) -> Vec<String> {
    let definition = series.definition();
    match (definition.param, definition.owner) {
        (Param::Number(file) | Param::Text(file), Owner::Target) => vec![format!("osd-*.*.{file}")],
        (Param::Number(file) | Param::Text(file), Owner::Service) => {
            vec![format!("mds.MDS.*.{file}"), format!("ost.OSS.*.{file}")]
        }
        _ => Vec::new(),
    }
}
