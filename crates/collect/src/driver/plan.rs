//! All commands that may run on one kind of host. The output of `--dry-run`, the sudoers rules and
//! the fixed command of `--no-persist` are made from this one list.

use lltop_transport::sudo::Attempt;
use lltop_transport::{Script, script};

use super::command::HostCommand;
use super::remedy::HostKind;

/// The commands of all sources of a host.
#[derive(Debug, Clone)]
pub struct CommandPlan {
    pub(crate) kind: HostKind,
    commands: Vec<HostCommand>,
    /// If set, a line of input selects which commands the fixed command runs, and these
    /// selectors apply where no input arrives.
    default_selectors: Option<&'static str>,
}

impl CommandPlan {
    /// A plan whose fixed command runs all of its commands.
    pub fn new(kind: HostKind, commands: Vec<HostCommand>) -> Self {
        Self {
            kind,
            commands,
            default_selectors: None,
        }
    }

    /// Lets each request select commands, so that one forced command serves several sources.
    pub(crate) fn selectable(self, default_selectors: &'static str) -> Self {
        Self {
            default_selectors: Some(default_selectors),
            ..self
        }
    }

    pub(crate) fn is_selectable(&self) -> bool {
        self.default_selectors.is_some()
    }

    /// Every command that a persistent shell may be sent, each below its purpose.
    pub fn persistent_script(&self) -> Script {
        let describe = |command: &HostCommand| {
            let as_root = command.has_fallback().then(|| command.text(true));
            let lines = [format!("# {}", command.purpose), command.text(false)];
            Vec::from_iter(lines.into_iter().chain(as_root)).join("\n")
        };
        Script::new(Vec::from_iter(self.commands.iter().map(describe)).join("\n"))
    }

    /// The one command of `--no-persist`, which no other flag changes.
    pub fn fixed_script(&self) -> Script {
        match self.is_selectable() {
            true => self.select(&[], false, false),
            false => sections(
                self.commands.iter().filter(|it| it.selector.is_some()),
                false,
            ),
        }
    }

    /// The fixed command, with the selectors of `chosen` as its input. `in_command` puts them into
    /// the command too, for a remote shell that does not pass on its input.
    pub(crate) fn select(&self, chosen: &[HostCommand], as_root: bool, in_command: bool) -> Script {
        let selectors = chosen.iter().filter_map(|it| selector(it, as_root));
        let selectors = Vec::from_iter(selectors).join(",");
        let mut lines = vec![match in_command {
            true => format!("lltop_reads={}", script::quote(&selectors)),
            false => "[ -t 3 ] || read -r lltop_reads <&3".to_owned(),
        }];
        let default = self.default_selectors.unwrap_or_default();
        for command in &self.commands {
            for as_root in [false]
                .into_iter()
                .chain(command.has_fallback().then_some(true))
            {
                let section = sections([command], as_root).text();
                lines.extend(selector(command, as_root).map(|word| {
                    format!("case ,${{lltop_reads:-{default}}}, in *,{word},*) {section};; esac")
                }));
            }
        }
        Script::new(lines.join("\n")).with_input(selectors)
    }

    /// The sudoers rules that allow these commands to `user`, and no others.
    pub fn sudoers(&self, user: &str, is_persistent: bool) -> Vec<String> {
        let commands = self.needing_rules(is_persistent);
        commands.map(|command| command.rule(user)).collect()
    }

    /// The same rules, with the login and the path that a host reported when its sudo refused.
    pub(crate) fn sudoers_after(
        &self,
        attempt: Option<&Attempt>,
        is_persistent: bool,
    ) -> Vec<String> {
        let commands = self.needing_rules(is_persistent);
        commands
            .map(|command| command.rule_after(attempt))
            .collect()
    }

    fn needing_rules(&self, is_persistent: bool) -> impl Iterator<Item = &HostCommand> {
        self.commands.iter().filter(move |command| {
            command.may_use_root()
                && !command.is_legacy
                && (is_persistent || command.selector.is_some())
        })
    }
}

fn selector(command: &HostCommand, as_root: bool) -> Option<String> {
    let suffix = match as_root && command.has_fallback() {
        true => "-as-root",
        false => "",
    };
    command.selector.map(|word| format!("{word}{suffix}"))
}

/// A script with one section for each command.
pub(crate) fn sections<'a>(
    commands: impl IntoIterator<Item = &'a HostCommand>,
    as_root: bool,
) -> Script {
    commands
        .into_iter()
        .fold(Script::default(), |script, command| {
            script.section(command.section, command.text(as_root))
        })
}
