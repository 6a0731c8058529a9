//! Job ids: any bytes as text, and compound ids split into job, user, program and host.

use std::fmt::Write;
use std::str::FromStr;
use std::sync::LazyLock;

/// Clients truncate ids at this length, so the last field of such an id may be incomplete.
const TRUNCATED_AT_BYTES: usize = 31;

/// Converts a job id to text. A byte that is not UTF-8, and a backslash before an `x`, are written
/// as `\xHH`, so that different ids never have the same text.
pub fn to_text(id: &[u8]) -> String {
    let mut text = String::with_capacity(id.len());
    for chunk in id.utf8_chunks() {
        text.push_str(&chunk.valid().replace("\\x", "\\x5Cx"));
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02X}");
        }
    }
    text
}

/// The fields of a job id. A field is `None` if the id lacks it or it may be truncated.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Parts<'a> {
    /// The scheduler's job id (`%j`).
    pub job: Option<&'a str>,
    /// The numeric user id (`%u`).
    pub uid: Option<&'a str>,
    /// The name of the executable (`%e`).
    pub program: Option<&'a str>,
    /// The client's host name (`%h` or `%H`).
    pub host: Option<&'a str>,
}

/// Splits an id by the first of `formats` that matches or, if there are none, by `%j:%u:%h` or
/// `%e.%u`. An id that matches no format, or matches ambiguously, has no parts.
pub fn split<'a>(id: &'a str, formats: &[Format]) -> Parts<'a> {
    static COMMON: LazyLock<Vec<Format>> = LazyLock::new(|| {
        ["%j:%u:%h", "%e.%u"]
            .iter()
            .filter_map(|pattern| pattern.parse().ok())
            .collect()
    });
    if !formats.is_empty() {
        return formats
            .iter()
            .find_map(|format| format.fit(id))
            .unwrap_or_default();
    }
    // `7001.1` is a job step, not a program run by uid 1.
    let is_number = |text: &str| text.bytes().all(|b| b.is_ascii_digit() || b == b'.');
    let parts = COMMON.iter().find_map(|format| format.fit(id));
    parts
        .filter(|parts| !parts.program.is_some_and(is_number))
        .unwrap_or_default()
}

/// A `jobid_name` pattern, such as `%j:%u:%H`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Format {
    pattern: String,
    tokens: Vec<Token>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Token {
    Literal(char),
    Job,
    Uid,
    Program,
    Host,
    /// A gid, a pid, or a uid that a field width may have truncated.
    Number,
    /// `%j?X`: the job if there is one, otherwise `X`. The id does not show which.
    Either,
}

/// The text is not a valid `jobid_name` pattern.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error(
    "`{0}` is not a jobid_name pattern: use up to 8 of %j %u %g %p %e %h %H with separators between them, as in `%j:%u:%H`"
)]
pub struct FormatError(String);

impl FromStr for Format {
    type Err = FormatError;

    fn from_str(pattern: &str) -> Result<Self, FormatError> {
        let error = || FormatError(pattern.to_owned());
        let mut tokens = Vec::new();
        let mut chars = pattern.chars().filter(|c| !c.is_whitespace()).peekable();
        while let Some(c) = chars.next() {
            if c != '%' {
                tokens.push(Token::Literal(c));
                continue;
            }
            let has_width =
                std::iter::from_fn(|| chars.next_if(|c| *c == '.' || c.is_ascii_digit())).count()
                    > 0;
            tokens.push(match chars.next().ok_or_else(error)? {
                'j' if chars.next_if_eq(&'?').is_some() => {
                    chars.next_if_eq(&'%');
                    chars.next().ok_or_else(error)?;
                    Token::Either
                }
                'j' => Token::Job,
                'u' if !has_width => Token::Uid,
                'u' | 'g' | 'p' => Token::Number,
                'e' => Token::Program,
                'h' | 'H' => Token::Host,
                _ => return Err(error()),
            });
        }
        let fields = tokens
            .iter()
            .filter(|token| !matches!(token, Token::Literal(_)))
            .count();
        if !(1..=8).contains(&fields) {
            return Err(error());
        }
        Ok(Self {
            pattern: pattern.to_owned(),
            tokens,
        })
    }
}

impl Format {
    /// The text that the format was parsed from.
    pub fn pattern(&self) -> &str {
        &self.pattern
    }

    fn fit<'a>(&self, id: &'a str) -> Option<Parts<'a>> {
        let lacks = |token: &Token| matches!(*token, Token::Literal(it) if !id.contains(it));
        if self.tokens.iter().any(lacks) {
            return None;
        }
        let escapes = id.as_bytes().windows(2).filter(|it| it == b"\\x").count();
        let bytes = id.len().saturating_sub(3 * escapes);
        // No client makes an id this long, and the search below would take long on it.
        if bytes > 2 * TRUNCATED_AT_BYTES {
            return None;
        }
        let mut search = Search {
            format: self,
            is_truncated: bytes == TRUNCATED_AT_BYTES,
            fits: Vec::new(),
            steps: 0,
        };
        search.from(&self.tokens, id, Parts::default());
        (search.fits.len() == 1 && search.steps <= Search::MAX_STEPS).then(|| search.fits[0])
    }

    fn is_separator(&self, c: char) -> bool {
        !c.is_alphanumeric() && self.tokens.contains(&Token::Literal(c))
    }

    fn may_contain(&self, token: Token, c: char) -> bool {
        match token {
            Token::Uid | Token::Number => c.is_ascii_digit(),
            Token::Program => true,
            Token::Host => c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'),
            Token::Job | Token::Either | Token::Literal(_) => !self.is_separator(c),
        }
    }
}

/// Tries every way to match an id to a format, and stops once two matches differ.
struct Search<'f, 'a> {
    format: &'f Format,
    is_truncated: bool,
    fits: Vec<Parts<'a>>,
    steps: usize,
}

impl<'a> Search<'_, 'a> {
    const MAX_STEPS: usize = 10_000;

    fn from(&mut self, tokens: &[Token], rest: &'a str, parts: Parts<'a>) {
        self.steps += 1;
        if self.fits.len() > 1 || self.steps > Self::MAX_STEPS {
            return;
        }
        let Some((&token, later)) = tokens.split_first() else {
            if rest.is_empty() && !self.fits.contains(&parts) {
                self.fits.push(parts);
            }
            return;
        };
        if let Token::Literal(literal) = token {
            if let Some(rest) = rest.strip_prefix(literal) {
                self.from(later, rest, parts);
            }
            return;
        }
        let longest = rest
            .find(|c| !self.format.may_contain(token, c))
            .unwrap_or(rest.len());
        let shortest = usize::from(token != Token::Job);
        let splits = (shortest..=longest).filter_map(|end| rest.split_at_checked(end));
        let can_go_on = |rest: &str| match later.first() {
            Some(&Token::Literal(literal)) => rest.starts_with(literal),
            Some(_) => true,
            None => rest.is_empty(),
        };
        for (field, rest) in splits.filter(|(_, rest)| can_go_on(rest)) {
            let whole =
                Some(field).filter(|_| !(field.is_empty() || self.is_truncated && rest.is_empty()));
            let mut parts = parts;
            match token {
                Token::Uid
                    if field.parse::<u32>().is_err()
                        || (field.len() > 1 && field.starts_with('0')) =>
                {
                    continue;
                }
                Token::Uid => parts.uid = whole,
                Token::Job => parts.job = whole,
                Token::Program => parts.program = whole,
                Token::Host => parts.host = whole,
                Token::Number | Token::Either | Token::Literal(_) => {}
            }
            self.from(later, rest, parts);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(id: &str, patterns: &[&str]) -> String {
        let formats: Vec<Format> = patterns
            .iter()
            .map(|pattern| pattern.parse().unwrap())
            .collect();
        let parts = split(id, &formats);
        [parts.job, parts.uid, parts.program, parts.host]
            .map(|part| part.unwrap_or("-"))
            .join(" ")
    }

    #[test]
    fn common_formats_are_split_and_malformed_ids_have_no_parts() {
        for (id, expected) in [
            ("7006:2001:node01", "7006 2001 - node01"),
            (":2001:node01.site", "- 2001 - node01.site"),
            ("7006:2001:192.0.2.1", "7006 2001 - 192.0.2.1"),
            ("7006:2001:a-very-long-host-name", "7006 2001 - -"),
            ("python3.11.1000", "- 1000 python3.11 -"),
            ("kworker/3:1.0", "- 0 kworker/3:1 -"),
            (":7006:2001:node01", "- - - -"),
            ("7006:2001", "- - - -"),
            ("7001.10", "- - - -"),
            ("a.007", "- - - -"),
            ("a.99999999999", "- - - -"),
            ("", "- - - -"),
        ] {
            assert_eq!(parts(id, &[]), expected, "{id}");
        }
    }

    #[test]
    fn a_uid_at_the_end_of_a_truncated_id_is_ignored() {
        assert_eq!(
            parts("a-very-long-host-name:42424:100", &["%H:%j:%u"]),
            "42424 - - a-very-long-host-name"
        );
    }

    #[test]
    fn given_formats_replace_the_common_ones() {
        assert_eq!(parts("dd.1000", &["%j@%u"]), "- - - -");
        assert_eq!(parts("dd.1000.n1", &["%j@%u", "%e.%u.%H"]), "- 1000 dd n1");
        assert_eq!(parts("login1.1000", &["%j?%H.%u"]), "- 1000 - -");
        assert_eq!(parts("dd.0.node.1.site", &["%e.%u.%h"]), "- - - -");
        assert!("SLURM_JOB_ID".parse::<Format>().is_err());
        assert!("%j.%x".parse::<Format>().is_err());
    }

    #[test]
    fn different_ids_never_share_a_text() {
        assert_eq!(to_text(b"bad\xff\xfeutf"), r"bad\xFF\xFEutf");
        assert_eq!(to_text(br"bad\xFF"), r"bad\x5CxFF");
        assert_eq!(to_text(r"back\slash é".as_bytes()), r"back\slash é");
    }
}
