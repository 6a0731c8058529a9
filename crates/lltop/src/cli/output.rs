//! Flags of every command that prints a table.

use std::io::{self, BufWriter, IsTerminal, Write};

use anstream::AutoStream;
use clap::{Args, ColorChoice, ValueEnum};

/// The values of `--format`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
}

/// The format and style of the output.
#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// The output format
    #[arg(long, value_enum, default_value_t = Format::Table)]
    pub format: Format,

    #[command(flatten)]
    pub style: StyleArgs,
}

impl OutputArgs {
    /// Whether the format and standard output both allow the interactive screen.
    pub fn allows_screen(&self) -> bool {
        let is_capable = std::env::var_os("TERM").is_some_and(|term| term != "dumb");
        self.format == Format::Table && io::stdout().is_terminal() && is_capable
    }
}

/// The flags for colour and headings.
#[derive(Debug, Clone, Args)]
pub struct StyleArgs {
    /// When to use colour; `auto` honours NO_COLOR
    #[arg(long, value_name = "WHEN", default_value_t = ColorChoice::Auto)]
    pub color: ColorChoice,

    /// Do not print status lines or column headings
    #[arg(long)]
    pub no_header: bool,
}

impl StyleArgs {
    /// Whether standard output gets colours.
    pub fn uses_color(&self) -> bool {
        match self.color {
            ColorChoice::Auto => AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never,
            choice => choice == ColorChoice::Always,
        }
    }

    /// Buffered standard output that drops colours where they are not wanted. Flush it.
    pub fn stdout(&self) -> impl Write + use<> {
        BufWriter::new(if self.uses_color() {
            AutoStream::always(io::stdout())
        } else {
            AutoStream::never(io::stdout())
        })
    }
}
