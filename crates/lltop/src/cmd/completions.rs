//! `lltop completions SHELL`: a completion script, made from the definition of the command line.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Args, Command, ValueEnum};

#[derive(Debug, Args)]
#[command(after_help = "Examples:
  lltop completions bash > ~/.local/share/bash-completion/completions/lltop
  lltop completions zsh > ~/.zfunc/_lltop
  lltop completions fish > ~/.config/fish/completions/lltop.fish")]
pub struct CompletionsArgs {
    /// The shell that will read the script
    shell: Shell,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub fn run(args: &CompletionsArgs, root: &Command) -> anyhow::Result<ExitCode> {
    let shell = match args.shell {
        Shell::Bash => clap_complete::Shell::Bash,
        Shell::Zsh => clap_complete::Shell::Zsh,
        Shell::Fish => clap_complete::Shell::Fish,
    };
    // The generator panics if it cannot write, for example to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(
        shell,
        &mut without_hidden_commands(root),
        "lltop",
        &mut script,
    );
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}

/// Without this, the generator would offer hidden commands too.
fn without_hidden_commands(whole: &Command) -> Command {
    let shown = whole.get_subcommands().filter(|sub| !sub.is_hide_set());
    Command::new("lltop")
        .version(env!("CARGO_PKG_VERSION"))
        .args(whole.get_arguments())
        .groups(whole.get_groups())
        .subcommands(shown)
}
