//! The value of a filter: a glob, a list such as `1,2`, or a node set such as `n[01-04],login1`.
//!
//! Ranges are matched without being expanded, so a large one costs no memory.

use std::collections::BTreeSet;
use std::fmt;

use wildmatch::WildMatch;

/// A `u64` has at most this many decimal digits.
const MAX_DIGITS: usize = 20;

/// Matches a text if the whole pattern does as a glob, or if one of its items does. A job id may
/// contain commas and brackets, so these always match themselves too.
#[derive(Debug, Clone, PartialEq)]
pub struct Pattern {
    text: String,
    globs: Vec<WildMatch>,
    plain: BTreeSet<String>,
    with_ranges: Vec<Vec<Token>>,
    radix: u32,
}

#[derive(Debug, Clone, PartialEq)]
enum Token {
    Char(char),
    AnyChar,
    AnyText,
    Number(Vec<Range>),
}

#[derive(Debug, Clone, PartialEq)]
struct Range {
    first: u64,
    last: u64,
    step: u64,
    /// Numbers are padded with zeros to this width.
    width: usize,
}

impl Pattern {
    /// A pattern whose ranges are decimal. Brackets that hold no valid range are ordinary text.
    pub fn new(text: &str) -> Self {
        Self::with_radix(text, 10)
    }

    /// A pattern for targets, whose indexes are hexadecimal.
    pub fn hexadecimal(text: &str) -> Self {
        Self::with_radix(text, 16)
    }

    fn with_radix(text: &str, radix: u32) -> Self {
        let mut pattern = Self {
            text: text.to_owned(),
            globs: vec![WildMatch::new(text)],
            plain: BTreeSet::new(),
            with_ranges: Vec::new(),
            radix,
        };
        if !text.contains([',', '[']) {
            return pattern;
        }
        for item in items(text).map(str::trim).filter(|it| !it.is_empty()) {
            if item.contains('[') {
                pattern.with_ranges.extend(tokens(item, radix));
            }
            if item.contains(['*', '?']) {
                pattern.globs.push(WildMatch::new(item));
            } else {
                pattern.plain.insert(item.to_owned());
            }
        }
        pattern
    }

    /// Whether it has a range such as `[4-1]`, which holds no number.
    pub fn has_reversed_range(&self) -> bool {
        self.with_ranges.iter().flatten().any(|token| {
            matches!(token, Token::Number(ranges) if ranges.iter().any(|it| it.first > it.last))
        })
    }

    /// Whether all of `text` matches.
    pub fn matches(&self, text: &str) -> bool {
        self.plain.contains(text)
            || self.globs.iter().any(|glob| glob.matches(text))
            || (self.with_ranges.iter()).any(|tokens| self.matches_tokens(tokens, text))
    }

    /// Keeps every offset that the tokens so far can reach, so nothing is tried twice.
    fn matches_tokens(&self, tokens: &[Token], text: &str) -> bool {
        let (mut reached, mut next) = (vec![0], Vec::new());
        for token in tokens {
            for &at in &reached {
                let rest = &text[at..];
                let first = rest.chars().next();
                let after = |character: char| at + character.len_utf8();
                match token {
                    Token::Char(wanted) => next.extend(first.filter(|it| it == wanted).map(after)),
                    Token::AnyChar => next.extend(first.map(after)),
                    Token::AnyText => {
                        next.extend((at..=text.len()).filter(|&end| text.is_char_boundary(end)));
                        break;
                    }
                    Token::Number(ranges) => {
                        let digits = rest.chars().take_while(|it| it.is_digit(self.radix));
                        let fits = |&length: &usize| {
                            (ranges.iter()).any(|range| range.has(&rest[..length], self.radix))
                        };
                        let lengths = (1..=digits.take(MAX_DIGITS).count()).filter(fits);
                        next.extend(lengths.map(|length| at + length));
                    }
                }
            }
            if next.is_empty() {
                return false;
            }
            next.sort_unstable();
            next.dedup();
            std::mem::swap(&mut reached, &mut next);
            next.clear();
        }
        reached.last() == Some(&text.len())
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Splits at the commas that are outside brackets.
fn items(text: &str) -> impl Iterator<Item = &str> {
    let mut in_brackets = false;
    text.split(move |character| {
        if matches!(character, '[' | ']') {
            in_brackets = character == '[';
        }
        character == ',' && !in_brackets
    })
}

fn tokens(item: &str, radix: u32) -> Option<Vec<Token>> {
    let (mut tokens, mut rest) = (Vec::new(), item.chars());
    while let Some(character) = rest.next() {
        tokens.push(match character {
            '*' => Token::AnyText,
            '?' => Token::AnyChar,
            '[' => {
                let (list, after) = rest.as_str().split_once(']')?;
                rest = after.chars();
                let ranges = list.split(',').map(|range| Range::parse(range, radix));
                Token::Number(ranges.collect::<Option<_>>()?)
            }
            other => Token::Char(other),
        });
    }
    Some(tokens)
}

impl Range {
    /// Parses `7`, `01-16` or `1-9/2`.
    fn parse(text: &str, radix: u32) -> Option<Self> {
        let (span, step) = text.split_once('/').unwrap_or((text, "1"));
        let (first, last) = span.split_once('-').unwrap_or((span, span));
        let number = |digits: &str| u64::from_str_radix(digits.trim(), radix).ok();
        Some(Self {
            first: number(first)?,
            last: number(last)?,
            step: number(step).filter(|&step| step > 0)?,
            width: first.trim().len(),
        })
    }

    fn has(&self, digits: &str, radix: u32) -> bool {
        let is_padded_alike =
            digits.len() == self.width || (digits.len() > self.width && !digits.starts_with('0'));
        is_padded_alike
            && u64::from_str_radix(digits, radix).is_ok_and(|number| {
                (self.first..=self.last).contains(&number)
                    && (number - self.first).is_multiple_of(self.step)
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hostlist::fold;

    #[test]
    fn lists_and_node_sets_match_their_members_only() {
        for (pattern, members, others) in [
            ("1,2", "1 2 1,2", "12 3"),
            ("a, b*,", "a b bc", "c"),
            ("n[01-04]", "n01 n04 n[01-04]", "n1 n05 n001 n011 n"),
            ("n[8-11,20],login1", "n8 n11 n20 login1", "n08 n12 login"),
            ("r[1-2]n[1-9/2]", "r1n1 r2n9", "r1n2 r3n1"),
            ("n[1-2]*", "n1 n2-ib0 n1é", "n3 m1"),
            ("*[1-2]0", "n10 é20", "n30"),
            ("192.0.2.[1-2,10]@tcp", "192.0.2.10@tcp", "192.0.2.11@tcp"),
            ("n[0-18446744073709551615]", "n0 n123456789", "n01"),
            ("[kworker/*].0", "[kworker/1].0", "k.0"),
            ("n[4-1],a[,b", "n[4-1] a[,b", "n4 n2"),
            ("n[1-4/0]", "n[1-4/0]", "n1"),
            ("a?b", "a,b", "a b"),
        ] {
            let matches = |text| Pattern::new(pattern).matches(text);
            assert!(members.split(' ').all(matches), "{pattern}");
            assert!(!others.split(' ').any(matches), "{pattern}");
            assert!(!matches(""), "{pattern}");
        }
    }

    #[test]
    fn a_range_of_targets_includes_the_hexadecimal_indexes() {
        let pattern = Pattern::hexadecimal("OST[0008-0011]");
        let matching = (0..64).filter(|index| pattern.matches(&format!("OST{index:04x}")));
        assert_eq!(Vec::from_iter(matching), Vec::from_iter(8..=17));
    }

    #[test]
    fn every_folded_list_matches_exactly_what_was_folded() {
        let all = "n1 n2 n9 n10 n01 n09 n099 n100 n1-ib0 n2-ib0 login";
        let all = Vec::from_iter(all.split(' '));
        for subset in 1..1_u32 << all.len() {
            let mut names = all.clone();
            let mut bits = (0..).map(|bit| subset >> bit & 1 == 1);
            names.retain(|_| bits.next() == Some(true));
            let pattern = Pattern::new(&fold(&names));
            let matching = all.iter().copied().filter(|name| pattern.matches(name));
            assert_eq!(Vec::from_iter(matching), names, "{pattern}");
        }
    }
}
