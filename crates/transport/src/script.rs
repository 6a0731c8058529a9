//! POSIX sh scripts, and the shell functions that frame their output.
//!
//! Every script runs with `/usr/sbin` and `/sbin` after `PATH`, with `LC_ALL=C`, and with
//! `/dev/null` as its input. Names that start with `lltop_` are taken. Standard error travels
//! inside the frame, so it is complete when the answer is:
//!
//! ```text
//! MARK begin NAME
//! standard output, and the frames of any sections
//! MARK status N
//! standard error
//! MARK end
//! ```

use std::borrow::Cow;

/// Ends an answer but not the script, which can then read what [`crate::Session::send_line`] sends
/// from descriptor 3. Another program can print the same line: `$lltop_mark`, a blank, `pause`.
pub const PAUSE: &str = r#"echo "$lltop_mark pause""#;

/// The name of the outermost frame.
pub(crate) const WHOLE: &str = "-";

/// Stands in for the random part of the mark where the command must never change. The whole mark
/// is longer than a job id or a process name can be.
pub(crate) const FIXED_NONCE: &str = "6c6c746f702d616e737765722d6d61726b";

const ENVIRONMENT: &str = "PATH=$PATH:/usr/sbin:/sbin; LC_ALL=C; export PATH LC_ALL";

const FRAME: &str = concat!(
    r#"lltop_frame() { echo "$lltop_mark begin $1"; "#,
    r#"{ lltop_err=$(exec 2>&1 >&4 4>&-; lltop_code=$2; set --; eval "$lltop_code"); } 4>&1; "#,
    r#"printf "%s\n" "$lltop_mark status $?" "$lltop_err" "$lltop_mark end"; }"#
);

/// One script: some text, then any named sections.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Script {
    pub(crate) opening: String,
    pub(crate) sections: Vec<(String, String)>,
    pub(crate) input: Option<String>,
}

impl Script {
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            opening: text.into(),
            ..Self::default()
        }
    }

    /// Without a lasting shell, sends one line that the script can read from descriptor 3. The
    /// line is not part of the command, so it reaches a forced command too.
    #[must_use]
    pub fn with_input(mut self, line: impl Into<String>) -> Self {
        self.input = Some(line.into());
        self
    }

    /// Adds a part with an end marker, status and standard error of its own. It runs in a
    /// subshell, and sees the variables and functions of the text given to [`Script::new`].
    #[must_use]
    pub fn section(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.sections.push((name.into(), text.into()));
        self
    }

    /// The script as the shell gets it.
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

/// One word for sh, and for csh unless it holds a newline.
pub fn quote(word: &str) -> Cow<'_, str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./:@,+=".contains(&byte);
    if !word.is_empty() && word.bytes().all(is_plain) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', r"'\''").replace('!', r"'\!'")).into()
}

/// A command with each word quoted.
pub fn command(program: &str, args: &[impl AsRef<str>]) -> String {
    let words = std::iter::once(program).chain(args.iter().map(AsRef::as_ref));
    words.map(quote).collect::<Vec<_>>().join(" ")
}

/// A command that runs through `sudo -n`, by the program's full path, unless the login is root or
/// [`crate::Options::sudo`] is off. [`crate::sudo::Obstacle::of`] tells why it could not run.
pub fn as_root(program: &str, args: &[impl AsRef<str>]) -> String {
    format!("lltop_root {}", command(program, args))
}

pub(crate) fn mark(nonce: &str) -> String {
    format!("lltop-mark-{nonce}")
}

/// One line that defines all that scripts rely on. It spells the mark in two parts, so that
/// neither a terminal's echo nor a process listing can end an answer.
pub(crate) fn preamble(nonce: &str, sudo: bool) -> String {
    let functions = functions(sudo);
    format!(r#"{ENVIRONMENT}; lltop_mark=lltop-mark"-{nonce}"; {functions}"#)
}

/// Defines what sections and [`as_root`] need, for a shell that a script starts.
pub fn functions(sudo: bool) -> String {
    format!("{FRAME}; {}", crate::sudo::shell_function(sudo))
}

/// The line that makes a lasting shell run `text`.
pub(crate) fn request(text: &str) -> String {
    format!("lltop_frame {WHOLE} {} 3<&0 </dev/null\n", quote(text))
}

/// One line for any login shell. csh allows no newline in a word, so each line is an argument.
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

/// As [`quote`], and for fish too, which takes `\\` and `\'` between single quotes for escapes.
/// So a backslash that would start either stands outside the quotes.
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
