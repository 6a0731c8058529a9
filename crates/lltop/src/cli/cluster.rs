//! Flags of every command that reads load from the simulated cluster.

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use lltop_engine::demo::DemoOptions;
use lltop_sim::load::Scenario;

use super::reading::ReadingArgs;

#[derive(Debug, Clone, Args)]
pub struct ClusterArgs {
    /// The story to play
    #[arg(long, value_name = "NAME", default_value = "mixed", value_parser = scenario_parser())]
    pub scenario: Scenario,

    /// Another seed tells the story with another culprit
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub seed: u64,

    #[command(flatten)]
    pub reading: ReadingArgs,
}

fn scenario_parser() -> impl TypedValueParser<Value = Scenario> {
    let stories =
        Scenario::ALL.map(|scenario| PossibleValue::new(scenario.name()).help(scenario.story()));
    PossibleValuesParser::new(stories).try_map(|name| name.parse::<Scenario>())
}

impl ClusterArgs {
    pub fn options(&self) -> DemoOptions {
        DemoOptions {
            scenario: self.scenario,
            seed: self.seed,
            role: self.reading.source,
            interval: self.reading.interval,
            selection: self.reading.selection(),
            names: self.reading.names_of_flags(),
        }
    }
}
