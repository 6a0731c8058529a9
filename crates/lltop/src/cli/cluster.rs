//! Flags that choose the simulated cluster.

use std::sync::Arc;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use lltop_engine::demo::{DemoOptions, Simulation};
use lltop_sim::Scenario;

use super::reading::ReadingArgs;

/// The flags of every demo command.
#[derive(Debug, Clone, Args)]
pub struct ScenarioArgs {
    /// What happens on the simulated cluster
    #[arg(long, value_name = "NAME", default_value = "mixed", value_parser = scenario_parser())]
    pub scenario: Scenario,

    /// Seed of the simulation; a different seed gives a different culprit
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

fn scenario_parser() -> impl TypedValueParser<Value = Scenario> {
    let value =
        |scenario: &Scenario| PossibleValue::new(scenario.name()).help(scenario.description());
    PossibleValuesParser::new(Scenario::ALL.iter().map(value))
        .try_map(|name| name.parse::<Scenario>())
}

impl ScenarioArgs {
    /// Starts the scenario now.
    pub fn start(&self) -> Arc<Simulation> {
        Simulation::start(self.scenario, self.seed)
    }
}

/// The flags of the demo commands that read load.
#[derive(Debug, Clone, Args)]
pub struct ClusterArgs {
    #[command(flatten)]
    pub simulation: ScenarioArgs,

    #[command(flatten)]
    pub reading: ReadingArgs,
}

impl ClusterArgs {
    /// The engine's options for the demo.
    pub fn options(&self) -> DemoOptions {
        DemoOptions {
            scenario: self.simulation.scenario,
            seed: self.simulation.seed,
            role: self.reading.source,
            interval: self.reading.interval,
            usage_interval: None,
            selection: self.reading.selection(),
            names: self.reading.names_from_flags(),
        }
    }
}
