//! POSIX sh scripts, and the shell functions that frame their output.
//!
//! Every script runs with `/usr/sbin` and `/sbin` appended to `PATH`, with `LC_ALL=C`, and with
//! `/dev/null` as its input. Names that start with `lltop_` are reserved. Standard error is sent
//! inside the frame, so it is complete when the response is:
//!
//! ```text
//! MARK begin NAME
//! standard output, and the frames of any sections
//! MARK status N
//! standard error
//! MARK end
//! ```

use std::borrow::Cow;

/// A command that ends the response but not the script. The script can then read from descriptor 3
/// what [`crate::Session::send_line`] sends. Any program can pause in the same way by printing
/// `$lltop_mark`, a space and `pause`.
pub const PAUSE: &str = r#"echo "$lltop_mark pause""#;

/// The name of the outermost frame.
pub(crate) const WHOLE: &str = "-";

/// Replaces the random part of the mark in commands that must never change. The whole mark is
/// longer than any job ID or process name, so users cannot forge it.
pub(crate) const FIXED_NONCE: &str = "6c6c746f702d616e737765722d6d61726b";

const ENVIRONMENT: &str = "PATH=$PATH:/usr/sbin:/sbin; LC_ALL=C; export PATH LC_ALL";

const FRAME: &str = concat!(
    r#"lltop_frame() { echo "$lltop_mark begin $1"; "#,
    r#"{ lltop_err=$(exec 2>&1 >&4 4>&-; lltop_code=$2; set --; eval "$lltop_code"); } 4>&1; "#,
    r#"printf "%s\n" "$lltop_mark status $?" "$lltop_err" "$lltop_mark end"; }"#
);

/// A shell script: an opening text, followed by any number of named sections.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Script {
    pub(crate) opening: String,
    pub(crate) sections: Vec<(String, String)>,
    pub(crate) input: Option<String>,
}

impl Script {
    /// Creates a script that runs `text`.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            opening: text.into(),
            ..Self::default()
        }
    }

    /// Adds one line that the script can read from descriptor 3, when there is no persistent shell.
    /// The line is not part of the command, so it also reaches a forced command.
    #[must_use]
    pub fn with_input(mut self, line: impl Into<String>) -> Self {
        self.input = Some(line.into());
        self
    }

    /// Adds a section, which has its own end marker, exit status and standard error. It runs in a
    /// subshell, and can use the variables and functions of the text given to [`Script::new`].
    #[must_use]
    pub fn section(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.sections.push((name.into(), text.into()));
        self
    }

    /// The complete text that is sent to the shell.
    pub fn text(&self) -> String {
        let sections = self
            .sections
            .iter()
            .map(|(name, text)| command("lltop_frame", &[name, text]));
        let opening = Some(self.opening.clone()).filter(|text| !text.is_empty());
        opening
            .into_iter()
            .chain(sections)
            .collect::<Vec<_>>()
            .join("\n")
    }
}

/// Quotes one word for sh. The result is also valid for csh, unless it contains a newline.
pub fn quote(word: &str) -> Cow<'_, str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./:@,+=".contains(&byte);
    if !word.is_empty() && word.bytes().all(is_plain) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''").replace('!', r"'\!'")).into()
}

/// Builds a command line with each word quoted.
pub fn command(program: &str, args: &[impl AsRef<str>]) -> String {
    let words = std::iter::once(program).chain(args.iter().map(AsRef::as_ref));
    words.map(quote).collect::<Vec<_>>().join(" ")
}

/// Builds a command that runs the program by its full path through `sudo -n`. It runs directly if
/// the login user is root or [`crate::Options::sudo`] is off. [`crate::sudo::SudoFailure::of`]
/// explains a failure to run it.
pub fn as_root(program: &str, args: &[impl AsRef<str>]) -> String {
    format!("lltop_root {}", command(program, args))
}

pub(crate) fn mark(nonce: &str) -> String {
    format!("lltop-mark-{nonce}")
}

/// One line with all the definitions that scripts need. The mark is written in two parts, so that a
/// terminal's echo or a process listing cannot end a response.
pub(crate) fn preamble(nonce: &str, sudo: bool) -> String {
    let functions = functions(sudo);
    format!(r#"{ENVIRONMENT}; lltop_mark=lltop-mark"-{nonce}"; {functions}"#)
}

/// The function definitions that sections and [`as_root`] need, for a new shell that a script
/// starts.
pub fn functions(sudo: bool) -> String {
    format!("{FRAME}; {}", crate::sudo::shell_function(sudo))
}

/// The line that makes a persistent shell run `text`.
pub(crate) fn request(text: &str) -> String {
    format!("lltop_frame {WHOLE} {} 3<&0 </dev/null\n", quote(text))
}

/// A one-line command that works in any login shell. csh does not allow a newline in a word, so
/// each line of the script is a separate argument.
pub(crate) fn fixed_command(script: &Script, sudo: bool) -> String {
    let input = script.input.as_ref().map_or("", |_| "3<&0 ");
    let runner = format!(
        r#"{}; lltop_frame {WHOLE} "$(printf "%s\n" "$@")" {input}</dev/null"#,
        preamble(FIXED_NONCE, sudo)
    );
    let text = script.text();
    let words = ["sh", "-c", &runner, "lltop"].into_iter();
    Vec::from_iter(words.chain(text.split('\n')).map(quote_for_login)).join(" ")
}

/// Like [`quote`], but also valid for fish, which treats `\\` and `\'` inside single quotes as
/// escapes. A backslash that would start one of those is placed outside the quotes.
fn quote_for_login(word: &str) -> Cow<'_, str> {
    if !word.contains('\\') {
        return quote(word);
    }
    let mut quoted = String::from("'");
    let mut characters = word.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, characters.peek()) {
            ('\'' | '!', _) | ('\\', None | Some('\\' | '\'' | '!')) => {
                quoted.extend(['\'', '\\', character, '\'']);
            }
            _ => quoted.push(character),
        }
    }
    (quoted + "'").into()
}
