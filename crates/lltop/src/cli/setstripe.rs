//! The options of `lfs setstripe`. Their order matters, which clap's derive cannot express.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use lltop_lustre::layout::setstripe::Flag;

/// Meaning, letter, long name in `lfs`, value name and help.
#[rustfmt::skip]
const FLAGS: [(Flag, char, &str, &str, &str); 6] = [
    (Flag::Count, 'c', "stripe-count", "N", "Number of OSTs to stripe over; -1 means all [default: the file system's default, or 1 if that is unknown]"),
    (Flag::OverstripeCount, 'C', "overstripe-count", "N", "Number of stripes, allowing several on one OST"),
    (Flag::StripeSize, 'S', "stripe-size", "SIZE", "Bytes stored on one OST before moving to the next [default: the file system's default, or 1M if that is unknown]"),
    (Flag::End, 'E', "component-end", "END", "Start a component that ends at this offset; -1 means the end of the file"),
    (Flag::Pattern, 'L', "pattern", "mdt", "Store this component on the MDT"),
    (Flag::Index, 'i', "stripe-index", "OST", "Index of the first OST of this component"),
];

/// The options that were given, in the order of the command line.
#[derive(Debug, Clone)]
pub struct SetstripeArgs(Vec<(Flag, String)>);

impl SetstripeArgs {
    pub fn in_order(&self) -> Vec<(Flag, &str)> {
        self.0
            .iter()
            .map(|(flag, value)| (*flag, value.as_str()))
            .collect()
    }
}

impl Args for SetstripeArgs {
    fn augment_args(command: Command) -> Command {
        command.args(FLAGS.map(|(flag, letter, long, value_name, help)| {
            Arg::new(long)
                .short(letter)
                .long(long)
                .visible_aliases((flag == Flag::Count).then_some("count"))
                .value_name(value_name)
                .help(help)
                .help_heading("Layout to plan, as for `lfs setstripe`")
                .action(ArgAction::Append)
                .allow_negative_numbers(true)
                .conflicts_with("layout")
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for SetstripeArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut given = Vec::new();
        for (flag, _, id, ..) in FLAGS {
            let places = matches.indices_of(id).into_iter().flatten();
            let values = matches.get_many::<String>(id).into_iter().flatten();
            given.extend(
                places
                    .zip(values)
                    .map(|(place, value)| (place, (flag, value.clone()))),
            );
        }
        given.sort_by_key(|(place, _)| *place);
        Ok(Self(given.into_iter().map(|(_, option)| option).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
